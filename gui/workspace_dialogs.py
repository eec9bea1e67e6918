"""The steps on a workspace as a whole."""

import datetime
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QLineEdit, QWidget

from gui.dialogs import FormDialog, choose_path, tell
from gui.session import Session
from gui.widgets import check_box, form, named
from locales.interface import tr, trn
from workflows import upkeep


def connect(parent: QWidget, open_workspace: Callable[[str], None]) -> None:
    address = named(QLineEdit(placeholderText="postgresql://user@host/database"), tr("Address"))
    introduction = tr("You sign in as your database login. A password in the address is not remembered.")
    dialog = FormDialog(parent, tr("Connect to a team database"), introduction, form(address), tr("Connect"))

    def start() -> None:
        if "://" not in address.text():
            dialog.problem.say(tr("Write it like postgresql://user@host/database."), "alert")
        else:
            open_workspace(address.text().strip())
            dialog.accept()

    dialog.go.clicked.connect(start)
    dialog.open()


def verify(parent: QWidget, session: Session) -> None:
    earlier = named(QLineEdit(), tr("An earlier head (optional)"))
    introduction = tr("This checks the chain of events, and every letter, attachment and pack.")
    dialog = FormDialog(parent, tr("Verify the record"), introduction, form(earlier), tr("Verify the record"))

    def check(typed: str, report: object) -> str:
        exported = upkeep.parse_head(typed, f"“{typed}”") if typed else None
        head, problems = upkeep.verify(session.desk.database, exported)
        if problems:
            return "\n".join([tr("The record is damaged. Keep this copy, and restore a backup."), *problems])
        intact = tr("The record is intact. Keep this head somewhere else, to show later that nothing was cut off:")
        return f"{intact}\n{head}"

    def start() -> None:
        work = partial(check, earlier.text().strip())
        dialog.accept()
        session.tasks.job(tr("Verifying the record"), work, partial(tell, parent, tr("Verify the record")))

    dialog.go.clicked.connect(start)
    dialog.open()


def back_up(parent: QWidget, session: Session) -> None:
    def start(folder: Path) -> None:
        target = folder / f"contestable-backup-{datetime.datetime.now():%Y-%m-%d-%H%M%S}"
        done = partial(session.message.emit, tr("Backed up to {path}.", path=target))
        session.tasks.job(tr("Backing up"), lambda _: upkeep.back_up(session.desk.database, target), lambda _: done())

    choose_path(parent, tr("Back up"), "folder", start)


def restore(parent: QWidget, session: Session) -> None:
    def start(folder: Path) -> None:
        session.tasks.job(
            tr("Restoring"),
            lambda _: upkeep.restore(folder, session.desk.database),
            lambda _: session.finished(tr("Restored.")),
        )

    choose_path(parent, tr("Restore a backup into this empty workspace"), "folder", start)


def erase_expired(parent: QWidget, session: Session) -> None:
    def confirm(identifiers: list[str]) -> None:
        found = trn(
            "{count} case is past its retention period.",
            "{count} cases are past their retention period.",
            len(identifiers),
        )
        sure = check_box(tr("Erase them for good"))
        dialog = FormDialog(parent, tr("Erase expired cases"), found, form(sure), tr("Erase"))
        dialog.go.setEnabled(False)
        sure.toggled.connect(dialog.go.setEnabled)
        dialog.ask(
            session.tasks, lambda: lambda: upkeep.erase_expired(session.desk), lambda _: session.finished(tr("Erased."))
        )

    session.tasks.job(tr("Looking for expired cases"), lambda _: upkeep.expired(session.desk), confirm)


def second_approval(parent: QWidget, session: Session) -> None:
    def ask(is_on: bool) -> None:
        box = check_box(tr("Another reviewer approves each outcome"), is_on)
        dialog = FormDialog(
            parent, tr("Second approval"), tr("This applies to everyone in the workspace."), form(box), tr("Save")
        )
        dialog.ask(
            session.tasks,
            lambda: partial(lambda on: upkeep.set_second_approval(session.desk, on), box.isChecked()),
            lambda _: session.finished(tr("Recorded.")),
        )

    session.tasks.run("record", lambda: upkeep.has_second_approval(session.desk), ask)
