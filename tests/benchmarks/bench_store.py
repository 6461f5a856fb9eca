"""How the list of exams answers with 5,000 and with 500,000 made-up exams.

With --server, the store is a PostgreSQL database that this script starts.
"""

import os
import random
import statistics
import string
import sys
import tempfile
import time
from datetime import date, timedelta
from pathlib import Path

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
sys.path.insert(0, str(Path(__file__).parents[1]))

from sonocor.core.origin import Identity
from sonocor.storage.schema import exams, patients
from sonocor.study.store import Store
from sonocor.study.store.rows import patient_row
from sonocor.study.store.search import endings
from sonocor_desktop.main import application
from sonocor_desktop.shell.sidebar import Sidebar
from support import postgres

SIZES = (5_000, 500_000)
EXAMS_A_PATIENT, EXAMS_A_DAY = 2.5, 100
SEARCHES = (
    ("Newest", "", "All exams"),
    ("Drafts", "", "Draft"),
    ("The bin", "", "Bin"),
    ("One letter", "a", "All exams"),
    ("Two letters", "ab", "All exams"),
    ("Two common words", "ab cd", "All exams"),
    ("Part of a name", "eedl", "All exams"),
    ("The start of an ID", "p001", "All exams"),
    ("An ID", "p001234", "All exams"),
    ("A date", "3.2.2016", "All exams"),
    ("No match", "nobody at all", "All exams"),
)


def fill(store, count):
    chance, people = random.Random(0), round(count / EXAMS_A_PATIENT)

    def exam(number):
        day = date(2016, 1, 1) + timedelta(days=number // EXAMS_A_DAY)
        status = "draft" if number % (count // 20) == 0 else "signed"
        own = {"id": f"{number:032}", "opens": f"{number:032}", "added_at": f"{day} {number:06}"}
        what = {"kind": "ecg", "name": "Holter, 24 h", "day": day, "status": status}
        return own | what | {"patient": number % people + 1}

    def patient(number):
        name = " ".join("".join(chance.choices(string.ascii_lowercase, k=7)) for _ in "ab")
        born = date(1930, 1, 1) + timedelta(days=chance.randrange(25_000))
        whose = Identity("Needle" if number == 7 else name, f"P{number:06}", born)
        return patient_row(whose) | {"key": number + 1}

    rows = list(map(patient, range(people)))
    words = sorted((ending, row["key"]) for row in rows for ending in endings(row["search"]))
    with store.database.writing() as db:
        db.execute(patients.insert(), rows)
        cursor = db.connection.cursor()
        if store.address:
            with cursor.copy("COPY word_endings (ending, patient) FROM STDIN") as copy:
                copy.write("".join(f"{ending}\t{key}\n" for ending, key in words))
        else:
            cursor.executemany("INSERT INTO word_endings (ending, patient) VALUES (?, ?)", words)
        for first in range(0, count, 5000):
            db.execute(exams.insert(), [exam(number) for number in range(first, first + 5000)])
        if store.address:  # as the server does by itself within a minute
            db.exec_driver_sql("ANALYZE")


def until_painted_ms(sidebar, store, text, worklist):
    sidebar.show_store(None)
    sidebar.search.setText(text)
    sidebar.filter.setCurrentText(worklist)
    start = time.perf_counter()
    sidebar.show_store(store)
    sidebar.repaint()
    return 1000 * (time.perf_counter() - start)


def measure(count, address):
    with tempfile.TemporaryDirectory() as folder, Store(Path(folder), address) as store:
        fill(store, count)
        sidebar = Sidebar()
        sidebar.resize(240, 700)
        sidebar.show()
        application().processEvents()
        times = [
            statistics.median(until_painted_ms(sidebar, store, *search) for _ in range(9))
            for _, *search in SEARCHES
        ]
        sidebar.show_store(None)
        return times


def main():
    application()
    server = postgres.Server() if "--server" in sys.argv else None
    try:
        few, many = (measure(count, server.new_database() if server else "") for count in SIZES)
    finally:
        if server:
            server.remove()
    print("| Until painted | 5,000 exams | 500,000 exams | Ratio |\n|---|---|---|---|")
    for (title, *_), a, b in zip(SEARCHES, few, many, strict=True):
        print(f"| {title} | {a:.0f} ms | {b:.0f} ms | {b / a:.1f} |")


if __name__ == "__main__":
    main()
