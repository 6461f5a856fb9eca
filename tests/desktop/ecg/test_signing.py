from sonocor.ecg import modality
from support import long_ecg
from support.holter_review import DAY_DIARY, sign_off
from support.pdf_text import page_texts


def test_a_day_with_block_vt_and_a_diary_goes_from_open_to_signed_in_40_actions(
    window, data, tmp_path, monkeypatch
):
    records = long_ecg.GRAVE_DAY
    monkeypatch.setattr(modality, "find_beats", lambda *_: long_ecg.annotated(data, records))
    actions = sign_off(window, long_ecg.joined(data, tmp_path, records), DAY_DIARY)
    (report,) = window.store.reports.of_study(window.editor.study.id)
    first_page = " ".join(page_texts(window.store.reports.pdf(report.key))[0].split())
    assert len(actions) <= 40, actions
    for expected in "“Nearly fainted” at", "/min), 34 s before", "second-degree AV block (":
        assert expected in first_page

    window.page.controls.actions["Unfiltered"].trigger()
    assert window.store.reports.of_study(window.editor.study.id)[0].stands
