import json
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import sonocor
from sonocor.cli.main import run
from sonocor.core.anatomy import Segment, Side, Site, Vessel
from sonocor.formats.structured_report import Measurement
from sonocor.formats.structured_report_writer import write_structured_report
from sonocor.training import plaque_simulator
from sonocor.training.ecg_simulator import Rhythm, simulate
from support import clinic, formats_files
from support.pdf_text import page_texts

FS_HZ = 250


@pytest.fixture(scope="module")
def simulated():
    rhythm = Rhythm(70).sinus(15).beats("VNNV").sinus(8).pause(3.4).sinus(12)
    return simulate(rhythm, FS_HZ, ("II", "V1"))


@pytest.fixture
def signal(simulated):
    return simulated.recording.read()


@pytest.fixture
def ecg(signal):
    return sonocor.analyse_ecg(signal, fs_hz=FS_HZ, leads=["II", "V1"])


def test_importing_sonocor_loads_no_library():
    script = "import sys; old = set(sys.modules); import sonocor; print(*set(sys.modules) - old)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert {name.split(".")[0] for name in loaded} - sys.stdlib_module_names == {"sonocor"}
    assert all(getattr(sonocor, name).__doc__ for name in sonocor.__all__)


def test_the_table_has_the_simulated_beats_and_the_pause_is_urgent(ecg, simulated):
    assert ecg.beats.time_s.tolist() == pytest.approx(simulated.samples / FS_HZ, abs=0.06)
    assert (ecg.beats.label == "V").sum() == 2
    (pause,) = ecg.episodes.query("kind == 'pause'").itertuples()
    assert pause.end_s - pause.start_s == pytest.approx(3.4, abs=0.05)
    assert [finding.code for finding in ecg.urgent] == ["pause"]
    assert "urgent" in repr(ecg)


@pytest.mark.parametrize(
    ("reshape", "options"),
    [
        (np.transpose, {"leads": ["ii", "v1"]}),
        (
            lambda mv: (1000 * mv).round().astype(int).tolist(),
            {"leads": ["II", "V1"], "unit": "µV"},
        ),
        (lambda mv: pd.DataFrame({"Lead II": mv[0], "V1": mv[1]}), {}),
    ],
)
def test_the_same_ecg_in_another_shape_gives_the_same(reshape, options, signal, ecg):
    other = sonocor.analyse_ecg(reshape(signal), FS_HZ, **options)
    assert other.source.leads == ("II", "V1")
    assert other.source.read() == pytest.approx(signal, abs=1e-3)
    assert other.summary()["beats"] == ecg.summary()["beats"]


def test_microvolts_given_as_millivolts_are_not_believed(signal):
    result = sonocor.analyse_ecg(1000 * signal, FS_HZ)
    assert not result.source.calibrated
    assert "not calibrated" in result.plot().svg


@pytest.mark.parametrize(
    ("signal", "options", "cause"),
    [
        (np.zeros(5000), {"fs_hz": 0}, "fs_hz is 0"),
        (np.zeros((2, 2, 5000)), {}, "3 dimensions"),
        ([], {}, "no samples"),
        ("holter.edf", {}, "use sonocor.analyse"),
        (np.zeros((2, 5000)), {"leads": ["II", "ii"]}, "same name"),
        (np.zeros(5000), {"unit": "mmHg"}, "unit is 'mmHg'"),
        (np.c_[np.arange(5000) / FS_HZ, np.zeros(5000)], {}, "as times do"),
    ],
)
def test_nonsense_is_refused(signal, options, cause):
    with pytest.raises(ValueError, match=cause) as refusal:
        sonocor.analyse_ecg(signal, **{"fs_hz": FS_HZ} | options)
    assert isinstance(refusal.value, sonocor.SonocorError)


