"""Text that came from a file or a user."""


def printable(text: str) -> str:
    """With a space for each control character, which a terminal would obey and XML refuses."""
    return "".join(letter if letter.isprintable() else " " for letter in text)
