"""The frame slider and playback of a cine loop."""

import bisect
import time

import numpy as np
from PySide6.QtCore import QSignalBlocker, Qt, QTimer
from PySide6.QtWidgets import QSlider, QWidget

from sonocor.core.errors import explain
from sonocor.plaque.echoes import echoes_of
from sonocor.plaque.surroundings import lumen_around
from sonocor_desktop.jobs import JobRunner
from sonocor_desktop.plaque.sketch import Sketch
from sonocor_desktop.widgets.panels import button, label, row

_UNTIMED_RATE_HZ = 10


class Cine(QWidget):
    """Frames are decoded one at a time off the window's thread, always the latest one wanted.

    Playback follows the clock, so a slow decoder drops frames and never slows the heartbeat.
    """

    def __init__(self, sketch: Sketch, jobs: JobRunner) -> None:
        super().__init__()
        self._sketch, self._jobs = sketch, jobs
        count = sketch.image.frame_count
        self._times = sketch.image.frame_times_s or [n / _UNTIMED_RATE_HZ for n in range(count)]
        self._loop_s = self._times[-1] * count / max(count - 1, 1)
        self._started = 0.0
        self._decoding = False
        self._selecting = ""
        self._timer = QTimer(self, interval=4, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._tick)
        self.play = button("Play", self.toggle)
        self.play.setFixedWidth(70)
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setMaximum(count - 1)
        self.slider.setAccessibleName("Frame")
        self.slider.valueChanged.connect(self._fetch)
        self.slider.actionTriggered.connect(self.stop)
        self.position = label(role="muted")
        self.position.setMinimumWidth(160)
        self.setLayout(row(self.play, self.slider, self.position, margin=6, spacing=10))
        sketch.changed.connect(self._follow)
        self._follow()

    @property
    def playing(self) -> bool:
        return self._timer.isActive()

    def toggle(self) -> None:
        if self.playing:
            self.stop()
        elif self.slider.maximum():
            self._started = time.perf_counter() - self._times[self._sketch.frame]
            self._timer.start()
            self.play.setText("Pause")

    def stop(self) -> None:
        """Stop on the frame that is showing, not on one that is still being decoded."""
        if self.playing:
            self._timer.stop()
            self.play.setText("Play")
            self.slider.setValue(self._sketch.frame)
            self.prepare()

    def step(self, frames: int) -> None:
        self.stop()
        self.slider.setValue((self.slider.value() + frames) % len(self._times))

    def select(self, name: str) -> None:
        """Select a mark, once any other frame that it lies on has been decoded."""
        sketch, mark = self._sketch, self._sketch.state.named(name)
        self._selecting = name
        if mark is None or mark.frame == sketch.frame:
            sketch.select(name)
            return

        def show(_: object) -> None:
            if self._selecting == name:
                sketch.select(name)

        self.stop()
        self._jobs.start(
            "", lambda _: echoes_of(sketch.image, mark.frame), show, failed=self._failed, owner=self
        )

    def _tick(self) -> None:
        now = (time.perf_counter() - self._started) % self._loop_s
        self.slider.setValue(bisect.bisect_right(self._times, now) - 1)

    def _fetch(self) -> None:
        wanted, image = self.slider.value(), self._sketch.image
        if self._decoding or wanted == self._sketch.frame:
            return
        self._decoding = True

        def show(_: object) -> None:
            if self.slider.value() != self._sketch.frame:
                self._sketch.show_frame(wanted)

        self._jobs.start(
            "",
            lambda _: image.frame(wanted),
            show,
            failed=self._failed,
            ended=self._ended,
            owner=self,
        )

    def _ended(self) -> None:
        self._decoding = False
        self._fetch()
        if not self._decoding and not self.playing:
            self.prepare()

    def _failed(self, error: Exception) -> None:
        self.stop()
        self.slider.setValue(self._sketch.frame)
        self._jobs.failed.emit(explain(error))

    def prepare(self) -> None:
        """Search the frame at rest for its marks and its lumen, before a click needs them."""
        image, frame, scale = self._sketch.image, self._sketch.frame, self._sketch.state.calibration
        middle = np.array([image.width, image.height]) / 2
        self._jobs.start(
            "", lambda _: lumen_around(image, frame, scale, middle), owner=self, key="echoes"
        )

    def _follow(self) -> None:
        frame, image = self._sketch.frame, self._sketch.image
        if not self._decoding:
            with QSignalBlocker(self.slider):
                self.slider.setValue(frame)
        when = f" · {image.frame_times_s[frame]:.2f} s" if image.frame_times_s else ""
        self.position.setText(f"Frame {frame + 1} of {image.frame_count}{when}")
