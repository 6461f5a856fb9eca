"""How fast the study list answers with 50,000 made-up studies of 20,000 patients."""

import os
import random
import string
import tempfile
import time
from datetime import date, timedelta
from pathlib import Path

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

from sonocor.core.origin import Identity
from sonocor.study.patients import insert_patient
from sonocor.study.store import Store
from sonocor_desktop.main import application
from sonocor_desktop.shell.window import MainWindow


def fill(store):
    chance = random.Random(0)
    with store.database.writing() as db:
        for number in range(20_000):
            name = " ".join("".join(chance.choices(string.ascii_lowercase, k=7)) for _ in "ab")
            insert_patient(db, Identity(name, f"P{number:06}", date(1950, 1, 1), "F"))
        for number in range(50_000):
            day = str(date(2016, 1, 1) + timedelta(days=number // 14))
            status = "draft" if number % 5000 == 0 else "signed"
            db.execute(
                "INSERT INTO studies (id, patient, kind, title, day, added_at, status, fingerprint)"
                " VALUES (?, ?, 'ecg', 'Holter', ?, ?, ?, '')",
                (f"{number:032}", chance.randint(1, 20_000), day, f"{day} {number}", status),
            )


def main():
    app = application()
    with tempfile.TemporaryDirectory() as folder, Store(Path(folder)) as store:
        fill(store)
        window = MainWindow(store)
        window.show()
        app.processEvents()
        print("| The list of 50,000 studies | Until painted |\n|---|---|")
        for title, text, worklist in (
            ("Newest", "", "All studies"),
            ("Drafts", "", "Draft"),
            ("Part of a name", "ab", "All studies"),
            ("An ID", "p012345", "All studies"),
            ("A date", "3.2.2017", "All studies"),
            ("No match", "nobody at all", "All studies"),
        ):
            window.sidebar.search.setText(text)
            window.sidebar.filter.setCurrentText(worklist)
            start = time.perf_counter()
            window.sidebar.refresh()
            window.sidebar.repaint()
            print(f"| {title} | {1000 * (time.perf_counter() - start):.0f} ms |")
        window.close()


if __name__ == "__main__":
    main()
