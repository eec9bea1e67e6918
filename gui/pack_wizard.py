"""Drafting a pack in two steps: look at a model and its data, then ask what cannot be guessed."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QLineEdit, QPlainTextEdit

from engine.errors import InputError
from gui.dialogs import FormDialog, PathBox, tell
from gui.growing_dialog import GrowingDialog
from gui.session import Session
from gui.widgets import STRETCH, Choice, Panel, column, form, named, row, scrolled, text_box
from locales.interface import tr
from workflows.corrections import typed_money
from workflows.drafting.outcome import draft_and_check, regimes
from workflows.drafting.survey import Survey, survey
from workflows.drafting.writing import Answers, findings, kind_of

if TYPE_CHECKING:
    from gui.main_window import MainWindow

Surveyed = tuple[Survey, list[tuple[str, str]]]


def add_model(window: "MainWindow", session: Session) -> None:
    model, data = PathBox(tr("Model file"), "file"), PathBox(tr("Past applicants or policies"), "file")
    sectors = [(tr("As the model suggests"), None), (tr("Credit"), "credit"), (tr("Insurance"), "insurance")]
    sector, inputs = Choice(tr("Sector"), sectors), _line(tr("Inputs in order"))
    inputs.setPlaceholderText(tr("Only for a model that was trained without column names"))
    introduction = tr("Choose a LightGBM, XGBoost or skops file or a scorecard, and a table with the model's inputs.")
    dialog = FormDialog(window, tr("Add a model"), introduction, form(model, data, sector, inputs), tr("Next"))

    def prepare() -> Callable[[], Surveyed]:
        names = [name.strip() for name in inputs.text().split(",") if name.strip()]
        look = partial(survey, model.path, data.path, sector.value, names or None)
        return lambda: (look(), regimes())

    def surveyed(found: Surveyed) -> None:
        questions = QuestionsDialog(window, *found)
        questions.ask(session.tasks, questions.prepare, drafted)

    def drafted(result: tuple[Path, list[str]]) -> None:
        window.settings.setValue("pack", str(result[0]))
        tell(window, tr("The pack is drafted"), "\n".join(result[1]))

    dialog.ask(session.tasks, prepare, surveyed)


class QuestionsDialog(GrowingDialog):
    def __init__(self, window: "MainWindow", found: Survey, laws: list[tuple[str, str]]) -> None:
        introduction = tr("These cannot be guessed. What you leave open is marked in pack.toml, to fill in later.")
        super().__init__(window, tr("Add a model"), introduction, tr("Write the pack"))
        self._found, later = found, (tr("Answer later"), None)
        yes_or_no = [later, (tr("Yes"), True), (tr("No"), False)]
        self._folder = PathBox(tr("Folder for the pack"), "folder")
        self._kind = Choice(tr("The model gives"), [(tr("A decision"), "decision"), (tr("A premium"), "premium")])
        sides = [later, (tr("Below the cut-off"), "below"), (tr("At or above the cut-off"), "above")]
        self._approve, self._cutoff = Choice(tr("Approved outputs"), sides), _line(tr("Cut-off"))
        self._final = Choice(tr("The model and its rules alone decide"), yes_or_no)
        self._rounds = Choice(tr("Rounds in production"), [(tr("Up to the best"), "best"), (tr("All"), "all")])
        self._report, self._regime = Choice(tr("A credit bureau's data is used"), yes_or_no), Choice(tr("Law"), laws)
        self._regime.choose(Answers.regime)
        self._sender, self._address = _line(tr("Sender")), text_box(tr("Sender's address"))
        self._phone, self._email = _line(tr("Phone")), _line(tr("Email"))
        self._regulator, self._regulator_address = _line(tr("Authority or dispute body")), text_box(tr("Its address"))
        rounds = found.native.rounds
        self._stopped_early = bool(rounds and rounds[0] < rounds[1])
        questions = form(
            *(self._folder, self._kind, self._approve, self._cutoff, self._final),
            *([self._rounds] if self._stopped_early else []),
            *(self._report, self._regime, self._sender, self._address, self._phone, self._email),
            *(self._regulator, self._regulator_address),
        )
        seen = Panel(tr("What the data shows"), tr("Look these over in pack.toml."))
        halves = row(scrolled(column(questions, STRETCH), tr("Questions")), scrolled(column(seen), tr("Findings")))
        seen.list_lines(list(findings(found)), bullets=True)
        halves.setStretch(0, 3)
        halves.setStretch(1, 2)
        self.fields.addLayout(halves, 1)
        self.resize(window.size() * 0.85)
        self.order_controls()
        self._kind.currentIndexChanged.connect(lambda: self._enable())
        self._kind.choose(kind_of(found, Answers()))

    def prepare(self) -> Callable[[], tuple[Path, list[str]]]:
        found, folder, cutoff = self._found, self._folder.path, self._cutoff.text().strip()
        is_named = bool(self._folder.edit.text().strip())
        answers = Answers(
            kind=self._kind.value,
            approve=self._approve.value,
            sender=self._sender.text().strip(),
            address=_lines(self._address),
            phone=self._phone.text().strip(),
            email=self._email.text().strip(),
            regulator=self._regulator.text().strip(),
            regulator_address=_lines(self._regulator_address),
            credit_report=self._report.value,
            final=self._final.value,
            rounds=self._rounds.value if self._stopped_early else None,
            regime=self._regime.value,
        )

        def write() -> tuple[Path, list[str]]:
            if not is_named:
                raise InputError(tr("Choose a folder for the pack."))
            number = float(typed_money(cutoff)) if cutoff else None
            return folder, draft_and_check(found, replace(answers, cutoff=number), folder)

        return write

    def _enable(self) -> None:
        for control in (self._approve, self._cutoff, self._final):
            control.setEnabled(self._kind.value == "decision")


def _line(name: str) -> QLineEdit:
    return named(QLineEdit(), name)


def _lines(box: QPlainTextEdit) -> list[str]:
    return [line.strip() for line in box.toPlainText().splitlines() if line.strip()]
