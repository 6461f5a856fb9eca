"""What a job does before a stored study can be shown."""

from collections.abc import Callable
from functools import partial

from sonocor.core.errors import SonocorError, Unreachable
from sonocor.core.progress import Progress
from sonocor.exchange.arrivals import Skipped
from sonocor.study.kinds import ECG_EXAM, KINDS, modality
from sonocor.study.study import Study
from sonocor.study.worklist import WAITING
from sonocor_desktop.desk import loading
from sonocor_desktop.desk.open_studies import OpenStudies
from sonocor_desktop.workspace import Host, Page


def load_study(
    host: Host, open_studies: OpenStudies, study_id: str, progress: Progress
) -> Study | Callable[[], Page]:
    """The study to show or, if it cannot be read, what builds a screen that says so.

    One that was left waiting is analysed first, and one with no screen gives its exam's worksheet.
    """
    store, entry = host.store, host.store.entry(study_id)
    try:
        with loading.IMPORTING:
            from sonocor.exchange.intake import analyse_waiting

            modality(entry.kind)
        if not KINDS[entry.kind].has_screen:
            study_id = store.worksheet_of(entry.exam.id)
        elif entry.status == WAITING:
            for event in analyse_waiting(store, [entry], progress):
                if isinstance(event, Skipped):
                    raise event.error
        study = open_studies.load(store, study_id)
    except Unreachable:
        raise
    except SonocorError as error:
        with loading.IMPORTING:
            from sonocor_desktop.desk.unreadable import UnreadablePage

        return partial(UnreadablePage, host, study_id, str(error))
    loading.workspace_class(study.kind)
    if entry.exam.kind == ECG_EXAM:  # a week's findings are slow to work out, the first time
        study.modality.unfinished(study.state, study.history)
    return study
