"""SCP-ECG, MFER, Mortara, CardioSoft, Kardia, a watch's PDF, and ECGs that are only pictures."""

import struct
import warnings
from functools import partial

import numpy as np
import PIL.Image
import pytest

from sonocor.core.errors import InputError
from sonocor.core.origin import Identity
from sonocor.formats.ecg import looks_like_ecg, read_ecg
from sonocor.formats.recorder import Recorder
from sonocor.formats.recording import STANDARD_LEADS
from support import cart_files as carts
from support.formats_files import BORN, COUNT, FS, MV, STARTED

WRITERS = {
    "scp": carts.scp,
    "plain scp": partial(carts.scp, packed=False),
    "scp less its reference beat": partial(carts.scp, subtracted=True),
    "mfer": carts.mfer,
    "big-endian mfer": partial(carts.mfer, order=">"),
    "mortara": carts.mortara,
    "cardiosoft": carts.cardiosoft,
    "cardiosoft exercise": partial(carts.cardiosoft, exercise=True),
    "kardia": carts.kardia,
}


@pytest.mark.parametrize("writer", WRITERS)
def test_gives_the_samples_the_patient_and_the_time(writer, tmp_path):
    path = WRITERS[writer](tmp_path).rename(tmp_path / "any.name")
    recording = read_ecg(path)
    assert looks_like_ecg(path)
    assert (recording.fs_hz, recording.leads, recording.calibrated) == (FS, STANDARD_LEADS, True)
    np.testing.assert_allclose(recording.read(), MV, atol=1e-6)
    assert recording.origin.acquired_at == STARTED
    if writer != "kardia":
        assert recording.origin.identity == Identity("Ada Example", "P-17", BORN, "F")


@pytest.mark.parametrize("writer", [name for name in WRITERS if name[:4] not in ("card", "kard")])
def test_another_reader_takes_the_written_files_the_same_way(writer, tmp_path):
    ecgdatakit = pytest.importorskip("ecgdatakit")
    with warnings.catch_warnings(action="ignore"):
        leads = ecgdatakit.FileParser().parse(WRITERS[writer](tmp_path), auto_scale=False).leads
    theirs = [lead.samples * lead.resolution / 1000 for lead in leads[:12]]
    np.testing.assert_allclose(theirs, MV, atol=1e-6)


@pytest.mark.parametrize("writer", ["scp", "mortara", "cardiosoft"])
def test_the_carts_reading_is_kept(writer, tmp_path):
    recorder = read_ecg(WRITERS[writer](tmp_path)).recorder
    assert vars(Recorder(80, 160, 90, 380, 439, 45, -20, None)).items() - vars(
        recorder
    ).items() <= {
        ("statements", ()),
        ("age_years", None),
    }
    assert recorder.critical


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize("span", [(0, COUNT - 1), (1, 2 * COUNT), (0, 0), (1, 100)])
def test_scp_with_a_wrong_table_of_leads(span, packed, tmp_path):
    samples = read_ecg(carts.scp(tmp_path, packed, span=span)).read()
    assert COUNT <= samples.shape[1] <= COUNT + 2
    np.testing.assert_allclose(samples[:, :COUNT], MV, atol=1e-6)


def test_bimodal_scp_keeps_its_zones_exactly_and_the_rest_in_outline(tmp_path):
    recording = read_ecg(carts.scp(tmp_path, subtracted=True, bimodal=True))
    assert (recording.fs_hz, recording.n_samples) == (FS, COUNT)
    for first, last in carts.QRS_ZONES:
        np.testing.assert_allclose(
            recording.read(first - 1, last), MV[:, first - 1 : last], atol=1e-6
        )
    assert np.median(np.abs(recording.read() - MV)) < 0.01
    assert "62.5 samples a second" in recording.origin.notes[0]


def overwritten(number, at, value):
    def spoil(sections):
        sections[number] = (
            sections[number][:at] + struct.pack("<H", value) + sections[number][at + 2 :]
        )

    return spoil


