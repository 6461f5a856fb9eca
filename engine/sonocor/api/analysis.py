"""The two ways in: a file of any kind, and an ECG in an array."""

from __future__ import annotations

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from sonocor.api.arguments import BadArgument
from sonocor.core.errors import SamplingRateNeeded
from sonocor.core.origin import ReadOptions
from sonocor.core.progress import Progress, silent
from sonocor.formats.gather import is_collection
from sonocor.formats.recognise import kind_of
from sonocor.study.kinds import settled_kind
from sonocor.study.study import Study, analyse_file

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from sonocor.api.doppler import DopplerResult
    from sonocor.api.ecg import EcgResult
    from sonocor.api.exam import ExamResult
    from sonocor.api.image import ImageResult


def analyse(
    path: PathLike[str] | str,
    *,
    fs_hz: float | None = None,
    iq: bool = False,
    channels: Sequence[str] = (),
    progress: Progress = silent,
) -> EcgResult | DopplerResult | ImageResult | ExamResult:
    """Recognise, read and analyse a file.

    Parameters
    ----------
    path
        An ECG, Doppler sound or an ultrasound picture, in any format that Sonocor reads; or the
        folder, DICOMDIR, zip file or structured report of one carotid exam.
    fs_hz
        The sampling rate in Hz, for a file that states none.
    iq
        Whether a sound's two channels are I and Q.
    channels
        The names of the channels to read as ECG leads, in place of those that Sonocor finds.
    progress
        Called with the share done, from 0 to 1, and the name of the step.

    Returns
    -------
    An `EcgResult`, `DopplerResult`, `ImageResult` or `ExamResult`, by what `path` holds.

    Raises
    ------
    InputError
        If the file cannot be used. The message names the file and the cause.

    Examples
    --------
    >>> result = sonocor.analyse("holter.edf")
    >>> result.summary()["beats"]["V"]
    >>> result.report("holter.pdf")
    """
    if not isinstance(path, str | PathLike):
        raise BadArgument("analyse takes a path; for an array, use sonocor.analyse_ecg")
    path = Path(path).expanduser()
    if is_collection(path) or (kind := kind_of(path)) == "measurements":
        from sonocor.api.exam import ExamResult

        return ExamResult(path, progress)
    names = (channels,) if isinstance(channels, str) else tuple(channels)
    options = ReadOptions(fs_hz, iq, names)
    try:
        return _result(analyse_file(path, settled_kind(kind, path), options, progress))
    except SamplingRateNeeded as error:
        raise SamplingRateNeeded(error.path, f"{error.cause}; give it with fs_hz") from None


def analyse_ecg(
    signal: ArrayLike,
    fs_hz: float,
    *,
    leads: Sequence[str] | None = None,
    unit: str | None = "mV",
    model: str | None = None,
    progress: Progress = silent,
) -> EcgResult:
    """Analyse an ECG that is in memory, of any length.

    Parameters
    ----------
    signal
        One lead, leads by samples or samples by leads: an array, a list or a DataFrame. A missing
        sample is NaN.
    fs_hz
        The sampling rate in Hz, from 50 to 20,000.
    leads
        The leads' names, such as "II" and "V1"; by default a DataFrame's columns. Axes and most
        statements of a resting ECG need them, and their order is never assumed.
    unit
        "mV", "uV" or "V", or None if the amplitude scale is unknown. Without a scale, or with one
        that no heart could give, nothing is reported that depends on voltage.
    model
        "pnn" for the published method, or the path of a clinic's beat model.
    progress
        Called with the share done, from 0 to 1, and the name of the step.

    Raises
    ------
    ValueError
        If the signal or its rate cannot be an ECG's. It is a `SonocorError` too.

    Examples
    --------
    >>> result = sonocor.analyse_ecg(samples, fs_hz=360)
    >>> result.beats[["time_s", "label"]]
    """
    from sonocor.api.ecg import EcgResult
    from sonocor.api.signal import as_recording
    from sonocor.ecg import modality
    from sonocor.ecg.analysers import get_analyser

    recording = as_recording(signal, fs_hz, leads, unit)
    state = modality.analyse(recording, progress, get_analyser(model and str(model)))
    return EcgResult(Study.of("ecg", recording, state))


def _result(study: Study) -> EcgResult | DopplerResult | ImageResult:
    """Each kind's code is imported only when a file of that kind has come."""
    if study.kind == "ecg":
        from sonocor.api.ecg import EcgResult

        return EcgResult(study)
    if study.kind == "doppler":
        from sonocor.api.doppler import DopplerResult

        return DopplerResult(study)
    from sonocor.api.image import ImageResult

    return ImageResult(study)
