"""One case: who it is, where it stands, and its four tabs."""

from PySide6.QtWidgets import QTabWidget, QWidget

from gui.contest_tab import ContestTab
from gui.letter_tab import LetterTab
from gui.session import Session
from gui.what_if_tab import WhatIfTab
from gui.why_tab import WhyTab
from gui.widgets import Label, button, column, named, row
from locales.interface import tr
from workflows.case_view import CaseView, case_view
from workflows.names import name_of


class CasePage(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.identifier: str | None = None
        self.view: CaseView | None = None
        self.name, self.about, self.alert = Label(scale=1.5, bold=True), Label(), Label(bold=True)
        self.why, self.what_if, self.contest = WhyTab(session), WhatIfTab(session), ContestTab(session)
        self.letter = LetterTab(session, self.why.chosen_terms)
        self._pages = {
            tr("Why"): self.why,
            tr("What if"): self.what_if,
            tr("Letter"): self.letter,
            tr("Contest"): self.contest,
        }
        self.tabs = named(QTabWidget(), tr("Parts of the case"))
        for title, page in self._pages.items():
            self.tabs.addTab(page, title)
        self.next_step = button(tr("Next letter"), self._go_to_next_letter)
        head = row(column(self.name, self.about, self.alert), self.next_step)
        head.setStretch(0, 1)
        layout = column(head, self.tabs)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        policy = self.tabs.sizePolicy()
        policy.setRetainSizeWhenHidden(True)
        self.tabs.setSizePolicy(policy)
        session.changed.connect(self._load)
        self.open_case(None)

    def open_case(self, identifier: str | None) -> None:
        """Everything of the last case goes at once, and nothing that was asked for it is shown later."""
        self._session.tasks.drop("case/")
        self.identifier, self.view = identifier, None
        for page in self._pages.values():
            page.leave()
        self.tabs.hide()
        self.next_step.hide()
        self.name.say(identifier or tr("Choose a case"))
        self.about.say(
            tr("Loading…") if identifier else tr("Search for a customer, or pick one from the list."), "quiet"
        )
        self.alert.say("")
        self._load()

    def save_drafts(self) -> None:
        for page in self._pages.values():
            page.save_drafts()

    def _load(self) -> None:
        if identifier := self.identifier:
            session = self._session
            session.tasks.run(
                "record", lambda: case_view(session.desk, identifier), self._show, self._failed, "case/view"
            )

    def _failed(self, problem: str) -> None:
        self.open_case(None)
        self.alert.say(problem, "alert")

    def _show(self, view: CaseView) -> None:
        self.view, case = view, view.case
        self.name.say(case.decision.name or case.id)
        owner = tr("Owner: {owner}", owner=case.owner) if case.owner else ""
        hold = tr("Legal hold") if case.is_on_legal_hold else ""
        self.about.say(
            "  ·  ".join(filter(None, (case.id, view.spec.name, name_of(view.summary.state), owner, hold))), "quiet"
        )
        late = next((sentence for sentence, is_late in view.deadlines if is_late), "")
        needs = case.contest.particulars.adjustments if case.contest else ""
        self.alert.say(late or (needs and f"{tr('Adjustments needed')}: {needs}"), "alert" if late else "warning")
        self.next_step.setVisible(view.next_letter is not None)
        if view.next_letter:
            self.next_step.setText(tr("Next: {letter}", letter=name_of(view.next_letter.kind or "")))
        for page in self._pages.values():
            page.present(view)
        self.tabs.show()

    def _go_to_next_letter(self) -> None:
        self.tabs.setCurrentWidget(self.letter)
        if self.view and self.view.next_letter:
            self.letter.which.choose(self.view.next_letter.kind)
