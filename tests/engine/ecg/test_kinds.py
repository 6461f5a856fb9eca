import numpy as np
import pytest

from sonocor.core.errors import SonocorError
from sonocor.core.finding import CLINICIAN
from sonocor.ecg import edits, export, marks, summary
from sonocor.ecg.findings import findings
from sonocor.ecg.kinds import EpisodeKind, Subtype, Trait
from sonocor.ecg.record import as_findings
from sonocor.ecg.result import BeatClass, Span
from sonocor.ecg.state import PACED, EcgState
from sonocor.study import codec
from support.known_ecg import known, state_of, unseen


def marked(state, kind, start_s, end_s):
    return marks.mark(state, kind, Span(start_s, end_s)).apply(state)


def rows(state, kind):
    return findings(state).episodes[kind].rows.tolist()


@pytest.mark.parametrize("kind", marks.MARKABLE)
def test_any_marked_kind_reaches_every_output_and_can_be_cleared(kind):
    recording, plain = known("NNNS" * 100, 1.0)
    state = marked(plain, kind, 0.5, 300.5)
    packed = codec.encode(state)
    state = codec.decode(packed.document, EcgState, packed.arrays.__getitem__)
    result = export.as_json(recording, state)
    (episode,) = (each for each in result["episodes"] if each["kind"] == kind)
    assert (episode["start_s"], episode["end_s"]) == (0.5, 300.5)
    assert episode["urgent"] == (Trait.URGENT in kind.traits)
    assert (result["hrv"] is None) == (Trait.NO_HRV in kind.traits)
    hidden = kind.traits & (Trait.NO_S_BEATS | Trait.HIDES_BEATS)
    assert result["beats"]["S"] == (25 if hidden else 100)
    assert kind.noun.lower() in summary.draft(state).lower()
    assert kind not in findings(state).unassessed
    assert not unseen(state)
    if Trait.ONE_BY_ONE in kind.traits:
        assert [each.by for each in as_findings(state) if each.code == kind] == [CLINICIAN]
    cleared = marks.clear(state, Span(0, 400)).apply(state)
    assert export.as_json(recording, cleared) == export.as_json(recording, plain)


def test_a_mark_takes_the_place_of_what_it_rules_out():
    state = marked(state_of("N" * 300, 1.0, af=[(0, 200)]), EpisodeKind.FLUTTER, 100, 190)
    assert rows(state, EpisodeKind.AF) == [[0, 100]]
    assert rows(state, EpisodeKind.FLUTTER) == [[100, 190]]
    assert rows(state, EpisodeKind.POSSIBLE_AF) == [[190, 200]]
    with pytest.raises(SonocorError, match="follows from the beats"):
        marked(state, EpisodeKind.V_RUN, 0, 5)


def test_paced_beats_are_apart_on_screen_and_q_in_exports(tmp_path):
    import wfdb

    recording, state = known("PPPPQNNN", 1.0)
    result = export.as_json(recording, state)
    assert (result["beats"]["Q"], result["paced_beats"], result["paced_pct"]) == (5, 4, 50)
    assert (result["af_burden_pct"], rows(state, EpisodeKind.PACED)) == (None, [[1, 4]])
    assert "Atrial fibrillation cannot be assessed: the rhythm is paced" in summary.draft(state)
    path = export.write_wfdb(tmp_path, recording, state).with_suffix("")
    assert "".join(wfdb.read_annotations(path, annotator="sono").symbol) == "QQQQQNNN"
    state = edits.relabel(state, np.array([4]), PACED, reach=0).apply(state)
    assert (findings(state).counts[BeatClass.Q], rows(state, EpisodeKind.PACED)) == (0, [[1, 5]])


def test_the_stretches_of_a_version_1_state_are_kept():
    import msgspec

    def spans(*pairs):
        return [{"start_s": start_s, "end_s": end_s} for start_s, end_s in pairs]

    packed = codec.encode(state_of("N" * 300, 1.0))
    then = msgspec.msgpack.decode(packed.document)
    kept = "model", "samples", "labels", "probabilities", "shape", "template"
    then = {name: then[name] for name in ("fs_hz", "duration_s", "started_at", "beats")} | {
        "analysis": {name: then["analysis"][name] for name in kept}
        | {"af": spans((0, 100)), "possible_vf": spans((250, 260)), "unreadable": []},
        "af": spans((20, 150)),
        "possible_vf": [],
        "unreadable": spans((250, 260)),
        "intervals": {},
    }
    state = codec.decode(msgspec.msgpack.encode(then), EcgState, packed.arrays.__getitem__)
    assert (state.analysis.af, state.analysis.possible_vf) == ((Span(0, 100),), (Span(250, 260),))
    assert rows(state, EpisodeKind.AF) == [[20, 150]]
    assert rows(state, EpisodeKind.UNREADABLE) == [[250, 260]]
    assert not rows(state, EpisodeKind.POSSIBLE_VF)
    assert findings(state).unassessed[EpisodeKind.AV_BLOCK_3] == "not looked for by this analysis"


def test_the_type_of_block_that_is_marked_decides_its_urgency():
    block, state = EpisodeKind.AV_BLOCK_2, state_of("N" * 100, 1.0)
    state = marks.mark_all(block, [Span(10, 20), Span(40, 60)], Subtype.MOBITZ_1).apply(state)
    state = marks.mark(state, block, Span(50, 60), Subtype.MOBITZ_2).apply(state)
    found = [(each.start_s, each.urgent) for each in findings(state).episodes[block]]
    assert (found, unseen(state)) == ([(10, False), (40, False), (50, True)], [])
