"""The real PDF as a live preview, with its checks beside it. Only an issued letter can be saved or printed."""

from collections.abc import Callable
from datetime import date
from functools import partial
from html import escape

from PySide6.QtCore import Qt, QTimer
from PySide6.QtPrintSupport import QPrintDialog, QPrinter
from PySide6.QtWidgets import QSplitter, QTabWidget, QTextBrowser

from casework.events import LetterIssued
from gui.case_dialogs import options
from gui.case_tab import CaseTab
from gui.dialogs import choose_path
from gui.own_words import OwnWords
from gui.pdf_view import PdfView, print_pdf
from gui.session import Session
from gui.widgets import (
    STRETCH,
    Choice,
    DateBox,
    Label,
    boxed,
    button,
    check_box,
    column,
    form,
    named,
    row,
    scrolled,
    text_box,
)
from letters.brief import Choices
from locales.interface import current, tr
from workflows import issuing
from workflows.exports import save
from workflows.letter_view import LetterView, issued_letter, languages, new_letter
from workflows.names import name_of
from workflows.story import handler_wording


def _headed_list(heading: str, lines: list[str]) -> str:
    items = "".join(f'<p style="margin: 4px 0 0 8px">{escape(line)}</p>' for line in lines)
    return f'<p style="margin: 12px 0 0"><b>{escape(heading)}</b></p>{items}'


