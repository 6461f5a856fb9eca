"""What the window remembers between starts."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Preferences:
    """With `dark` None, the theme follows the system's."""

    dark: bool | None = None
    operator: str = ""
    geometry: bytes = b""
