"""Previewing and issuing a case's letters. What is kept is exactly what was previewed."""

import datetime
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path, PurePosixPath

from casework.case import Case
from casework.events import LetterIssued
from casework.store import Writer
from engine.errors import ContestableError, InputError
from engine.results import Finding, Hold
from letters.brief import Choices
from letters.markup import as_text, print_job
from letters.print_job import UnprintableError
from locales.interface import tr
from workflows.desk import Desk
from workflows.exports import safe_name, safe_stem, save, writing_to
from workflows.holds import in_words
from workflows.printer import Printer
from workflows.review import Draft


class HeldError(ContestableError):
    """The letter may not go out as it stands."""


@dataclass(frozen=True)
class Preview:
    seen: int
    """The version of the case that it was written from."""
    draft: Draft
    pdf: bytes | None
    """A held letter's is marked as a draft. None if it cannot be printed at all."""


def preview(desk: Desk, printer: Printer, case: Case, choices: Choices, other_terms: Finding | None = None) -> Preview:
    draft = desk.position(case).draft(choices, other_terms)
    job = print_job(draft.letter, draft.brief.files, tr("Held: do not send") if draft.holds else None)
    try:
        return Preview(case.version, draft, printer.submit(job).result())
    except UnprintableError as error:
        return Preview(case.version, replace(draft, holds=(*draft.holds, Hold("unprintable", (str(error),)))), None)


def issue(desk: Desk, previewed: Preview) -> Case:
    draft, pdf = previewed.draft, previewed.pdf
    if draft.holds or pdf is None:
        raise HeldError(in_words(draft.holds))
    if draft.letter.date != datetime.date.today():
        raise InputError(tr("The preview has an earlier day's date. Look at the letter again, then issue it."))
    return desk.change(draft.brief.decision.id, lambda case, writer: [issued_event(writer, draft, pdf)], previewed.seen)


def issue_notices(desk: Desk, printer: Printer, identifiers: Iterable[str]) -> Iterator[tuple[str, list[Preview], str]]:
    """Each case's outstanding notices: its id, what was issued, and the problem if that is not all."""
    for identifier in identifiers:
        issued: list[Preview] = []
        try:
            case = desk.case(identifier)
            while choices := desk.position(case).next_notice:
                previewed = preview(desk, printer, case, choices)
                case = issue(desk, previewed)
                issued.append(previewed)
        except ContestableError as error:
            yield identifier, issued, str(error)
        else:
            yield identifier, issued, ""


def issue_into(
    desk: Desk, printer: Printer, folder: Path, identifiers: Sequence[str], report: Callable[[int, int], None]
) -> tuple[int, list[str]]:
    """Issue the notices and save them for the post. Returns how many, and why the others were not issued."""
    with writing_to(folder):
        folder.mkdir(0o700, parents=True, exist_ok=True)
    count, problems = 0, []
    for done, (identifier, issued, problem) in enumerate(issue_notices(desk, printer, identifiers), 1):
        for previewed in issued:
            save(folder / file_name(previewed.draft), previewed.pdf or b"")
        count += len(issued)
        problems += [f"{identifier}: {problem}"] if problem else []
        report(done, len(identifiers))
    return count, problems


def file_name(draft: Draft) -> str:
    joint = f"~joint{draft.brief.choices.applicant}" if draft.brief.choices.applicant else ""
    # With a mark if it has a lower-case letter, since some file systems would take a17 and A17 for one name.
    stem = safe_stem(draft.brief.decision.id, distinct=draft.brief.decision.id != draft.brief.decision.id.upper())
    return f"{stem}{joint} {draft.letter.kind} {draft.letter.date}.pdf"


def issued_event(writer: Writer, draft: Draft, pdf: bytes) -> LetterIssued:
    letter = draft.letter
    enclosures = {safe_name(PurePosixPath(item.name).name): item.content for item in letter.enclosures}
    return LetterIssued(
        kind=draft.brief.kind,
        date=letter.date,
        applicant=draft.brief.choices.applicant,
        locale=letter.language,
        regime=letter.regime,
        title=letter.title,
        text=as_text(letter),
        files=writer.keep({file_name(draft): pdf, **enclosures}),
        written_by=f"contestable {version('contestable')}",
    )
