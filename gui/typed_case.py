"""Typing one case in, for a team that has no file of it."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QLineEdit, QPlainTextEdit

from engine.errors import InputError
from gui.growing_dialog import GrowingDialog
from gui.pack_box import PackBox, after_typing
from gui.session import Session
from gui.widgets import STRETCH, Choice, Panel, boxed, column, empty, form, named, row, scrolled, text_box
from locales.interface import tr
from workflows.importing import import_rows
from workflows.intake import Detail, details, typed_case

if TYPE_CHECKING:
    from engine.pack import Pack
    from gui.main_window import MainWindow

TASK = "typed case"
Editor = QLineEdit | QPlainTextEdit | Choice


def type_in_case(window: "MainWindow", session: Session) -> None:
    def added(identifier: str) -> None:
        session.finished(tr("Case {id} was added.", id=identifier))

    dialog = TypedCaseDialog(window, session)
    dialog.ask(session.tasks, dialog.prepare, added)


class TypedCaseDialog(GrowingDialog):
    def __init__(self, window: "MainWindow", session: Session) -> None:
        introduction = tr("Give the details as they were when the decision was made. Leave empty what was not known.")
        super().__init__(window, tr("Type in a case"), introduction, tr("Add the case"))
        self._session = session
        self._pack: Pack | None = None
        self._shared: dict[str, Editor] = {}
        self._terms: list[dict[str, Editor]] = []
        self._folder, self._body = PackBox(session, window.settings), column()
        self.fields.addLayout(form(self._folder))
        self.fields.addWidget(scrolled(column(self._body, STRETCH), tr("Details")), 1)
        self.resize(window.width() * 2 // 3, window.height() * 5 // 6)
        self._folder.edit.textChanged.connect(lambda: self._forget())
        self.finished.connect(lambda: self._forget())
        after_typing(self._folder, self._load)
        self.order_controls()
        self._load()

    def prepare(self) -> Callable[[], str]:
        assert self._pack
        pack, shared = self._pack, _texts(self._shared)
        # An earlier term with no premium is none: the price is then explained as a first one.
        *earlier, latest = map(_texts, self._terms)
        terms = [shared | term for term in (*(term for term in earlier if term["premium"].strip()), latest)]

        def add() -> str:
            (result,) = import_rows(self._session.desk, pack, [typed_case(pack, terms)])
            if result.status not in ("added", "extended"):
                raise InputError(tr("There is a case {id} already. Give another reference.", id=result.id))
            return result.id

        return add

    def _forget(self) -> None:
        self._session.tasks.drop(TASK)
        self.go.setEnabled(False)

    def _load(self) -> None:
        self._forget()
        self._folder.load(
            TASK, lambda pack: (pack, details(pack)), self._build, lambda text: self.problem.say(text, "alert")
        )

    def _build(self, loaded: tuple["Pack", list[Detail]]) -> None:
        self._pack, wanted = loaded
        empty(self._body)
        first_of_term = [detail.name for detail in wanted].index("date")
        self._shared = _editors(wanted[:first_of_term])
        self._body.addWidget(boxed(form(*self._shared.values())))
        titles = [tr("The term before"), tr("The term to explain")] if self._pack.spec.kind == "premium" else [""]
        self._terms = [_editors(wanted[first_of_term:]) for _ in titles]
        self._body.addLayout(
            row(*(Panel(title, "", form(*term.values())) for title, term in zip(titles, self._terms, strict=True)))
        )
        self.order_controls()
        self.problem.say("")
        self.go.setEnabled(True)


def _editors(wanted: Sequence[Detail]) -> dict[str, Editor]:
    def editor(detail: Detail) -> Editor:
        if detail.choices:
            return Choice(detail.label, detail.choices)
        if detail.name in ("address", "recorded_reasons", "credit_score_factors"):
            return text_box(detail.label)
        return named(QLineEdit(placeholderText="2027-01-31" if detail.name.endswith("date") else ""), detail.label)

    return {detail.name: editor(detail) for detail in wanted}


def _texts(editors: dict[str, Editor]) -> dict[str, str]:
    def text(editor: Editor) -> str:
        if isinstance(editor, Choice):
            return str(editor.value)
        return editor.text() if isinstance(editor, QLineEdit) else editor.toPlainText()

    return {name: text(editor) for name, editor in editors.items()}
