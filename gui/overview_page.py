"""Volumes, timeliness and outcomes, for a team lead."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from gui.dialogs import choose_path
from gui.session import Session
from gui.widgets import STRETCH, Choice, Grid, Label, Panel, button, column, form, row
from locales.interface import current, tr
from workflows.names import name_of
from workflows.register import Period, RegisterRow, Tally, export, register_rows, tallies


def _share(part: int, whole: int) -> str:
    return current().percent(round(100 * part / whole)) if whole else "–"


def _figures(tally: Tally) -> list[str]:
    rates = [(tally.on_time, tally.answered), (tally.upheld, tally.decided), (tally.overturned, tally.decided)]
    return [*map(current().number, (tally.received, tally.decided, tally.overdue)), *(_share(*rate) for rate in rates)]


def export_register(parent: QWidget, session: Session) -> None:
    def write(path: Path) -> None:
        session.tasks.job(
            tr("Export register"),
            lambda _: export(session.desk, path, Period()),
            lambda _: session.message.emit(tr("Saved.")),
        )

    choose_path(parent, tr("Export register"), "save", write, "register.xlsx")


class OverviewPage(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._rows: list[RegisterRow] = []
        self._head = [
            tr("Received"),
            tr("Decided"),
            tr("Overdue"),
            tr("Answered on time"),
            tr("Upheld"),
            tr("Overturned"),
        ]
        groupings: dict[str, Callable[[RegisterRow], str]] = {
            tr("Main reason"): lambda contest: contest.lead_reason,
            tr("Root cause"): lambda contest: name_of(contest.root_cause),
            tr("Model version"): lambda contest: f"{contest.product}: {contest.model_version}",
            tr("Product"): lambda contest: contest.product,
            tr("Month received"): lambda contest: f"{contest.received:%Y-%m}",
            tr("Owner"): lambda contest: contest.owner,
        }
        self.grouping, self.table = Choice(tr("Group by"), groupings.items()), Grid(tr("Contests by group"))
        self.grouping.setMinimumContentsLength(20)
        self.totals = [Label("–", scale=1.8, bold=True) for _ in self._head]
        cards = (Panel(title, "", total) for title, total in zip(self._head, self.totals, strict=True))
        meaning = tr(
            "Upheld includes partly upheld. Rates leave out withdrawn and open contests, "
            "and say little for small groups."
        )
        controls = row(
            form(self.grouping), STRETCH, button(tr("Export register…"), lambda: export_register(self, session))
        )
        layout = column(
            Label(tr("Overview of contests"), scale=1.5, bold=True),
            row(*cards),
            controls,
            self.table,
            Label(meaning, "quiet"),
        )
        layout.setStretch(3, 1)
        self.setLayout(layout)
        self.grouping.currentIndexChanged.connect(lambda: self._show(self._rows))
        session.changed.connect(self._load)

    def showEvent(self, event: QShowEvent) -> None:
        self._load()

    def _load(self) -> None:
        if self.isVisible():
            self._session.tasks.run("model", lambda: register_rows(self._session.desk), self._show, key="overview")

    def _show(self, rows: list[RegisterRow]) -> None:
        self._rows = rows
        (total,) = tallies(rows, lambda contest: "") or [Tally("", 0, 0, 0, 0, 0, 0, 0)]
        for label, figure in zip(self.totals, _figures(total), strict=True):
            label.say(figure, "alert" if label is self.totals[2] and total.overdue else None)
        groups = tallies(rows, self.grouping.value)
        self.table.fill([self.grouping.currentText(), *self._head], [[t.group or "–", *_figures(t)] for t in groups])
