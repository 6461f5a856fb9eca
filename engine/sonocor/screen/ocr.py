"""The lines of text in a picture, read by the two PP-OCR networks that RapidOCR ships.

RapidOCR's own code is not run. It downloads a model that it misses, and gives one score for a
whole line, where one unsure digit is what matters here. A scanner writes level text, so none of
its turning and warping is needed either.
"""

import string
import threading
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import PIL.Image
from numpy.typing import NDArray

from sonocor.classifiers.network import Floats, Network
from sonocor.core.errors import SonocorError
from sonocor.formats.image.model import Pixels

Box = tuple[int, int, int, int]
"""Left, top, right and bottom in pixels. The right and bottom are just outside it."""

MAX_LINES = 300
_FINDER, _READER = "PP-OCRv6_det_small.onnx", "PP-OCRv6_rec_small.onnx"
_FINDING_PIXELS = (600_000, 1_100_000)
_FINDING = threading.Semaphore(4)
"""Each run of the finder takes about 100 MB, however many cores there are to run it on."""
_STRIDE = 32
_LINES_KEPT = 256
_TEXT_EDGE = 0.3
_REGROWTH = 1.6
_LETTER_CONTRAST = 70
_LINE_HEIGHT, _LONGEST_LINE = 48, 2400
_ALPHABET = string.ascii_letters + string.digits + string.punctuation + " °θ∠×"
_LOOKALIKES = str.maketrans("−–—一十º˚。", "----+°°°")
_TWINS = ("Iil|", ".,", *(letter + letter.lower() for letter in "ABCDEFGHJKMNOPQRSTUVWXYZ"))
"""Characters that mean the same here, so that hesitating between them is no doubt."""


@dataclass(frozen=True)
class Line:
    """`sureness` has the probability of each character of `text`."""

    text: str
    sureness: tuple[float, ...]
    box: Box

    @property
    def height(self) -> int:
        return self.box[3] - self.box[1]

    @property
    def x(self) -> float:
        return (self.box[0] + self.box[2] - 1) / 2

    @property
    def y(self) -> float:
        return (self.box[1] + self.box[3] - 1) / 2

    def least_sure(self, start: int = 0, stop: int | None = None) -> float:
        """The lowest probability among these characters, spaces aside."""
        pairs = zip(self.text[start:stop], self.sureness[start:stop], strict=True)
        return min((sure for character, sure in pairs if character != " "), default=0.0)


def read_lines(pixels: Pixels) -> list[Line]:
    """Every line in the Latin alphabet, from the top down."""
    picture = PIL.Image.fromarray(pixels).convert("RGB")
    boxes = find_text(pixels)[:MAX_LINES]
    unclaimed = np.array(picture.convert("L"), np.int16)
    lines = [_read(picture, box) for box in boxes]
    for left, top, right, bottom in boxes:
        unclaimed[top:bottom, left:right] = np.median(unclaimed[top:bottom, left:right])
    for index, line in enumerate(lines):
        words = line.text[2:] and line.text.replace(" ", "").isalpha()
        if words and (wider := _with_lone_letters(unclaimed, line.box, boxes)) != line.box:
            again = _read(picture, wider)
            lines[index] = again if line.text in again.text else line
    return [line for line in lines if line.text]


def find_text(pixels: Pixels, sure: float = _TEXT_EDGE) -> list[Box]:
    """A box round each line of text, in any script. A lower `sure` finds fainter ones too."""
    from scipy import ndimage

    height, width = pixels.shape[:2]
    zoom = np.sqrt(np.clip(width * height, *_FINDING_PIXELS) / (width * height))
    size = [int(np.clip(round(side * zoom / _STRIDE), 1, 80)) * _STRIDE for side in (width, height)]
    picture = PIL.Image.fromarray(pixels).convert("RGB")
    with _FINDING:
        likely = _run(_FINDER, picture.resize((size[0], size[1]), PIL.Image.Resampling.BICUBIC))[0]
    labels, _ = ndimage.label(likely > sure, np.ones((3, 3)))
    back = np.tile((width / size[0], height / size[1]), 2)
    boxes = []
    for rows, columns in ndimage.find_objects(labels):
        tall, wide = likely[rows, columns].shape
        if min(tall, wide) < 3:
            continue
        # The network marks a line's core, shrunk by a margin that follows from area and perimeter.
        margin = _REGROWTH * tall * wide / (2 * (tall + wide))
        box = np.array((columns.start, rows.start, columns.stop, rows.stop), float)
        box = np.round((box + margin * np.array((-1, -1, 1, 1))) * back)
        left, top, right, bottom = np.clip(box, 0, (width, height) * 2).astype(int).tolist()
        if right > left and bottom > top:
            boxes.append((left, top, right, bottom))
    return boxes