@pytest.mark.parametrize(
    ("how", "spoil", "cause"),
    [
        ("bimodal", lambda sections: sections.pop(5), "bimodal compression"),
        ("bimodal", overwritten(6, 2, 10**6 // FS), "bimodal compression"),
        ("subtracted", overwritten(5, 2, 3000), "differ in rate"),
        ("subtracted", overwritten(5, 0, 0), "has a scale"),
        ("subtracted", overwritten(4, 2, 0), "does not fit its QRS zones"),
        ("subtracted", overwritten(4, 2, 500), "does not fit its QRS zones"),
    ],
)
def test_scp_whose_compression_cannot_be_undone_is_refused(how, spoil, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        read_ecg(carts.scp(tmp_path, spoil=spoil, **{how: True}))


def test_mfer_keeps_the_gap_between_frames_and_names_what_it_leaves_out(tmp_path):
    recording = read_ecg(carts.mfer(tmp_path, lost=100))
    assert np.flatnonzero(np.isnan(recording.read()[0])).tolist() == list(range(500, 600))
    np.testing.assert_allclose(recording.read(600), MV[:, 500:], atol=1e-6)
    assert recording.left_out == ("Pressure",)
    assert "no signal for 0.4 s" in recording.origin.notes[0]


@pytest.mark.parametrize("writer", ["mfer", "kardia"])
def test_a_cut_file_gives_what_is_whole(writer, tmp_path):
    path = WRITERS[writer](tmp_path)
    path.write_bytes(path.read_bytes()[:-1400])
    recording = read_ecg(path)
    np.testing.assert_allclose(recording.read()[0, :600], MV[0, :600], atol=1e-6)
    assert "cut short" in recording.origin.notes[0]


@pytest.mark.parametrize(("shrunk", "mm_s"), [(1, 25), (0.8, 25), (1, 50)])
def test_a_watchs_pdf_is_scaled_by_what_it_prints(shrunk, mm_s, tmp_path):
    path = carts.watch_pdf(tmp_path, shrunk, f"{mm_s} mm/s, 10 mm/mV, Lead I, 250Hz", mm_s)
    recording = read_ecg(path)
    assert looks_like_ecg(path)
    assert (recording.fs_hz, recording.leads, recording.n_samples) == (FS, ("I",), COUNT)
    assert np.ptp(recording.read()[0] - MV[0]) < 0.05
    assert recording.origin.identity == Identity("Ada Example", birth_date=BORN)
    assert recording.origin.acquired_at == STARTED


def test_a_pdf_of_six_leads_runs_on_from_page_to_page_in_pieces(tmp_path):
    def page(first):
        drawn = carts.words("Mains Frequency: 50Hz  Scale: 25mm/s, 10mm/mV")
        for row, name in enumerate(STANDARD_LEADS[:6]):
            drawn += carts.words(name, 11, 180 - 28 * row)
            for at in (250, 0, 125):
                piece = np.arange(at, min(at + 126, 375))
                drawn += carts.line(20 + piece / 10, 175 - 28 * row + 10 * MV[row, first + piece])
        return drawn

    recording = read_ecg(
        carts.pdf(tmp_path / "six.pdf", [carts.words("Summary"), page(0), page(375)])
    )
    assert (recording.fs_hz, recording.leads) == (FS, STANDARD_LEADS[:6])
    assert np.ptp(recording.read() - MV[:6], axis=1).max() < 0.05


@pytest.mark.parametrize(
    ("printed", "cause"),
    [
        ("Lead I", "no speed and gain"),
        ("25 mm/s, 10 mm/mV I II III aVR aVL aVF V1 V2", "several leads to a row"),
        ("25 mm/s, 10 mm/mV, 5 mm/mV", "several speeds or gains"),
        ("Holter report, 25 mm/s, 10 mm/mV", "separate strips"),
        ("25 mm/s, 10 mm/mV. Sonocor 0.1.0", "a Sonocor report"),
    ],
)
def test_a_pdf_that_could_be_misread_is_refused(printed, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        read_ecg(carts.watch_pdf(tmp_path, scale=printed))


@pytest.mark.parametrize(
    ("name", "tilt", "px_mm"), [("a.png", 0, 4), ("a.jpg", 7, 9), ("a.pdf", 1, 6)]
)
def test_a_scan_of_ecg_paper_is_called_one(name, tilt, px_mm, tmp_path):
    import pypdfium2

    with pypdfium2.PdfDocument(carts.watch_pdf(tmp_path)) as document:
        picture = document[0].render(px_mm * 25.4 / 72).to_pil().convert("RGB")
    picture.rotate(tilt, PIL.Image.Resampling.BICUBIC, fillcolor="grey").save(tmp_path / name)
    assert looks_like_ecg(tmp_path / name)
    with pytest.raises(InputError, match="scanned or photographed ECG"):
        read_ecg(tmp_path / name)


def test_no_real_ultrasound_picture_or_mask_is_taken_for_ecg_paper(data):
    folders = ("carotid-images", "carotid-views", "spectra", "imt")
    pictures = [path for folder in folders for path in sorted((data / folder).rglob("*.*"))[:25]]
    assert pictures
    assert not [p for p in pictures if p.suffix not in (".csv", ".txt") and looks_like_ecg(p)]


def test_another_makers_ecg_file_says_what_to_do(tmp_path):
    (tmp_path / "0000037.ECG").write_bytes(b"0000037\0" + bytes(range(256)))
    with pytest.raises(InputError, match="a maker's own"):
        read_ecg(tmp_path / "0000037.ECG")
