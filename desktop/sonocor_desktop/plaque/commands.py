"""The plaque menu and tool bar, and which of their actions apply."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QActionGroup, QIcon, QPixmap
from PySide6.QtWidgets import QLineEdit, QMenu, QTabWidget, QToolBar

from sonocor.plaque import pictures
from sonocor.plaque.calibration import is_doubtful
from sonocor.plaque.parts import parts_of
from sonocor_desktop import theme
from sonocor_desktop.plaque import dialogs
from sonocor_desktop.plaque.assistant import Assistant
from sonocor_desktop.plaque.canvas import Canvas
from sonocor_desktop.plaque.cine import Cine
from sonocor_desktop.plaque.overlay import Map
from sonocor_desktop.plaque.tool import Tool
from sonocor_desktop.plaque.toolbox import Entry, toolbox
from sonocor_desktop.workspace import Page


class Commands:
    """`tools` and `named` hold the menu's actions by their text."""

    def __init__(
        self,
        page: Page,
        canvas: Canvas,
        assistant: Assistant,
        cine: Cine,
        tabs: QTabWidget,
        name: QLineEdit,
    ) -> None:
        self._cine = cine
        self._page, self.canvas, self.sketch, self._name = page, canvas, canvas.sketch, name
        ask_ruler = partial(dialogs.ask_ruler, page, self.sketch, assistant.rescale)
        self.toolbox = toolbox(canvas, ask_ruler, assistant.outline_at)
        self.tools: dict[str, QAction] = {}
        self.named: dict[str, QAction] = {}
        self._conditions: list[tuple[QAction, Callable[[], object]]] = []
        self.bar = QToolBar(iconSize=QSize(18, 18))
        self.bar.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self._add_tools()
        self._add_commands(assistant)
        self._add_views(cine, tabs)
        canvas.tool_changed.connect(lambda: self._action_of(canvas.tool).setChecked(True))

    @property
    def current(self) -> Entry:
        return next(entry for entry in self.toolbox.entries if entry.tool is self.canvas.tool)

    def follow(self, ready: bool) -> None:
        for action, possible in self._conditions:
            action.setEnabled(ready and bool(possible()))
        if self.current.needs_plaque and not self._has_plaque():
            self.canvas.use(self.canvas.editor)
        self._calcified.setChecked(bool(self.sketch.plaque and self.sketch.plaque.roi.calcified))

    def retheme(self) -> None:
        for entry in self.toolbox.entries:
            if entry.icon:
                self._action_of(entry.tool).setIcon(_icon(entry.icon))

    def propose(self) -> None:
        self.canvas.use(self.canvas.editor)
        self.sketch.propose()

    def _action_of(self, tool: Tool) -> QAction:
        pairs = zip(self.toolbox.entries, self.tools.values(), strict=True)
        return next(action for entry, action in pairs if entry.tool is tool)

    def _add_tools(self) -> None:
        menu, group = self._page.menu.addMenu("&Tool"), QActionGroup(self._page)
        for entry in self.toolbox.entries:
            use = partial(self.canvas.use, entry.tool)
            action = self._page.add_action(
                entry.name, use, entry.key or (), menu=menu, checkable=True
            )
            action.setToolTip(f"{entry.name} ({entry.key})")
            action.setIconVisibleInMenu(False)
            self.tools[entry.name] = group.addAction(action)
            self._conditions.append(
                (action, self._has_plaque if entry.needs_plaque else lambda: True)
            )
            if entry.starts_group:
                self.bar.addSeparator()
            if entry.icon_only:
                action.setPriority(QAction.Priority.LowPriority)
            if entry.icon:
                self.bar.addAction(action)

    def _add_commands(self, assistant: Assistant) -> None:
        sketch, add, rescale = self.sketch, self._command, assistant.rescale
        self._page.menu.addSeparator()
        add("Find the &wall in this frame", lambda: assistant.find_wall(sketch.frame), "L")
        add("Propose grey &references", self.propose, "N", self._has_plaque)
        add("Accept or &confirm", sketch.confirm, "Ctrl+Return", self._is_asking)
        self._calcified = add(
            "Calcified with shadow (type &5)", self._toggle_calcified, (), self._has_plaque
        )
        self._calcified.setCheckable(True)
        add("Compare with an earlier stud&y…", assistant.compare, "Y", self._has_plaque)
        scale = self._page.menu.addMenu("&Scale")
        scale.addAction(self._action_of(self.toolbox.ruler))
        add("&Type the scale…", partial(dialogs.ask_scale, self._page, sketch, rescale), menu=scale)
        accept = partial(dialogs.confirm_scale, self._page, sketch, rescale)
        self.accept_scale = add(
            "&Accept the file's scale…", accept, (), lambda: is_doubtful(self.sketch.image), scale
        )
        reset = partial(dialogs.reset_scale, sketch, rescale)
        add("&Go back to the file's scale", reset, (), self._is_rescaled, scale)
        self._page.menu.addSeparator()
        add("&Next mark", self._next_mark, "M", lambda: sketch.state.marks)
        add("Rena&me", self._rename, "F2", lambda: sketch.saved)
        add("&Delete", self.canvas.editor.delete, "Del", lambda: sketch.saved)
        self._page.menu.addSeparator()
        add("&Import outlines…", self._import)
        export = self._page.menu.addMenu("&Export outlines")
        for kind in dialogs.EXPORTS:
            save = partial(dialogs.export_outlines, self._page, sketch, kind)
            add(f"&{kind}…", save, (), lambda: sketch.state.plaques, export)

    def _add_views(self, cine: Cine, tabs: QTabWidget) -> None:
        canvas, add = self.canvas, self._command
        self._page.menu.addSeparator()
        self.bar.addSeparator()
        maps = QActionGroup(
            self._page, exclusionPolicy=QActionGroup.ExclusionPolicy.ExclusiveOptional
        )
        for text, short, key, colours in (
            ("Tiss&ue map", "Tissue map", "T", pictures.tissue_map),
            ("&Black and white areas", "JBA", "J", pictures.areas_map),
        ):
            action = add(text, partial(self._toggle_map, colours), key, self._is_normalised)
            action.setCheckable(True)
            action.setIconText(short)
            action.setToolTip(f"{text.replace('&', '')} ({key})")
            self.bar.addAction(maps.addAction(action))
        add("&Hide the marks", self._toggle_marks, "H").setCheckable(True)
        add(
            "Measures or meth&od",
            lambda: tabs.setCurrentIndex(1 - tabs.currentIndex()),
            "W",
        )
        view = self._page.menu.addMenu("&Zoom and contrast")
        add("Zoom &in", partial(canvas.zoom_by, 1.4), ["+", "="], menu=view)
        add("Zoom &out", partial(canvas.zoom_by, 1 / 1.4), "-", menu=view)
        add("Zoom to the &mark", self._zoom_to_mark, "Z", lambda: self.sketch.saved, view)
        self.bar.addAction(add("&Fit", canvas.fit, "0", menu=view))
        add("&Brighter", partial(self._window_by, -12, -24), "]", menu=view)
        add("&Darker", partial(self._window_by, 12, 24), "[", menu=view)
        add("&Reset contrast", canvas.set_window, "\\", menu=view)
        if self.sketch.image.frame_count > 1:
            add("&Play or pause", cine.toggle, "K")
            add("Next &frame", partial(cine.step, 1), [".", "PgDown"])
            add("Pre&vious frame", partial(cine.step, -1), [",", "PgUp"])

    def _command(
        self,
        text: str,
        slot: Callable[[], object],
        shortcut: str | list[str] | tuple[()] = (),
        possible: Callable[[], object] = lambda: True,
        menu: QMenu | None = None,
    ) -> QAction:
        action = self._page.add_action(text, slot, shortcut, menu=menu)
        self.named[text.replace("&", "").removesuffix("…")] = action
        self._conditions.append((action, possible))
        return action

    def _has_plaque(self) -> bool:
        plaque = self.sketch.plaque
        return plaque is not None and plaque.frame == self.sketch.frame and not plaque.proposed

    def _is_asking(self) -> bool:
        return bool(self.sketch.proposal or (self.sketch.saved and self.sketch.saved.proposed))

    def _is_normalised(self) -> bool:
        return self.sketch.plaque is not None and self.sketch.plaque.measures.gsm is not None

    def _is_rescaled(self) -> bool:
        calibration = self.sketch.state.calibration
        return bool(calibration.mm_per_px or calibration.confirmed)

    def _import(self) -> None:
        self.canvas.use(self.canvas.editor)
        dialogs.import_outlines(self._page, self.sketch)

    def _toggle_calcified(self) -> None:
        if plaque := self.sketch.plaque:
            roi = replace(plaque.roi, calcified=not plaque.roi.calcified)
            verb = "Mark" if roi.calcified else "Unmark"
            self.sketch.change(replace(plaque, roi=roi), f"{verb} {plaque.name} as type 5")

    def _next_mark(self) -> None:
        names, selected = [mark.name for mark in self.sketch.state.marks], self.sketch.selected
        self._cine.select(names[(names.index(selected) + 1) % len(names) if selected else 0])

    def _rename(self) -> None:
        self._name.setFocus()
        self._name.selectAll()

    def _toggle_map(self, colours: Map) -> None:
        self.canvas.overlay.map = None if self.canvas.overlay.map is colours else colours
        self.canvas.update()

    def _toggle_marks(self) -> None:
        self.canvas.overlay.visible = not self.canvas.overlay.visible
        self.canvas.update()

    def _zoom_to_mark(self) -> None:
        if mark := self.sketch.saved:
            points = np.asarray(parts_of(mark)[0].points)
            margin = 0.2 * np.ptp(points, axis=0).max() + 5
            self.canvas.zoom_to(points.min(axis=0) - margin, points.max(axis=0) + margin)

    def _window_by(self, level: float, width: float) -> None:
        self.canvas.set_window(*np.add(self.canvas.level_and_width, (level, width)))


def _icon(path: str) -> QIcon:
    pixmap = QPixmap()
    pixmap.loadFromData(
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 20 20" width="72" height="72">'
        f'<path d="{path}" fill="none" stroke="{theme.colours().text}" stroke-width="1.4" '
        'stroke-linecap="round" stroke-linejoin="round"/></svg>'.encode()
    )
    return QIcon(pixmap)
