"""A carotid exam: its thumbnails above, one picture on the left and the worksheet on the right."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QScrollArea, QTabWidget

from sonocor.core.anatomy import Side, Site
from sonocor.doppler.duplex import edits, wording
from sonocor.doppler.duplex.change import changes
from sonocor.doppler.duplex.criteria import Criteria
from sonocor.doppler.duplex.diagram import diagram
from sonocor.doppler.duplex.edits import SheetEdit
from sonocor.doppler.duplex.exam import DuplexExam
from sonocor.doppler.duplex.key_pictures import key_pictures
from sonocor.doppler.duplex.pictures import Picture
from sonocor.doppler.duplex.readings import row_of
from sonocor.doppler.duplex.worksheet import Laboratory, Worksheet
from sonocor_desktop.duplex.diagram_view import DiagramView
from sonocor_desktop.duplex.exam_reader import ExamReader
from sonocor_desktop.duplex.findings_form import FindingsForm
from sonocor_desktop.duplex.grade_card import GradeCard
from sonocor_desktop.duplex.picture_pane import PicturePane
from sonocor_desktop.duplex.strip import Thumbnails
from sonocor_desktop.duplex.thresholds_dialog import ThresholdsDialog
from sonocor_desktop.duplex.velocity_table import KEYS, VelocityTable
from sonocor_desktop.widgets.panels import button, column, frame, label, row, set_role
from sonocor_desktop.workspace import Host, Workspace

_WORKSHEET_PX = 524


class DuplexWorkspace(Workspace[None, Worksheet]):
    def __init__(self, host: Host, source: None) -> None:
        super().__init__(host, "E&xam", source)
        self.exam = DuplexExam(Worksheet(), self.history)
        self._reader = ExamReader(self, self._show_exam)
        self._browsed = False
        self.strip = Thumbnails(host.jobs)
        self.strip.currentRowChanged.connect(self._browse)
        self.strip.opened.connect(self._open)
        self.cards = {side: GradeCard(side, self._apply) for side in Side}
        self.table = VelocityTable(self._apply)
        self.table.labelled.connect(self._label)
        self.table.followed.connect(self._go_to)
        self.form = FindingsForm(self._apply, self._grade_by)
        self.diagram = DiagramView()
        self.next_step = label(wrap=True)
        self._add_picture_actions()
        self._add_worksheet_actions()
        self.pane = PicturePane(host.jobs, self._opening, self._on_picture)

        self.tabs = QTabWidget()
        self._areas = [QScrollArea(widgetResizable=True) for _ in range(2)]
        for name, area in zip(("Velocities", "Findings"), self._areas, strict=True):
            self.tabs.addTab(area, name)
        self.tabs.addTab(self.diagram, "Diagram")
        self.antegrade = button("Mark vertebrals antegrade", self._antegrade.trigger, "link")
        self.antegrade.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # it goes once it is pressed
        self.tabs.setCornerWidget(self.antegrade)
        self.tabs.tabBar().setFocusPolicy(Qt.FocusPolicy.TabFocus)
        grades = column(*self.cards.values(), margin=8, spacing=8)
        worksheet = frame(column(grades, self.tabs, spacing=0))
        worksheet.setFixedWidth(_WORKSHEET_PX)
        picture = column(self.pane, self.next_step, spacing=1)
        picture.setStretch(0, 1)
        self._body = frame(column(self.strip, row(picture, worksheet, spacing=1), spacing=1), "")
        self._body.hide()
        self.setLayout(column(self._body))
        self.setFocusProxy(self.strip)

    def refresh(self) -> None:
        self._reader.refresh()

    def release(self) -> None:
        self._reader.stop()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Escape takes the keys from a field back to the pictures."""
        if event.key() == Qt.Key.Key_Escape:
            self.setFocus()
        else:
            super().keyPressEvent(event)

    def _show_exam(self, exam: DuplexExam) -> None:
        self.exam = exam
        for area, page in zip(self._areas, (self.table, self.form), strict=True):
            if page.parent() is None:  # Qt styles all its fields again for each new ancestor
                area.setWidget(frame(holder := column()))
                holder.addWidget(page)
        self.strip.show_exam(exam)
        self.strip.setVisible(bool(exam.pictures))
        if not self._browsed and (first := _next_unlabelled(exam, 0)):
            self._go_to(first)
            self._browsed = False
        self._show_picture()
        since = changes(exam)
        for side, card in self.cards.items():
            card.show_exam(exam, since.get(side))
        self.table.show_exam(exam)
        self.form.show_sheet(exam.stored, wording.rules(exam))
        self.diagram.show_diagram(*diagram(exam))
        self.antegrade.setVisible(not any(exam.stored.of(side).vertebral for side in Side))
        for each, action in self._criteria.items():
            action.setChecked(each is exam.stored.criteria)
        self._show_next_step()
        self._body.show()

    def _add_picture_actions(self) -> None:
        self.add_action("&Add pictures or recordings…", self.host.add_files)
        self.add_action("&Next picture", partial(self._step, 1), "PgDown")
        self.add_action("&Previous picture", partial(self._step, -1), "PgUp")
        self._opening = self.add_action("&Open the picture", self._open)
        labels = self.menu.addMenu("&Label the picture as")
        for site, key in KEYS.items():
            self.add_action(str(site), partial(self._label, site), key, menu=labels)
        self._leaving = self.add_action("Leave it o&ut", self._leave_out, "X", checkable=True)
        self._printing = self.add_action(
            "Print it in the &report", self._print, "K", checkable=True
        )
        self._using = (
            self.add_action("Use its &values for its site", partial(self._use, traced=False)),
            self.add_action("Use Sonocor's &trace for its site", partial(self._use, traced=True)),
        )
        self._on_picture = (self._leaving, self._printing, *self._using)

    def _add_worksheet_actions(self) -> None:
        self.menu.addSeparator()
        self._antegrade = self.add_action(
            "&Both vertebrals are antegrade", lambda: self.edit(edits.say_both_antegrade()), "V"
        )
        for side, key in zip(Side, ("Ctrl+1", "Ctrl+2"), strict=True):
            self.add_action(f"Type the {side.lower()} velocities", partial(self._type, side), key)
        grading = self.menu.addMenu("&Grade by")
        self._criteria = {
            each: self.add_action(
                each + "…" * (each is Criteria.OWN),
                partial(self._grade_by, each),
                menu=grading,
                checkable=True,
            )
            for each in Criteria
        }
        grading.addSeparator()
        self.adopting = self.add_action(
            "Use these criteria for &new exams", self._adopt, menu=grading
        )

    def _show_picture(self) -> None:
        picture = self.strip.chosen
        self.pane.show_picture(self.exam, picture)
        self.table.mark(picture.site if picture else None)
        for action in (self._opening, *self._on_picture):
            action.setEnabled(picture is not None)
        for action in self._using:
            action.setEnabled(bool(picture and picture.site and picture.measures_flow))
        self._leaving.setChecked(bool(picture and picture.label.left_out))
        self._printing.setChecked(picture in key_pictures(self.exam))

    def _show_next_step(self) -> None:
        questions = wording.questions(self.exam, 1)
        flagged = [str(site) for site, reading in self.exam.rows.items() if reading.warnings]
        remarks = [f"Flagged: {', '.join(flagged)}."] * bool(flagged) + wording.overlooked(
            self.exam
        )
        ready = " ".join(("Nothing is left to answer.", *remarks))
        notes = [note for report in self.exam.reports for note in report.state.notes]
        self.next_step.setText(" ".join((questions or ready, *notes)))
        set_role(self.next_step, "warning" if questions or remarks else "good")

    def _browse(self) -> None:
        """Once the user has chosen a picture, one that arrives no longer takes the view."""
        self._browsed = True
        self._show_picture()

    def _go_to(self, picture: Picture | None) -> None:
        if picture:
            self.strip.setCurrentRow(picture.number - 1)

    def _step(self, by: int) -> None:
        if 0 <= (row := self.strip.currentRow() + by) < self.strip.count():
            self.strip.setCurrentRow(row)

    def _move_on(self, done: Picture) -> None:
        if waiting := _next_unlabelled(self.exam, done.number):
            self._go_to(waiting)
        else:
            self._step(1)

    def _label(self, site: Site) -> None:
        if picture := self.strip.chosen:
            self._browsed = True
            self.edit(edits.label(picture, site))
            self.host.tell(f"Picture {picture.number} is labelled {site}.")
            self._move_on(picture)
        self._show_picture()

    def _leave_out(self) -> None:
        if picture := self.strip.chosen:
            self._browsed = True
            self.edit(edits.leave_out(picture, not picture.label.left_out))
            if not picture.label.left_out:
                self._move_on(picture)

    def _print(self) -> None:
        if picture := self.strip.chosen:
            self.edit(edits.set_key(picture, picture not in key_pictures(self.exam)))

    def _use(self, traced: bool) -> None:
        if (picture := self.strip.chosen) and picture.site:
            self.edit(edits.assign(row_of(picture.site), picture.study.id, traced))

    def _open(self) -> None:
        if picture := self.strip.chosen:
            Thumbnails.last_opened_id = picture.study.id
            self.host.show_study(picture.study.id)

    def _type(self, side: Side) -> None:
        self.tabs.setCurrentIndex(0)
        self.table.cells[next(site for site in KEYS if site.side is side)].fields[0].setFocus()

    def _apply(self, make: Callable[[], SheetEdit]) -> None:
        self.change(lambda editor: editor.apply(make()))

    def _grade_by(self, criteria: Criteria) -> None:
        if criteria is not Criteria.OWN:
            self.edit(edits.set_criteria(criteria))
            return
        settings, sheet = self.host.store.settings, self.exam.stored
        laboratory = settings.get(Laboratory)
        current = sheet.thresholds if sheet.criteria is criteria else laboratory.thresholds
        dialog, chosen = ThresholdsDialog(self, current), []
        if dialog.run(lambda: chosen.append(dialog.thresholds())):
            settings.put(replace(laboratory, thresholds=chosen[-1]))
            self.edit(edits.set_criteria(criteria, chosen[-1]))
        else:
            self.refresh()

    def _adopt(self) -> None:
        settings, sheet = self.host.store.settings, self.exam.stored
        own = sheet.criteria is Criteria.OWN
        thresholds = sheet.thresholds if own else settings.get(Laboratory).thresholds
        settings.put(Laboratory(sheet.criteria, thresholds))
        self.host.tell(f"New exams will be graded by: {sheet.criteria}.")


def _next_unlabelled(exam: DuplexExam, after: int) -> Picture | None:
    """The next spectrum that needs a label, going round to the first."""
    asked = [picture for picture in exam.pictures if picture.question]
    return min(asked, key=lambda picture: picture.number <= after, default=None)
