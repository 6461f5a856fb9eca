import numpy as np
import pytest
import scipy.io

from sonocor.core.errors import InputError
from sonocor.formats.matlab import mat_variables

ARRAYS = {
    "IQ": (np.arange(7) * (1 - 2j))[None],
    "a_long_name": np.arange(6, dtype=np.int16).reshape(2, 3),
    "f0": np.array([[2.5]], np.float32),
    "b": np.array([[3]], np.uint8),
}


@pytest.mark.parametrize("options", [{}, {"do_compression": True}, {"format": "4"}])
def test_gives_the_numeric_arrays_that_scipy_wrote(options, tmp_path):
    others = {"note": "text"} | ({} if "format" in options else {"settings": {"gain": 1}})
    scipy.io.savemat(tmp_path / "a.mat", others | ARRAYS, **options)
    variables = mat_variables(tmp_path / "a.mat")
    assert list(variables) == [name.lower() for name in ARRAYS]
    for variable, array in zip(variables.values(), ARRAYS.values(), strict=True):
        assert (variable.shape, variable.complex) == (array.shape, np.iscomplexobj(array))
        np.testing.assert_array_equal(variable.load(), array)


def test_a_damaged_type_code_is_a_message(tmp_path):
    scipy.io.savemat(tmp_path / "a.mat", {"val": np.arange(100)})
    data = (tmp_path / "a.mat").read_bytes()
    (tmp_path / "a.mat").write_bytes(data[:176] + b"\x30\x11" + data[178:])
    with pytest.raises(InputError, match="damaged"):
        mat_variables(tmp_path / "a.mat")["val"].load()
