"""Change any fact and watch the decision follow; keep the change as a correction, or drop it."""

from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QObject
from PySide6.QtWidgets import QGridLayout, QLineEdit

from engine.schema import Value
from gui import case_dialogs
from gui.case_tab import CaseTab
from gui.charts import CurveChart
from gui.session import Session
from gui.why_tab import StoryPanel
from gui.widgets import STRETCH, Choice, Label, Panel, button, column, empty, form, named, row, scrolled, text_box
from locales.interface import tr
from workflows import corrections
from workflows.case_view import CurveView, FactField, explore, fact_fields
from workflows.story import Story

if TYPE_CHECKING:
    from workflows.desk import Desk


class WhatIfTab(CaseTab):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.editors: dict[str, QLineEdit | Choice] = {}
        self._fields: list[FactField] = []
        self._along = ""
        self._grid = QGridLayout()
        self.problem, self._before = Label(), Label()
        self.story, self.curve = StoryPanel(tr("With these facts")), CurveChart()
        self._chart = Panel(tr("Along one detail"), "", self.curve)
        self.evidence = text_box(tr("Evidence"), 2)
        self.keep_draft("evidence", self.evidence)
        self.keep = button(tr("Keep as a correction"), self._correct)
        self.reset = button(tr("Drop the changes"), lambda: self._build(self._fields))
        self._affected = button(tr("Find affected cases…"), self._find_affected)
        meaning = tr("Nothing is recorded until you keep it. A correction does not change the decision: a person does.")
        keeping = Panel(
            tr("Correct the record"),
            meaning,
            form(self.evidence),
            row(self.keep, self.reset, STRETCH),
            row(self._affected, STRETCH),
        )
        results = column(self._before, self.problem, self.story, self._chart, keeping, STRETCH)
        layout = row(scrolled(column(self._grid, STRETCH), tr("Facts")), scrolled(results, tr("Result")))
        layout.setStretch(0, 4)
        layout.setStretch(1, 5)
        self.setLayout(layout)

    def fill(self, is_new: bool) -> None:
        self._before.say(tr("As decided: {outcome}", outcome=self.view.story.headline), "quiet")
        self._affected.setVisible(bool(self.view.case.corrections and self.view.case.finding))
        if is_new:
            self._build([])
            self.problem.say(tr("Loading the model…"), "quiet")
        self.read("facts", "model", partial(fact_fields, case=self.view.case), self._loaded, self._refused)

    def _loaded(self, fields: list[FactField]) -> None:
        if fields != self._fields:
            self._build(fields)
        if not fields:
            self.problem.say(tr("This case has no facts to change."), "quiet")

    def _build(self, fields: list[FactField]) -> None:
        empty(self._grid)
        self._fields, self.editors = fields, {}
        for at, field in enumerate(fields):
            editor: QLineEdit | Choice
            if field.categories:
                editor = Choice(field.label, field.categories)
                editor.choose(field.value)
                editor.currentIndexChanged.connect(lambda _, name=field.name: self._explore(name))
            else:
                editor = named(QLineEdit(corrections.as_typed(field.value)), field.label)
                editor.textChanged.connect(lambda _, name=field.name: self._explore(name))
            editor.installEventFilter(self)
            self.editors[field.name] = editor
            self._grid.addWidget(Label(field.label), 2 * at, 0, 1, 2)
            self._grid.addWidget(editor, 2 * at + 1, 0)
            self._grid.addWidget(Label(tr("imported: {value}", value=field.on_record), "quiet", 0.92), 2 * at + 1, 1)
            self._grid.setColumnStretch(at % 2, 1)
        chain = [*self.editors.values(), self.evidence]
        for earlier, later in pairwise(chain):
            self.setTabOrder(earlier, later)
        self._show((None, None))
        self.keep.setEnabled(False)
        if fields:
            self._explore(self._along if self._along in self.editors else self.view.lead_feature or fields[0].name)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.FocusIn:
            for name in (name for name, editor in self.editors.items() if editor is watched and name != self._along):
                self._explore(name)
        return False

    def _typed(self) -> dict[str, str]:
        """The facts that differ from the record."""
        texts = {
            n: corrections.as_typed(e.value) if isinstance(e, Choice) else e.text() for n, e in self.editors.items()
        }
        return {
            field.name: texts[field.name]
            for field in self._fields
            if texts[field.name] != corrections.as_typed(field.value)
        }

    def _explore(self, feature: str) -> None:
        case, spec, typed = self.view.case, self.view.spec, self._typed()
        self._along = feature
        self.keep.setEnabled(bool(typed))
        self.reset.setEnabled(bool(typed))

        def work(desk: "Desk") -> tuple[Story | None, CurveView | None]:
            facts: dict[str, Value] = corrections.current_facts(case) | corrections.typed_facts(spec, typed)
            return explore(desk, case, facts, feature)

        self.read("what-if", "model", work, self._show, self._refused)

    def _show(self, found: tuple[Story | None, CurveView | None]) -> None:
        story, curve = found
        self.problem.say("")
        self.story.tell(story)
        self.curve.show_curve(curve)
        self._chart.setVisible(curve is not None)
        if curve:
            self._chart.title.say(curve.title)
            self._chart.meaning.say(curve.description, "quiet")

    def _refused(self, problem: str) -> None:
        self._show((None, None))
        self.problem.say(problem, "alert")

    def _correct(self) -> None:
        case, spec, typed, evidence = self.view.case, self.view.spec, self._typed(), self.evidence.toPlainText()
        self.change(
            lambda desk: corrections.correct(desk, case, corrections.typed_facts(spec, typed), evidence),
            tr("The correction is on the record."),
            "evidence",
        )

    def _find_affected(self) -> None:
        faults = corrections.possible_faults(self.view.spec, self.view.case)
        case_dialogs.find_affected(self, self.session, self.view.case, faults)
