import csv
from contextlib import suppress

import numpy as np
import pytest

from sonocor.core.errors import InputError
from sonocor.formats.table import read_table, write_table
from support.formats_files import mutated

CLEAN = 'file,label,box_w\nZoë.png,bénin,0.25\n"b, c.png",malin,\n'


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN, "utf-8"),
        (CLEAN.replace("\n", "\r\n"), "utf-8-sig"),
        ("File;LABEL; Box w\nZoë.png;bénin ;0,25\nb, c.png;malin\n", "cp1252"),
        ("file\tlabel\tbox_w\t\nZoë.png\tbénin\t.25\t\nb, c.png\tmalin\t\t\n", "utf-16"),
        ("Our cases\n,,\n" + CLEAN.replace("5\n", "5\n\n# more\nfile,label,box_w\n"), "utf-8"),
    ],
)
def test_reads_the_same_however_it_was_saved(text, encoding, tmp_path):
    (tmp_path / "t.csv").write_bytes(text.encode(encoding))
    rows = read_table(tmp_path / "t.csv", ["file", "label"])
    assert [(row["file"], row["label"], row.number("box_w"), row["fold"]) for row in rows] == [
        ("Zoë.png", "bénin", 0.25, ""),
        ("b, c.png", "malin", None, ""),
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("file;class\na;b\n", "no column named label"),
        ("file,label,Label\n", "two columns named label"),
        ("file,label\na,b,c\n", "line 2: it has more cells"),
        ("file,label,x\n\na,b,wide\n", "line 3: x is 'wide'"),
        ("PK\3\4\0\0", "not a text table"),
    ],
)
def test_a_bad_table_gets_its_cause(text, cause, tmp_path):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        [row.number("x") for row in read_table(tmp_path / "t.csv", ["file", "label"])]


def test_written_text_is_never_a_formula_and_numbers_stay_numbers(tmp_path):
    cells = ["=1+1", " @A1", "-2+3", "a;=1", "O'Neil, Zoë", -1.5, np.float32(2), None, np.nan]
    write_table(tmp_path / "t.csv", ["+head"], [cells])
    assert list(csv.reader((tmp_path / "t.csv").read_text("utf-8-sig").splitlines())) == [
        ["'+head"],
        ["'=1+1", "' @A1", "'-2+3", "a;'=1", "O'Neil, Zoë", "-1.5", "2.0", "", ""],
    ]


def test_mutations_give_rows_or_a_message(tmp_path, mutations):
    read = 0
    for seed in range(mutations):
        (tmp_path / "t.csv").write_bytes(mutated(CLEAN.encode(), seed))
        with suppress(InputError):
            read += len([row.number("box_w") for row in read_table(tmp_path / "t.csv", ["file"])])
    assert read > 0
