"""Whatever leaves the store, or comes from another, is written in its trail."""

from collections.abc import Iterable

from sonocor.study.store import Store


def log_transfer(store: Store, study_ids: Iterable[str], action: str) -> None:
    with store.database.writing() as db:
        for study_id in study_ids:
            store.database.log(db, study_id, action)
