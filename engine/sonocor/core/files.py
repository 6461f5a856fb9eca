"""Where Sonocor keeps its data, and how it writes a file without ever leaving half of one."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sonocor.core.errors import InputError


def data_folder() -> Path:
    """The user's store and models: `SONOCOR_HOME`, or the system's place for application data."""
    import platformdirs

    return Path(os.environ.get("SONOCOR_HOME") or platformdirs.user_data_dir("Sonocor", False))


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write to, which becomes `path` only once it is whole and on the disk."""
    partial = path.with_name(f".{secrets.token_hex(6)}.partial")
    try:
        yield partial
        with partial.open("rb+") as written:
            os.fsync(written.fileno())
        partial.replace(path)
    except OSError as error:
        raise InputError(path, f"could not be written ({error.strerror or error})") from error
    finally:
        if partial.is_file():
            partial.unlink()
