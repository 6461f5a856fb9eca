"""Playing a recording. Without a loudspeaker the cursor still moves."""

from collections.abc import Generator
from typing import Any

import numpy as np
from PySide6.QtCore import QElapsedTimer, QObject, QTimer, Signal

from sonocor.formats.sound import Sound
from sonocor_desktop.workspace import Host

_FRAME_MS = 30


def open_device(sound: Sound) -> Any:
    """The default loudspeaker, or None if there is none."""
    import miniaudio

    try:
        device = miniaudio.PlaybackDevice(
            miniaudio.SampleFormat.FLOAT32, 2, round(sound.fs_hz), 60, app_name="Sonocor"
        )
    except miniaudio.MiniaudioError:
        return None
    if device.backend.lower() == "null":
        device.close()
        return None
    return device


def samples(sound: Sound, start_s: float) -> Generator[bytes, int, None]:
    """Stereo frames, as many at a time as the device asks for."""
    position = round(start_s * sound.fs_hz)
    count = yield b""
    while (block := sound.read(position, position + count)).size:
        position += count
        count = yield np.clip(block[[0, -1]].T, -1, 1).tobytes()


class Player(QObject):
    """`moved` gives the time being played, and None when playing stops."""

    moved = Signal(object)

    def __init__(self, parent: QObject, host: Host, sound: Sound) -> None:
        super().__init__(parent)
        self.playing = False
        self._host, self._sound = host, sound
        self._device: Any = None
        self._start_s = 0.0
        self._clock = QElapsedTimer()
        self._timer = QTimer(self, interval=_FRAME_MS)
        self._timer.timeout.connect(self._tick)

    def play(self, start_s: float) -> None:
        self.stop()
        self.playing, self._start_s = True, start_s
        self.moved.emit(start_s)
        sound = self._sound
        self._host.jobs.start("", lambda _: open_device(sound), self._begin, owner=self, key="open")

    def stop(self) -> None:
        if not self.playing:
            return
        self.playing = False
        self._host.jobs.cancel_all(self)
        self._timer.stop()
        if self._device:
            self._device.close()
            self._device = None
        self.moved.emit(None)

    def _begin(self, device: Any) -> None:
        self._device = device
        if device:
            stream = samples(self._sound, self._start_s)
            next(stream)
            device.start(stream)
        else:
            self._host.tell("No audio device was found, so the recording plays without sound.")
        self._clock.start()
        self._timer.start()

    def _tick(self) -> None:
        now_s = self._start_s + self._clock.elapsed() / 1000
        if now_s < self._sound.duration_s:
            self.moved.emit(now_s)
        else:
            self.stop()