@pytest.mark.parametrize("samples", [np.zeros(5000), np.full(5000, np.nan), np.ones(3)])
def test_no_signal_gives_no_beats_and_still_a_plot_and_a_report(samples, tmp_path):
    result = sonocor.analyse_ecg(samples, FS_HZ)
    assert result.heart_rate_bpm is None
    assert result.beats.query("counted").empty
    assert result.episodes.query("kind == 'pause'").empty
    assert ElementTree.fromstring(result.plot().svg).tag.endswith("svg")
    assert page_texts(result.report(tmp_path / "flat.pdf"))


def test_edits_reach_the_summary_the_table_and_the_report_and_can_be_undone(ecg, tmp_path):
    before, times_s = ecg.summary(), ecg.beats.time_s
    (pause,) = ecg.episodes.query("kind == 'pause'").itertuples()
    ecg.relabel(times_s[[3, 6]] + 0.1, "v").delete_beats(times_s[9])
    ecg.add_beat((pause.start_s + pause.end_s) / 2)
    assert ecg.summary()["beats"]["V"] == 4
    assert len(ecg.beats) == len(times_s)
    assert ecg.beats.set_by[3] == "clinician"
    assert "pause" not in {finding.code for finding in ecg.urgent}
    assert "Long pause" not in " ".join(page_texts(ecg.report(tmp_path / "a.pdf")))
    assert ecg.undo().undo().undo().summary() == before


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda ecg: ecg.relabel(ecg.beats.time_s[3] + 0.4, "V"), "no beat within"),
        (lambda ecg: ecg.relabel(ecg.beats.time_s[3], "PVC"), "one of N, S, V"),
        (lambda ecg: ecg.mark("afib", 1, 9), "one of .*af"),
        (lambda ecg: ecg.mark("af", 9, 1), "no stretch"),
        (lambda ecg: ecg.plot(leads=["V9"]), "one of II, V1"),
        (lambda ecg: ecg.undo(), "no edit"),
    ],
)
def test_an_edit_that_makes_no_sense_changes_nothing(edit, cause, ecg):
    before = ecg.study
    with pytest.raises(sonocor.SonocorError, match=cause):
        edit(ecg)
    assert ecg.study is before


def test_a_plot_labels_its_beats_and_replaces_only_a_plot(ecg, tmp_path):
    first_s = ecg.beats.query("label == 'V'").time_s.iloc[0]
    plot = ecg.plot(first_s - 1, first_s + 5, leads="II")
    texts = [each.text for each in ElementTree.fromstring(plot.svg).iterfind(".//{*}text")]
    assert (texts.count("V"), "II" in texts, "V1" in texts) == (2, True, False)
    assert "image/svg+xml" in plot._repr_html_()
    for _ in range(2):
        ElementTree.parse(plot.save(tmp_path / "strip.svg"))
    (tmp_path / "logo.svg").write_text("<svg/>")
    with pytest.raises(sonocor.InputError, match="will not be overwritten"):
        plot.save(tmp_path / "logo.svg")


def test_a_files_summary_is_what_the_command_prints(tmp_path, capsys):
    path = formats_files.edf(tmp_path)
    assert run(["ecg", str(path), "--json"]) == 0
    result = sonocor.analyse(path)
    assert result.summary() == json.loads(capsys.readouterr().out)
    assert result.patient.patient_id == "P-17"
    assert result.beats.clock_time[0].date() == formats_files.STARTED.date()


def test_a_real_resting_ecg_has_the_same_reading_as_a_file_and_as_an_array(data):
    filed = sonocor.analyse(data / "ecg-formats/Example_aECG.xml")
    source = filed.source
    array = sonocor.analyse_ecg(source.read().T, source.fs_hz, leads=source.leads)
    assert array.intervals_ms == filed.intervals_ms
    assert array.intervals_ms["PR"] == pytest.approx(148, abs=15)  # as its file is annotated
    assert "sinus" in {each.code for each in array.statements}
    texts = {each.text for each in ElementTree.fromstring(array.plot().svg).iterfind(".//{*}text")}
    assert texts >= set(source.leads)


