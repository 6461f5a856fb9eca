import pytest

from sonocor.formats.recorder import Recorder


@pytest.mark.parametrize(
    "statement",
    [
        "No acute MI. Complete heart block",
        "Acute MI; LBBB is no longer present",
        "Sinus rhythm has replaced AF. ** ACUTE MI **",
        "Can not rule out acute infarct",
    ],
)
def test_what_a_cart_denies_in_one_clause_does_not_hide_another(statement):
    assert Recorder.stated([statement]).critical
