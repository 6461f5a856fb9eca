"""Pictures of a spectrum as a scanner draws them, and DICOM files written to PS3.3 C.8.5.5."""

import numpy as np
from PIL import Image, ImageDraw
from pydicom.dataset import Dataset
from scipy.signal import find_peaks

from sonocor.demo.plaque import ultrasound_dataset
from sonocor.screen.model import SpectrumBox
from support.doppler_phantom import waveform

STRIP = SpectrumBox(40, 250, 720, 560, baseline_y=500, per_pixel=0.8, seconds_per_pixel=0.0075)


def screen(psv=150.0, edv=45.0, bpm=72.0, *, strip=STRIP, way=1, overlays=False, tint=(1, 1, 1)):
    """800 x 600 RGB with speckle up to the envelope, which wraps round the strip if it must."""
    rng = np.random.default_rng(1)
    width, height = strip.right - strip.left, strip.bottom - strip.top
    envelope = waveform("pulses", psv, edv, bpm, np.arange(width) * strip.seconds_per_pixel)
    up = way * (strip.baseline_y - np.arange(strip.top, strip.bottom))[:, None]
    speed = up % height * strip.per_pixel
    power = (speed <= envelope) * (0.05 + (speed / envelope) ** 3) * 1000 + 0.5
    power = power * rng.gamma(2, 0.5, (height, width))
    pixels = np.zeros((600, 800))
    pixels[20:230, 200:600] = rng.rayleigh(50, (210, 400))
    pixels[strip.top : strip.bottom, strip.left : strip.right] = 75 * np.log10(power + 1)
    image = Image.fromarray((pixels.clip(0, 255)[..., None] * tint).astype(np.uint8))
    draw = ImageDraw.Draw(image)
    draw.line([(strip.left, strip.baseline_y), (strip.right, strip.baseline_y)], "white")
    for value in range(-50, 200, 50):
        y = strip.baseline_y - way * value / strip.per_pixel
        draw.text((strip.right + 4, y), f"- {value}", "white", anchor="lm")
    if overlays:
        x = np.arange(strip.left, strip.right)
        ecg = strip.top + 30 - 20 * (np.arange(width) % 111 < 3)
        draw.line(list(zip(x, ecg, strict=True)), (40, 220, 90), 2)
        traced = strip.baseline_y - way * envelope / strip.per_pixel
        draw.line(list(zip(x, traced, strict=True)), (0, 220, 220))
        draw.multiline_text(
            (330, strip.top + 45), "PS 000.0 cm/s\nED 00.0 cm/s", "white", font_size=16
        )
        draw.point([(dot, strip.top + 50) for dot in x[::6]], "white")
    return np.asarray(image)


def marked_in_white(pixels, mark, traced, size=5, psv=150.0, edv=45.0, bpm=72.0):
    """With a calliper ("+", "x" or a caret above, "v") at each peak, and perhaps a trace."""
    image = Image.fromarray(pixels).convert("L")
    draw, x = ImageDraw.Draw(image), np.arange(STRIP.left, STRIP.right)
    envelope = waveform("pulses", psv, edv, bpm, (x - STRIP.left) * STRIP.seconds_per_pixel)
    y = STRIP.baseline_y - envelope / STRIP.per_pixel
    if traced:
        draw.line(list(zip(x, y, strict=True)), "white", 2)
    strokes = {
        "+": [((-1, 0), (1, 0)), ((0, -1), (0, 1))],
        "x": [((-1, -1), (1, 1)), ((-1, 1), (1, -1))],
        "v": [((-1, -1.5), (0, -0.5), (1, -1.5))],
    }
    for peak in find_peaks(envelope, 0.9 * psv)[0]:
        for stroke in strokes[mark]:
            draw.line([(x[peak] + size * a, y[peak] + size * b) for a, b in stroke], "white", 2)
    return np.asarray(image)


def spectral_dicom(path, pixels, strip=STRIP, way=1, **tags):
    """A B-mode region and then the spectral one. A tag given as None is left out."""
    dataset = ultrasound_dataset(pixels[None, :, :, 0].copy(), 0.1)
    dataset.set_pixel_data(pixels, "RGB", 8)
    dataset.PatientID = "P1"
    region = Dataset()
    stated = {
        "RegionSpatialFormat": 3,
        "RegionDataType": 3,
        "RegionFlags": 0,
        "RegionLocationMinX0": strip.left,
        "RegionLocationMinY0": strip.top,
        "RegionLocationMaxX1": strip.right - 1,
        "RegionLocationMaxY1": strip.bottom - 1,
        "ReferencePixelX0": 0,
        "ReferencePixelY0": round(strip.baseline_y - strip.top),
        "ReferencePixelPhysicalValueX": 0.0,
        "ReferencePixelPhysicalValueY": 0.0,
        "PhysicalUnitsXDirection": 4,
        "PhysicalUnitsYDirection": 7,
        "PhysicalDeltaX": strip.seconds_per_pixel,
        "PhysicalDeltaY": -way * strip.per_pixel,
        "DopplerCorrectionAngle": 56.0,
    } | tags
    for name, value in stated.items():
        if value is not None:
            setattr(region, name, value)
    dataset.SequenceOfUltrasoundRegions.append(region)
    dataset.save_as(path, enforce_file_format=True)
    return path