class LetterTab(CaseTab):
    def __init__(self, session: Session, chosen_terms: Callable[[], tuple[date, date] | None]) -> None:
        super().__init__(session)
        self._chosen_terms = chosen_terms
        self.letter: LetterView | None = None
        self._issued_count = 0
        self.which, self.applicant = Choice(tr("Letter")), Choice(tr("Applicant"))
        self.language = Choice(tr("Language"), [(tr("Customer's language"), None), *languages()])
        self.large_print = check_box(tr("Large print"))
        self.expected = DateBox(tr("We expect to answer by"))
        self._expected_row = boxed(form(self.expected))
        self.enclosure = Choice(tr("Also enclose"))
        self._enclosure_row = boxed(form(self.enclosure))
        self.status, self.pdf, self.words = Label(), PdfView(), OwnWords()
        self.checks = named(QTextBrowser(), tr("Checks"))
        self.text, self.translation = (text_box(name, None, True) for name in (tr("Text"), tr("In my language")))
        self.side = named(QTabWidget(), tr("About the letter"))
        self._writing = scrolled(column(self._expected_row, self._enclosure_row, self.words), tr("My words"))
        for page in (self.checks, self._writing, self.text, self.translation):
            self.side.addTab(page, page.accessibleName())
        self.issue = button(tr("Issue this letter"), self._issue)
        self.save, self.print = button(tr("Save PDF…"), self._save), button(tr("Print…"), self._print)

        halves = named(QSplitter(Qt.Orientation.Horizontal), tr("Letter"))
        for part in (self.pdf, self.side):
            halves.addWidget(part)
        halves.setSizes([600, 380])
        top = row(self.which, self.applicant, self.language, self.large_print)
        for at, share in enumerate((3, 2, 2)):
            top.setStretch(at, share)
        layout = column(top, self.status, halves, row(STRETCH, self.save, self.print, self.issue))
        layout.setStretch(2, 1)
        self.setLayout(layout)

        self._typing = QTimer(self, singleShot=True, interval=250)
        self._typing.timeout.connect(self.refresh)
        for signal in (
            self.which.currentIndexChanged,
            self.applicant.currentIndexChanged,
            self.language.currentIndexChanged,
        ):
            signal.connect(lambda: self.refresh())
        self.enclosure.currentIndexChanged.connect(lambda: self.refresh())
        self.large_print.toggled.connect(lambda: self.refresh())
        self.expected.dateChanged.connect(lambda: self.refresh())
        self.words.edited.connect(self._words_edited)

    def fill(self, is_new: bool) -> None:
        view, due = self.view, self.view.next_letter
        issued = view.case.all(LetterIssued)
        just_issued = not is_new and len(issued) > self._issued_count
        self._issued_count = len(issued)
        sent = [
            (
                tr("Issued {date}: {letter}", date=current().date(letter.date, "medium"), letter=name_of(letter.kind)),
                letter,
            )
            for letter in reversed(issued)
        ]
        chosen = issued[-1] if just_issued or (issued and not due) else due.kind if due else None
        self.which.offer([*options(view.kinds), *sent], chosen)
        people = view.case.decision.applicants
        self.applicant.offer(
            [(person.name or "–", at) for at, person in enumerate(people)], due.applicant if due else 0
        )
        self.applicant.setVisible(len(people) > 1)
        if is_new:
            self._display(None)
            self.words.restore(view.drafts.get("sections", ""))
            labels = handler_wording(view.spec).optional
            self.enclosure.offer(
                [("", ()), *((labels(e.label) or name, (name,)) for name, e in view.spec.enclosures.items())]
            )
            self._enclosure_row.setVisible(bool(view.spec.enclosures))
            self.language.choose(None)
            self.large_print.setChecked(False)
            self.side.setCurrentIndex(0)
        self.refresh()

    def leave(self) -> None:
        self._typing.stop()
        self._display(None)
        super().leave()

    def clear_draft(self, field: str) -> None:
        self.words.restore("")

    def refresh(self) -> None:
        chosen, case = self.which.value, self.view.case
        is_draft = isinstance(chosen, str)
        self._outdate()
        for control in (self.language, self.large_print, self.applicant, self._writing):
            control.setEnabled(is_draft)
        self._expected_row.setVisible(chosen == "delay")
        if chosen is None:
            self._display(None)
            self.status.say(tr("This case needs no letter."), "quiet")
        elif not is_draft:
            self.read("letter", "letter", partial(issued_letter, letter=chosen), self._display, self._failed)
        else:
            expected = self.expected.value if self.expected.value > date.today() else None
            large, sections = self.large_print.isChecked(), self.words.sections
            choices = Choices(
                chosen,
                self.language.value,
                None,
                large,
                self.applicant.value,
                sections,
                (),
                self.enclosure.value,
                expected,
            )
            terms = self._chosen_terms() if chosen == "explanation" else None
            self.read(
                "letter",
                "letter",
                lambda desk: new_letter(desk, self.session.printer, case, choices, terms),
                self._display,
                self._failed,
            )

    def _outdate(self) -> None:
        """What is on show no longer matches the choices, so it cannot be issued."""
        self.session.tasks.drop("case/letter")
        self.letter = None
        for control in (self.issue, self.save, self.print):
            control.setEnabled(False)

    def _words_edited(self) -> None:
        self._outdate()
        self.note_draft("sections", self.words.as_draft())
        self._typing.start()

    def _display(self, letter: LetterView | None) -> None:
        self._outdate()
        self.letter = letter
        shown = letter or LetterView(None, "", "", [])
        self.pdf.show_pdf(shown.pdf)
        self.checks.setHtml("".join(_headed_list(heading, lines) for heading, lines in shown.checks))
        self.text.setPlainText(shown.text)
        self.translation.setPlainText(shown.translation)
        self.side.setTabVisible(self.side.indexOf(self.translation), bool(shown.translation))
        self.words.offer(list(shown.paragraphs))
        if letter is None:
            self.status.say(tr("Preparing the letter…"), "quiet")
        elif letter.holds:
            self.status.say(tr("Held: {problem}", problem=letter.holds), "warning")
            if letter.preview and {hold.cause for hold in letter.preview.draft.holds} & {"needs-text", "needs-date"}:
                self.side.setCurrentWidget(self._writing)
        elif letter.preview:
            self.status.say(tr("Ready. What you see is exactly what will be kept as issued."), "good")
            self.issue.setEnabled(True)
        else:
            self.status.say(tr("Issued. Print it or save it for sending."), "good")
            self.save.setEnabled(True)
            self.print.setEnabled(True)

    def _failed(self, problem: str) -> None:
        self._display(None)
        self.status.say(problem, "alert")

    def _issue(self) -> None:
        if self.letter and (preview := self.letter.preview):
            self._outdate()
            self.change(lambda desk: issuing.issue(desk, preview), tr("The letter is issued."), "sections")

    def _save(self) -> None:
        if (letter := self.letter) and (pdf := letter.pdf):
            tasks, say = self.session.tasks, self.session.message.emit
            choose_path(
                self,
                tr("Save PDF"),
                "save",
                lambda path: tasks.run("record", partial(save, path, pdf), lambda _: say(tr("Saved."))),
                letter.file_name,
            )

    def _print(self) -> None:
        if self.letter and (pdf := self.letter.pdf):
            printer = QPrinter(QPrinter.PrinterMode.HighResolution)
            dialog = QPrintDialog(printer, self)
            dialog.accepted.connect(lambda: self.session.tasks.run("letter", partial(print_pdf, pdf, printer)))
            dialog.setModal(True)
            dialog.show()
