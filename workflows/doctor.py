"""Checks an installation by using every part of it on the demo."""

import datetime
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from casework.database import Database
from casework.queue import Query, find
from engine.decisions import Applicant, Decision
from engine.errors import ContestableError
from engine.results import Explanation
from engine.schema import LetterSpec
from letters.brief import Brief, Choices
from letters.compose import compose
from letters.markup import print_job
from letters.print_job import UnprintableError
from locales.language import available
from workflows import upkeep
from workflows.demo import build_demo
from workflows.desk import Desk
from workflows.holds import in_words
from workflows.printer import Printer
from workflows.review import open_files


def examine(also: dict[str, Callable[[], str]]) -> Iterator[tuple[bool, str]]:
    """Whether each check passed, and a line on it. `also` has the caller's own checks, by name."""

    with TemporaryDirectory(prefix="contestable-doctor") as scratch, Printer() as printer:
        checks: dict[str, Callable[[], str]] = {"Explaining and recording": partial(_explain, Path(scratch))}
        checks |= {f"Letter in {code}": partial(_print, Path(scratch), printer, code) for code in available("letters")}
        for name, check in (checks | also).items():
            try:
                yield True, f"{name}: {check()}"
            except Exception as error:
                yield False, f"{name}: {error if isinstance(error, ContestableError) else repr(error)}"


def _explain(folder: Path) -> str:

    with Desk(Database(str(build_demo(folder / "demo", lambda message: None)))) as desk:
        cases = (desk.case(row.id) for row in find(desk.database, Query()))
        case, found = next((c, c.finding) for c in cases if isinstance(c.finding, Explanation) and not c.finding.holds)
        desk.pack(case.imported.pack).explainer().anchor(found)
        if problems := upkeep.verify(desk.database)[1]:
            raise ContestableError(problems[0])
    return found.method


def _print(folder: Path, printer: Printer, locale: str) -> str:

    files = open_files(folder / "demo" / "loans")
    files = replace(files, spec=files.spec.model_copy(update={"letter": LetterSpec()}))
    decision = Decision("1", {}, (Applicant("Łukasz Nguyễn Παπάς Щукин", ("2 Specimen Road",)),))
    letter = compose(Brief(files, decision, None, datetime.date.today(), Choices(locale=locale), own_reasons=("debt",)))
    if letter.holds:
        raise ContestableError(in_words(letter.holds))
    try:
        return f"{len(printer.submit(print_job(letter, files)).result()):,} bytes"
    except UnprintableError as error:
        raise ContestableError(f"No font has {str(error)[:24]}… Install Noto Sans CJK.") from error