def test_a_missing_rate_is_asked_for_by_its_name(signal, tmp_path):
    np.savetxt(tmp_path / "plain.csv", signal[0], "%.4f")
    with pytest.raises(sonocor.InputError, match=r"plain\.csv: .* give it with fs_hz"):
        sonocor.analyse(tmp_path / "plain.csv")
    for nonsense in (float("nan"), "250"):
        with pytest.raises(sonocor.SonocorError, match="sampling rate is a number"):
            sonocor.analyse(tmp_path / "plain.csv", fs_hz=nonsense)
    assert sonocor.analyse(tmp_path / "plain.csv", fs_hz=FS_HZ).summary()["beats"]["V"] == 2


def test_real_doppler_sound_follows_the_doppler_equation(data):
    flow = sonocor.analyse(data / "doppler/carotid.wav")
    assert flow.psv_cm_s is None
    shift_hz = flow.summary()["peak_systolic_hz"]
    flow.set_probe(f0_mhz=8, angle_deg=60).set_site("left", "ica")
    assert flow.psv_cm_s == pytest.approx(shift_hz * 154_000 / (2 * 8e6 * 0.5), rel=0.002)
    assert flow.summary()["site"] == "Left ICA"
    assert not flow.use_beat(0, False).beats.used[0]
    assert ElementTree.fromstring(flow.plot().svg).find(".//{*}image") is not None


def test_a_picture_has_sizes_only_with_a_scale(tmp_path):
    scan = sonocor.analyse(clinic.picture(tmp_path / "scan.png"))
    scan.outline([(9.5, 9.5), (29.5, 9.5), (29.5, 29.5), (9.5, 29.5)], "left", "ica")
    assert (scan.plaques[0].site, scan.plaques[0].measures.area_mm2) == ("Left ICA", None)
    measures = scan.set_scale(0.1).set_greys(blood=0, adventitia=190).plaques[0].measures
    assert measures.area_mm2 == pytest.approx(4)
    assert measures.gsm == pytest.approx(np.median(scan.source.frame(0)[10:30, 10:30]), abs=0.5)
    assert ElementTree.fromstring(scan.plot().svg).find(".//{*}image") is not None
    with pytest.raises(ValueError, match="an outline is 3 to"):
        scan.outline([(1, 2), (3, 4)])


def test_imt_is_proposed_once_there_is_a_scale_and_can_be_accepted(tmp_path):
    phantom = plaque_simulator.simulate(plaque_simulator.FIBROUS, plaque_simulator.Scan(36, 22), 0)
    Image.fromarray(phantom.pixels).save(tmp_path / "wall.png")
    scan = sonocor.analyse(tmp_path / "wall.png")
    assert scan.imt_mm is None
    assert scan.set_scale(phantom.mm_per_px).imt_mm == pytest.approx(phantom.imt_mm, abs=0.15)
    assert scan.summary()["imt_proposed"] is True
    assert scan.accept().summary()["imt_proposed"] is False
    assert not scan.proposals
    assert scan.undo().proposals


def test_a_zipped_exam_is_graded_and_can_still_be_reported(tmp_path):
    (tmp_path / "export").mkdir()
    sites = [Site(Side.LEFT, vessel, Segment.DISTAL) for vessel in (Vessel.CCA, Vessel.ICA)]
    measured = [
        Measurement(site, *speeds)
        for site, speeds in zip(sites, [(80, 20), (150, 30)], strict=True)
    ]
    write_structured_report(tmp_path / "export/SR1", measured, clinic.PATIENT)
    exam = sonocor.analyse(shutil.make_archive(tmp_path / "export", "zip", tmp_path / "export"))
    assert sorted(exam.readings.psv_cm_s) == [80, 150]
    assert exam.grades["right"] is None
    assert "50–69" not in exam.grades["left"]  # IAC draws that line at 180 cm/s, and SRU at 125
    assert "50–69" in exam.set_criteria("sru").summary()["grades"]["left"]
    assert "150" in exam.plot().svg
    assert clinic.PATIENT.name in page_texts(exam.report(tmp_path / "exam.pdf"))[0]
