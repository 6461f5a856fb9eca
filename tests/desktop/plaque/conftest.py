import numpy as np
import pytest

from support.plaque_files import write_dicom
from support.plaque_hand import MIDDLE, Hand


@pytest.fixture
def artery():
    """Wider than tall, and asymmetric: a grey plaque on a bright wall, at 0.05 mm a pixel."""
    pixels = np.full((260, 420), 10, np.uint8)
    pixels[170:176], pixels[176:186], pixels[186:204], pixels[204:] = 60, 25, 105, 40
    pixels[120:186, 230:380] = 50
    return pixels


@pytest.fixture
def page(open_study, tmp_path, artery):
    return open_study(write_dicom(tmp_path / "artery.dcm", artery))


@pytest.fixture
def hand(page):
    """A hand on a view that it has first zoomed and panned."""
    hand = Hand(page.canvas)
    hand.wheel((330, 150), 2)
    hand.drag((300, 100), (290, 108), button=MIDDLE)
    return hand
