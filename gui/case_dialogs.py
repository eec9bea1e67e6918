"""The steps on one or more cases that need a few words first."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QLineEdit, QWidget

from casework import events as ev
from casework import queue
from casework.case import Case
from engine.results import Explanation, Walk
from gui.dialogs import FormDialog, PathBox, choose_path, tell
from gui.session import Session
from gui.widgets import Choice, DateBox, check_box, form, named, text_box
from letters.brief import KINDS, OUTCOMES
from locales.interface import current, tr, trn
from workflows import contests, corrections, issuing, upkeep
from workflows.case_file import export_case
from workflows.exports import csv_bytes, safe_stem, save
from workflows.names import name_of


def options(codes: Sequence[str], blank: bool = False) -> list[tuple[str, str | None]]:
    return [*([("", None)] if blank else []), *((name_of(code), code) for code in codes)]


def _ask(
    parent: QWidget,
    session: Session,
    title: str,
    introduction: str,
    controls: Sequence[QWidget],
    prepare: Callable[[], Callable[[], object]],
) -> None:
    dialog = FormDialog(parent, title, introduction, form(*controls), title)
    dialog.ask(session.tasks, prepare, lambda _: session.finished(tr("Recorded.")))


def _with_desk(session: Session, step: Callable[..., object], *arguments: object) -> Callable[[], object]:
    return lambda: step(session.desk, *arguments)


def record_reasons(parent: QWidget, session: Session, case: Case) -> None:
    reasons = text_box(tr("Reasons, one a line"), 5)
    introduction = tr("The letter will give these instead of the model's reasons. They go on the record as yours.")
    _ask(
        parent,
        session,
        tr("Record reasons"),
        introduction,
        [reasons],
        lambda: _with_desk(session, contests.record_reasons, case.id, reasons.toPlainText().splitlines()),
    )


def release(parent: QWidget, session: Session, cause: str, identifiers: Sequence[str] | None) -> None:
    """With no ids, every case that this cause holds."""
    note = text_box(tr("Why the letters may go out"))

    def work(text: str) -> None:
        held = queue.find(session.desk.database, queue.Query("held", hold=cause), limit=None)
        contests.resolve_holds(session.desk, identifiers or [case.id for case in held], cause, text)

    introduction = tr("Releasing a hold goes on the record under your name.")
    _ask(parent, session, tr("Release"), introduction, [note], lambda: partial(work, note.toPlainText()))


def name_adjustment(parent: QWidget, session: Session, case: Case) -> None:
    assert isinstance(case.finding, Walk)
    terms = [term for term in (case.finding.later, case.finding.earlier) if term]
    term = Choice(tr("Term from"), [(current().date(t.date), t) for t in sorted(terms, key=lambda t: -abs(t.gap))])
    label, amount = named(QLineEdit(), tr("Name in the letter")), named(QLineEdit(), tr("Amount"))

    def suggest() -> None:
        amount.setText(corrections.as_typed(float(term.value.gap)))

    def prepare() -> Callable[[], object]:
        day, name, typed = term.value.date, label.text(), amount.text()
        return lambda: contests.name_adjustment(session.desk, case, day, name, corrections.typed_money(typed))

    term.currentIndexChanged.connect(lambda: suggest())
    suggest()
    introduction = tr(
        "Say what part of the billed premium the tariff does not account for, such as a fee or a discount."
    )
    _ask(parent, session, tr("Name the adjustment"), introduction, [label, amount, term], prepare)


def assign(parent: QWidget, session: Session, identifiers: Sequence[str]) -> None:
    owner = named(QLineEdit(placeholderText=tr("Leave empty for yourself")), tr("Owner's login"))

    def work(name: str) -> None:
        contests.assign(session.desk, identifiers, name or session.desk.database.actor)

    introduction = trn("{count} case is selected.", "{count} cases are selected.", len(identifiers))
    _ask(parent, session, tr("Assign"), introduction, [owner], lambda: partial(work, owner.text().strip()))


def issue_notices(parent: QWidget, session: Session, identifiers: Sequence[str]) -> None:
    folder = PathBox(tr("Save the PDFs in"), "folder")

    def start() -> None:
        if not folder.edit.text().strip():
            dialog.problem.say(tr("Choose a folder."), "alert")
            return
        path = folder.path
        dialog.accept()
        run = partial(issuing.issue_into, folder=path, identifiers=identifiers)
        session.tasks.job(
            tr("Issuing notices"), lambda report: run(session.desk, session.printer, report=report), done, stopped
        )

    def done(result: tuple[int, list[str]]) -> None:
        session.finished(trn("{count} notice issued.", "{count} notices issued.", result[0]))
        if result[1]:
            tell(parent, tr("Not issued"), "\n".join(result[1]))

    def stopped(problem: str) -> None:
        session.tasks.problem.emit(problem)
        session.changed.emit()

    introduction = tr(
        "Each selected case that is owed a notice gets it, in the customer's language. Held ones are left."
    )
    dialog = FormDialog(parent, tr("Issue notices"), introduction, form(folder), tr("Issue notices"))
    dialog.go.clicked.connect(start)
    dialog.open()


def attach(parent: QWidget, session: Session, case: Case, path: str = "") -> None:
    file, description = PathBox(tr("File"), "file"), named(QLineEdit(), tr("Description"))
    kind = Choice(tr("It is"), [(tr("Evidence"), None), *options(KINDS)])
    sent = DateBox(tr("Sent on"))
    file.edit.setText(path)
    sent.setEnabled(False)
    kind.currentIndexChanged.connect(lambda: sent.setEnabled(kind.value is not None))
    _ask(
        parent,
        session,
        tr("Attach"),
        tr("A letter that went out some other way stops its clock."),
        [file, description, kind, sent],
        lambda: _with_desk(session, contests.attach, case.id, file.path, description.text(), kind.value, sent.value),
    )


def reopen(parent: QWidget, session: Session, case: Case) -> None:
    reason = text_box(tr("Reason"))
    _ask(
        parent,
        session,
        tr("Reopen"),
        tr("The earlier outcome stays on the record."),
        [reason],
        lambda: _with_desk(session, contests.reopen, case.id, reason.toPlainText()),
    )


def refer(parent: QWidget, session: Session, case: Case) -> None:
    date, reference = DateBox(tr("Date")), named(QLineEdit(), tr("Their reference"))
    _ask(
        parent,
        session,
        tr("Record referral"),
        tr("The customer has gone to the dispute body."),
        [date, reference],
        lambda: _with_desk(session, contests.refer, case.id, ev.ContestReferred(date.value, reference.text())),
    )


def record_ruling(parent: QWidget, session: Session, case: Case) -> None:
    date, outcome, note = DateBox(tr("Date")), Choice(tr("Outcome"), options(OUTCOMES)), text_box(tr("Note"))

    def prepare() -> Callable[[], object]:
        ruling = ev.ReferralDecided(date.value, outcome.value, note.toPlainText())
        return _with_desk(session, contests.record_referral_result, case.id, ruling)

    _ask(
        parent, session, tr("Record ruling"), tr("Upheld means that the customer won."), [date, outcome, note], prepare
    )


def legal_hold(parent: QWidget, session: Session, case: Case) -> None:
    reason, held = text_box(tr("Reason")), not case.is_on_legal_hold
    _ask(
        parent,
        session,
        tr("Place legal hold") if held else tr("Lift legal hold"),
        tr("A case on legal hold cannot be erased."),
        [reason],
        lambda: _with_desk(session, upkeep.set_legal_hold, case.id, held, reason.toPlainText()),
    )


def erase(parent: QWidget, session: Session, case: Case, done: Callable[[], object]) -> None:
    typed = named(QLineEdit(), tr("Type the reference to confirm"))
    early = check_box(tr("Even within the retention period"))
    introduction = tr(
        "This erases the data, letters and evidence of {id} for good. Backups keep what they hold.", id=case.id
    )
    dialog = FormDialog(parent, tr("Erase"), introduction, form(typed, early), tr("Erase"))
    dialog.go.setEnabled(False)
    typed.textChanged.connect(lambda text: dialog.go.setEnabled(text.strip() == case.id))
    dialog.ask(session.tasks, lambda: _with_desk(session, upkeep.erase, case.id, early.isChecked()), lambda _: done())


def export(parent: QWidget, session: Session, case: Case) -> None:
    file = PathBox(tr("Save as"), "save", f"{safe_stem(case.id)}.zip")
    person = Choice(tr("Applicant"), [(person.name or "–", at) for at, person in enumerate(case.decision.applicants)])
    opinion = check_box(tr("Get a second opinion"))
    opinion.setEnabled(isinstance(case.finding, Explanation))
    introduction = tr("Read the notes and evidence before you send it: they may name other people.")
    dialog = FormDialog(parent, tr("Export case file"), introduction, form(file, person, opinion), tr("Export"))
    dialog.ask(
        session.tasks,
        lambda: _with_desk(session, export_case, case, file.path, person.value, opinion.isChecked()),
        lambda _: session.message.emit(tr("Saved.")),
    )


def find_affected(
    parent: QWidget, session: Session, case: Case, faults: Sequence[tuple[str, corrections.Fault]]
) -> None:
    fault = Choice(tr("The fault"), faults)

    def start() -> None:
        chosen = fault.value
        dialog.accept()
        search = partial(corrections.affected, case=case, fault=chosen)
        session.tasks.job(
            tr("Deciding cases again"),
            lambda report: list(search(session.desk, on_progress=lambda n: report(n, 0))),
            show,
        )

    def show(found: list[corrections.Affected]) -> None:
        content = csv_bytes(corrections.affected_table(found), "utf-8-sig")
        summary = tr(
            "Other cases touched: {touched}. Of those, {changed} would change.",
            touched=len(found),
            changed=sum(row.changes for row in found),
        )
        listing = text_box(tr("Cases that would change"), 12, read_only=True)
        listing.setPlainText(
            "\n".join(
                f"{r.id} {r.name}: {name_of(r.outcome)} → {name_of(r.corrected_outcome)}" for r in found if r.changes
            )
        )
        result = FormDialog(parent, tr("Affected cases"), summary, form(listing), tr("Save the list…"))

        def keep(path: Path) -> None:
            session.tasks.run("record", partial(save, path, content))

        result.go.clicked.connect(lambda: choose_path(result, tr("Save as"), "save", keep, "affected.csv"))
        result.open()

    introduction = tr("Each case with the same fault is decided again by its own model version. Nothing is changed.")
    dialog = FormDialog(parent, tr("Affected cases"), introduction, form(fault), tr("Find"))
    dialog.go.clicked.connect(start)
    dialog.open()
