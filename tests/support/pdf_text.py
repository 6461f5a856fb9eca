import io

import pdfplumber


def page_texts(pdf):
    """The text of each page of a PDF, given as bytes or a path, without its slanted watermark."""
    with pdfplumber.open(io.BytesIO(pdf) if isinstance(pdf, bytes) else pdf) as document:
        level = lambda item: item["object_type"] != "char" or item["matrix"][1] == 0  # noqa: E731
        return [page.filter(level).extract_text(x_tolerance=1.5) for page in document.pages]
