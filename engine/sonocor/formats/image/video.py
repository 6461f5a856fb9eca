"""Cine loops saved as MP4, MOV or AVI. They state no scale."""

import io
import threading
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

import av
import numpy as np

from sonocor.core.errors import InputError
from sonocor.core.origin import Origin
from sonocor.formats.image.model import MAX_FRAMES, Image, Pixels, check_size

MAX_VIDEO_BYTES = 512 * 2**20
_NOTE = "Video compression can change grey levels and texture. Prefer the scanner's DICOM file."
_ONLY_ITSELF = {"format_whitelist": "mov,avi", "protocol_whitelist": "none"}
"""A playlist in a video's clothing must not make FFmpeg open another file or an address."""


def read_video(path: Path) -> Image:
    if path.stat().st_size > MAX_VIDEO_BYTES:
        raise InputError(path, f"is larger than the limit of {MAX_VIDEO_BYTES >> 20} MB")
    try:
        video = _Video(path)
    except (av.FFmpegError, IndexError, ValueError, OverflowError) as error:
        raise InputError(path, "holds no video, or is damaged or cut short") from error
    count, notes = len(video.stamps), [_NOTE]
    check_size(path, video.width, video.height, count)
    if video.frame(count - 1) is None:
        count = next(index for index in range(count) if video.frame(index) is None)
    check_size(path, video.width, video.height, count)
    if count < video.stated_frames - 1:
        notes.append(f"It is cut short: {count} of its {video.stated_frames} frames are there.")

    def decode(index: int) -> Pixels:
        if (frame := video.frame(index)) is None:
            raise InputError(path, f"frame {index + 1} is damaged or missing")
        return frame

    origin = Origin(path, "Video", notes=tuple(notes))
    height, width = decode(0).shape[:2]
    aspect = video.pixel_aspect if video.quarter_turns % 2 == 0 else 1 / video.pixel_aspect
    times_s, turns = video.times_s[:count], video.quarter_turns % 4
    return Image(
        origin, width, height, count, decode, times_s, pixel_aspect=aspect, quarter_turns=turns
    )


class _Video:
    """Decoded from memory, so that the file is not held open. `stamps` are its frames' times."""

    def __init__(self, path: Path) -> None:
        content = io.BytesIO(path.read_bytes())
        self._file = av.open(content, "r", options=_ONLY_ITSELF, metadata_errors="replace")
        self._stream = stream = self._file.streams.video[0]
        if stream.codec_context is None:
            raise ValueError("no decoder")
        self.width, self.height, self.stated_frames = stream.width, stream.height, stream.frames
        widening = float(stream.sample_aspect_ratio or 1)
        self.pixel_aspect, self.quarter_turns = 1 / widening if 0.05 < widening < 20 else 1.0, 0
        stamps = [
            p.pts if p.pts is not None else p.dts for p in islice(self._packets(), MAX_FRAMES + 1)
        ]
        self.stamps = sorted(stamp for stamp in stamps if stamp is not None)
        unit_s = float(stream.time_base or 0)
        self.times_s = tuple((stamp - self.stamps[0]) * unit_s for stamp in self.stamps if unit_s)
        # AVI keeps frames in the order of decoding, so those that are shown out of it are counted.
        self._seeks = not (stream.codec_context.has_b_frames and self._file.format.name == "avi")
        self._lock, self._next = threading.Lock(), len(self.stamps)
        self._frames: Iterator[av.VideoFrame] = iter(())

    def frame(self, index: int) -> Pixels | None:
        """Turned upright. Frames in order are quick; any other is decoded from a key frame."""
        with self._lock:
            found = None
            with suppress(av.FFmpegError, ValueError, OverflowError):
                if index != self._next:
                    self._frames = self._from(index)
                found = next(self._frames, None)
            self._next = index + 1 if found else -1
            if found is None or (found.width, found.height) != (self.width, self.height):
                return None
            self.quarter_turns = round(found.rotation / 90)
            pixels = np.asarray(found.to_ndarray(format="rgb24"), np.uint8)
            return np.rot90(pixels, self.quarter_turns)

    def _packets(self) -> Iterator[av.Packet]:
        """Those that hold a frame to show, as far as they can be read."""
        with suppress(av.FFmpegError):
            for packet in self._file.demux(self._stream):
                if packet.size and not packet.is_discard:
                    yield packet

    def _from(self, index: int) -> Iterator[av.VideoFrame]:
        wanted = self.stamps[index if self._seeks else 0]
        self._file.seek(wanted, stream=self._stream)
        frames = self._file.decode(self._stream)
        if not self._seeks:
            return islice(frames, index, None)
        return (frame for frame in frames if frame.pts is None or frame.pts >= wanted)
