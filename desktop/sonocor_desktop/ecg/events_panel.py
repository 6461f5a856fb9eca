"""The list of episodes and ectopic beats, and stepping from one to the next."""

import numpy as np

from sonocor.ecg.episodes import Episode
from sonocor.ecg.findings import findings
from sonocor.ecg.kinds import EpisodeKind
from sonocor.ecg.state import COUNTED, LABEL_NAMES, LETTERS, EcgState
from sonocor.ecg.wording import episode_title
from sonocor_desktop.ecg import ink
from sonocor_desktop.ecg.actions import combo
from sonocor_desktop.ecg.desk import Desk, Pane
from sonocor_desktop.ecg.listing import Line, Listing
from sonocor_desktop.widgets.panels import column, row

_ALL = "All episodes"


class EventsPanel(Pane):
    """A line is a time, a source (a kind's number, or -1 for a beat) and a place in that."""

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self.which = combo("Kind of event")
        self.order = combo("Order of the events", ["By time", "Longest"])
        self.list = Listing("Events", when_empty="None were found.")
        self._times_s, self._sources, self._places = np.empty(0), np.empty(0, int), np.empty(0, int)
        choices = row(self.which, self.order, margin=8)
        choices.setStretch(0, 1)
        self.setLayout(column(choices, self.list, spacing=0))
        self.setFocusProxy(self.list)
        self.which.activated.connect(self.renew)
        self.order.activated.connect(self.renew)
        self.list.chosen.connect(self._go)

    def fill(self, state: EcgState) -> None:
        found, wanted = findings(state), self.which.currentData() or _ALL
        counts = {_ALL: sum(map(len, found.episodes.values()))}
        counts |= {kind.label: len(episodes) for kind, episodes in found.episodes.items()}
        beats = {f"{LETTERS[label]} beats": label for label in COUNTED[1:]}
        counts |= {name: found.counts[label] for name, label in beats.items()}
        self.which.clear()
        for name, number in counts.items():
            if number or name in (_ALL, wanted):
                self.which.addItem(f"{name} ({number:,})", name)
        self.which.setCurrentIndex(self.which.findData(wanted))
        self.order.setEnabled(wanted not in beats)

        if wanted in beats:
            places = np.flatnonzero(found.rhythm.labels == int(beats[wanted]))
            self._times_s, self._places = found.rhythm.times_s[places], found.rhythm.index[places]
            self._sources = np.full(len(places), -1)
        else:
            groups = [e for kind, e in found.episodes.items() if wanted in (_ALL, kind.label)]
            times_s = np.concatenate([group.start_s for group in groups])
            lengths_s = np.concatenate([group.duration_s for group in groups])
            order = np.argsort(-lengths_s if self.order.currentIndex() else times_s, kind="stable")
            sources = [list(EpisodeKind).index(group.kind) for group in groups]
            self._times_s = times_s[order]
            self._sources = np.repeat(sources, list(map(len, groups)))[order]
            self._places = np.concatenate([np.arange(len(group)) for group in groups])[order]
        self.list.show_lazily(len(self._times_s), self._line)

    def step(self, direction: int) -> bool:
        """Go to the next or previous line, or to the nearest that way from the place on screen."""
        self.catch_up()
        desk, at = self.desk, self.list.row
        if at is not None and desk.start_s <= self._times_s[at] <= desk.end_s:
            at += direction
        else:
            untouched = desk.start_s == 0 and desk.place_s == desk.centre_s and direction > 0
            away_s = direction * (self._times_s - (-1 if untouched else desk.place_s))
            at = int(np.where(away_s > 0, away_s, np.inf).argmin()) if np.any(away_s > 0) else -1
        if not 0 <= at < len(self._times_s):
            return False
        self.list.mark(at)
        self._go(at)
        return True

    def _episode(self, at: int) -> Episode | None:
        assert self.desk.state
        if self._sources[at] < 0:
            return None
        return findings(self.desk.state).episodes[list(EpisodeKind)[self._sources[at]]][
            self._places[at]
        ]

    def _line(self, at: int) -> Line:
        state, episode = self.desk.state, self._episode(at)
        assert state
        time = state.clock.time(self._times_s[at])
        if episode is None:
            label = state.beats.labels[self._places[at]]
            return Line(LABEL_NAMES[label], time, LETTERS[label], ink.label_colours()[label])
        title = episode_title(episode)
        return Line(title, time, title[0], ink.kind_colour(episode.kind))

    def _go(self, at: int) -> None:
        if episode := self._episode(at):
            self.desk.show_episode(episode)
        else:
            self.desk.show_beats(self._places[[at]], self._places[at])