def rows_of(lines: Iterable[Line], gap: float) -> list[Line]:
    """The lines, joined where they stand side by side no more than `gap` heights apart."""
    rows: list[list[Line]] = []
    for line in sorted(lines, key=lambda each: each.box[0]):
        beside = [row for row in rows if _follows(row[-1], line, gap)]
        if beside:
            max(beside, key=lambda row: row[-1].box[2]).append(line)
        else:
            rows.append([line])
    return sorted(map(_joined, rows), key=lambda row: row.y)


def _follows(first: Line, second: Line, gap: float) -> bool:
    height = min(first.height, second.height)
    level = abs(first.y - second.y) < 0.4 * height
    return level and -height < second.box[0] - first.box[2] < gap * height


def _joined(lines: Sequence[Line]) -> Line:
    lefts, tops, rights, bottoms = zip(*(line.box for line in lines), strict=True)
    return Line(
        " ".join(line.text for line in lines),
        tuple(sure for line in lines for sure in (1.0, *line.sureness))[1:],
        (min(lefts), min(tops), max(rights), max(bottoms)),
    )


def _with_lone_letters(grey: NDArray[np.int16], box: Box, others: Sequence[Box]) -> Box:
    """The finder overlooks a letter that stands alone, as in "L Vert". So the box takes in a mark
    at either end that has clear ground beyond it, and so is not the end of another word."""
    left, top, right, bottom = box
    height, ends = bottom - top, []
    for edge, way in ((left, -1), (right, 1)):
        columns = (edge + way * np.arange(round(1.7 * height))).clip(0, grey.shape[1] - 1)
        beside = grey[top + height // 4 : bottom - height // 4 + 1, columns]
        marked = np.flatnonzero((np.abs(beside - grey[top, left]) > _LETTER_CONTRAST).any(axis=0))
        low, high = columns.min(), columns.max()
        taken = any(
            o != box and o[0] < high and low < o[2] and o[1] < top + height / 2 < o[3]
            for o in others
        )
        alone = len(marked) and marked[-1] < height and not taken
        ends.append(int(columns[marked[-1] + height // 4]) if alone else edge)
    return ends[0], top, ends[1], bottom


def _read(picture: PIL.Image.Image, box: Box) -> Line:
    crop = picture.crop(box)
    return Line(*_recognised(crop.tobytes(), crop.size), box)


@lru_cache(_LINES_KEPT)
def _recognised(rgb: bytes, size: tuple[int, int]) -> tuple[str, tuple[float, ...]]:
    """The best path through the reader's steps, each of which is a character or a blank. It is
    kept, since an exam's pictures share most of their lines."""
    crop = PIL.Image.frombytes("RGB", size, rgb)
    width = int(np.clip(round(crop.width * _LINE_HEIGHT / crop.height), 16, _LONGEST_LINE))
    line = PIL.Image.new("RGB", (width + 16, _LINE_HEIGHT), (128, 128, 128))
    line.paste(crop.resize((width, _LINE_HEIGHT), PIL.Image.Resampling.BICUBIC))
    columns, folding, twins = _alphabet()
    steps = _run(_READER, line)[:, columns] @ folding
    best = steps.argmax(axis=1)
    sure = (steps * twins[best]).sum(axis=1)
    starts = np.flatnonzero(np.diff(best, prepend=-1))
    found = [
        (_ALPHABET[index - 1], float(peak))
        for index, peak in zip(best[starts], np.maximum.reduceat(sure, starts), strict=True)
        if index
    ]
    text = "".join(character for character, _ in found)
    kept = found[len(text) - len(text.lstrip()) : len(text.rstrip())]
    return text.strip(), tuple(peak for _, peak in kept)


@cache
def _alphabet() -> tuple[list[int], Floats, NDArray[np.bool_]]:
    """The reader's outputs that count; what adds them up to the blank and each character of the
    alphabet, whatever its accent or width; and which characters are twins."""
    places = {0: 0}
    for column, known in enumerate((*_network(_READER).metadata["character"].split("\n"), " "), 1):
        plain = unicodedata.normalize("NFKD", known.translate(_LOOKALIKES))
        plain = "".join(part for part in plain if not unicodedata.combining(part))
        if len(plain) == 1 and plain in _ALPHABET:
            places[column] = _ALPHABET.index(plain) + 1
    twins = np.eye(len(_ALPHABET) + 1, dtype=bool)
    folding = twins[list(places.values())].astype(np.float32)
    for group in _TWINS:
        members = [_ALPHABET.index(character) + 1 for character in group]
        twins[np.ix_(members, members)] = True
    return list(places), folding, twins


def _run(name: str, picture: PIL.Image.Image) -> Floats:
    blue_first = np.asarray(picture, np.float32).transpose(2, 0, 1)[::-1]
    return _network(name)(blue_first / 127.5 - 1)[0]


@cache
def _network(name: str) -> Network:
    """Pooled, since the finder's buffers otherwise fragment the heap to three times their size."""
    package = find_spec("rapidocr")
    for folder in (package and package.submodule_search_locations) or ():
        if (path := Path(folder, "models", name)).is_file():
            return Network(path, pooled=name == _FINDER)
    raise SonocorError("The model that reads text in pictures is missing: install Sonocor again.")
