import io
from dataclasses import replace
from datetime import datetime

import pdfplumber
import pytest

from sonocor import NOT_A_DEVICE
from sonocor.core.errors import SonocorError
from sonocor.report.blocks import Details, Facts, Paragraph, Section, Table
from sonocor.report.compose import report_pdf
from sonocor.report.pdf import Document, MissingFont, render
from sonocor.report.svg import Canvas
from sonocor.study.settings import Letterhead
from sonocor.study.signing import Signature
from sonocor.study.study import analyse_file
from support import clinic
from support.pdf_text import page_texts

MARKUP = '#panic("x") *b* _i_ $x$ <a>&amp; ] \\u @r // c'


def document(*blocks, **fields):
    return Document("Report", (Section("Part", blocks),), **fields)


@pytest.fixture
def study(tmp_path):
    study = analyse_file(clinic.picture(tmp_path / "a.png"))
    state = clinic.outline(study.source).apply(study.state)
    return replace(study, state=state, patient=clinic.PATIENT)


def test_text_stays_text_wherever_it_is_put():
    canvas = Canvas(180, 10)
    canvas.text(1, 5, MARKUP + "\x00")
    blocks = (Paragraph(MARKUP + "\x07"), Facts((("a", MARKUP),)), Table(("h",), ((MARKUP,),)))
    (text,) = page_texts(render(document(*blocks, canvas.figure(), subject=MARKUP)))
    assert text.count(MARKUP) == 5


@pytest.mark.parametrize("name", ["Çağrı Işıköz", "Жанна Щербакова", "Ελένη", "王小明", "محمد علي"])
def test_names_in_any_script_print_or_the_font_is_asked_for(name):
    try:
        (text,) = page_texts(render(document(subject=name)))
    except MissingFont:
        assert name == "王小明"  # the only one of these that no shipped font covers
    else:
        assert set(name) <= set(text)


def test_a_letter_that_no_font_has_is_reported_and_not_printed_as_a_box():
    with pytest.raises(MissingFont, match="Install a font"):
        render(document(subject="\U00013460"))


@pytest.mark.parametrize(("paper", "size"), [("A4", (595, 842)), ("Letter", (612, 792))])
def test_paper_letterhead_and_true_scale(paper, size, tmp_path):
    canvas = Canvas(180, 20)
    canvas.lines(10, 10, 110, 10, "#ff0000")
    logo = clinic.picture(tmp_path / "logo.png").read_bytes()
    pdf = render(document(canvas.figure(), letterhead=Letterhead("Test Clinic", "", logo, paper)))
    assert b"pdfaid:part>2" in pdf
    with pdfplumber.open(io.BytesIO(pdf)) as opened:
        (page,) = opened.pages
        (red,) = [line for line in page.lines if line["stroking_color"] == (1, 0, 0)]
        assert (round(page.width), round(page.height)) == size
        assert red["width"] * 25.4 / 72 == pytest.approx(100, abs=0.01)
        assert len(page.images) == 1
    assert "Test Clinic" in page_texts(pdf)[0]


def test_every_page_names_the_patient_and_a_draft_is_watermarked(study):
    pdf = report_pdf([replace(study, conclusion="A long line.\n" * 150)])
    pages = page_texts(pdf)
    assert len(pages) > 2
    for text in pages:
        assert "Test Patient A" in text
        assert "ID A-1" in text
        assert NOT_A_DEVICE in text
        assert "not signed" in text
    with pdfplumber.open(io.BytesIO(pdf)) as opened:
        for page in opened.pages:
            assert "DRAFT" in "".join(char["text"] for char in page.chars)


def test_an_address_alone_is_printed_and_a_long_word_stays_on_the_paper():
    pdf = render(document(Paragraph("w" * 300), letterhead=Letterhead(address="1 Test Road")))
    assert "1 Test Road" in page_texts(pdf)[0]
    with pdfplumber.open(io.BytesIO(pdf)) as opened:
        assert max(char["x1"] for char in opened.pages[0].chars) * 25.4 / 72 < 196


def test_a_right_to_left_conclusion_starts_on_the_right():
    with pdfplumber.open(io.BytesIO(render(document(Paragraph("א Q ב"))))) as opened:
        x = {char["text"]: char["x0"] for char in opened.pages[0].chars}
    assert x["א"] > x["Q"] > x["ב"] > 500


def test_the_letterhead_tops_the_first_page_and_a_long_signature_stays_printable(study):
    signature = Signature("Professor " + "Longname " * 25, datetime(2026, 5, 6, 10), version=2)
    long = replace(study, conclusion="A line.\n" * 80)
    pdf = report_pdf([long], Letterhead("Harbour Clinic"), signature)
    first, *others = page_texts(pdf)
    assert "version 2 replaces all earlier ones" in first
    assert all("Test Patient A" in text and "Harbour" not in text for text in others)
    with pdfplumber.open(io.BytesIO(pdf)) as opened:
        tops = {word["text"]: word["top"] for word in opened.pages[0].extract_words()[::-1]}
        assert 0 < tops["Harbour"] < tops["Patient"]
        for page in opened.pages:
            assert (page.height - max(char["bottom"] for char in page.chars)) * 25.4 / 72 > 6


def test_long_cells_share_a_table_without_leaving_the_paper():
    table = Table(("Time", "Entry", "Then"), (("10:00", "dizzy " * 60, "sinus rhythm 70"),), 3)
    assert "sinus rhythm 70" in page_texts(render(document(table)))[0]


def test_long_details_get_the_whole_width_wherever_they_stand():
    long = " ".join(["palpitations"] * 7)
    items = tuple(zip("abcde", ("one", "two", long, long, "three"), strict=True))
    (text,) = page_texts(render(document(Details(items))))
    assert (text.count(long), "one two three" in text) == (2, True)


def test_two_patients_never_share_a_report(study):
    with pytest.raises(SonocorError, match="different patients"):
        report_pdf([study, replace(study, patient=clinic.OTHER)])
