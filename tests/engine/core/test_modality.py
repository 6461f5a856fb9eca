import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import date

from sonocor.core.modality import Related


def test_a_reader_that_waits_for_a_save_does_not_keep_that_save_from_reading():
    waiting, saved = threading.Event(), threading.Event()

    def wait_for_the_save():
        waiting.set()
        return saved.wait(5)

    def related(read_state):
        return Related("id", "A scan", date(2026, 5, 6), read_state, lambda: None)

    with ThreadPoolExecutor(1) as job:
        read = job.submit(lambda: related(wait_for_the_save).state)
        waiting.wait()
        assert related(lambda: "state").state == "state"
        saved.set()
    assert read.result()
