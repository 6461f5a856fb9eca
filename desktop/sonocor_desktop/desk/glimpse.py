"""A long recording, read where it lies, to look at while the store makes its copy."""

from contextlib import suppress
from dataclasses import replace

from sonocor.core.errors import SonocorError
from sonocor.exchange.arrivals import Request
from sonocor.formats.recognise import files_of, kind_of
from sonocor.formats.recording import Recording
from sonocor.study.kinds import modality
from sonocor_desktop.desk import loading

_SLOW_TO_COPY_BYTES = 64_000_000


class Glimpse:
    """Its `source` can turn to the store's copy, so its screen need not be built again."""

    def __init__(self, original: Recording) -> None:
        self._fetch = original.fetch
        self.source = replace(original, fetch=lambda start, stop: self._fetch(start, stop))

    def turn_to(self, copy: object) -> bool:
        """Let go of the file itself. False if it has changed since the first look."""
        if not isinstance(copy, Recording) or _outline(copy) != _outline(self.source):
            return False
        self._fetch = copy.fetch
        return True


def first_look(request: Request) -> Glimpse | None:
    """Load what the file needs. A recording that is long opens without its samples being read."""
    with suppress(SonocorError, OSError):
        kind = request.kind or kind_of(request.path)
        reader, size = modality(kind), sum(path.stat().st_size for path in files_of(request.path))
        if kind == "ecg" and size > _SLOW_TO_COPY_BYTES:
            loading.workspace_class(kind)
            return Glimpse(reader.read(request.path, request.options))
    return None


def _outline(ecg: Recording) -> tuple[object, ...]:
    origin = ecg.origin
    return origin.identity, origin.acquired_at, ecg.fs_hz, ecg.leads, ecg.n_samples, ecg.marks
