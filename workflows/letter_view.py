"""A letter as the window shows it: the PDF, its words, its checks, and the same in the handler's language."""

import datetime
from dataclasses import dataclass, replace

from casework.case import Case
from casework.events import LetterIssued
from letters.brief import Choices, FreeSection
from letters.contest_text import saved_paragraph
from letters.markup import as_text
from letters.wording import Wording
from locales.interface import current, known, tr
from locales.language import available, language
from workflows import issuing
from workflows.corrections import compare_terms
from workflows.desk import Desk
from workflows.evidence import evidence
from workflows.holds import describe
from workflows.printer import Printer


@dataclass(frozen=True)
class LetterView:
    pdf: bytes | None
    file_name: str
    text: str
    checks: list[tuple[str, list[str]]]
    """Lists, each with its heading."""
    holds: str = ""
    translation: str = ""
    paragraphs: tuple[FreeSection, ...] = ()
    preview: issuing.Preview | None = None
    """None for a letter that has been issued."""


def languages() -> list[tuple[str, str]]:
    return [(str(language(code).locale.get_display_name(current().locale)), code) for code in available("letters")]


def new_letter(
    desk: Desk, printer: Printer, case: Case, choices: Choices, terms: tuple[datetime.date, datetime.date] | None
) -> LetterView:
    other_terms = compare_terms(desk, case, *terms) if terms else None
    preview = issuing.preview(desk, printer, case, choices, other_terms)
    draft, letter = preview.draft, preview.draft.letter
    required = [f"{'✓' if part.met else '✗'} {known(part.title)} ({part.cite})" for part in letter.checklist]
    checks = [(tr("What the regime requires"), required)] if required else []
    checks += (
        (tr("Evidence for “{statement}”", statement=statement), grounds) for statement, grounds in evidence(draft)
    )
    translation = ""
    if not current().reads(letter.language):
        own = replace(choices, locale=str(current().locale))
        translation = as_text(desk.position(case).draft(own, other_terms).letter)
    words = Wording(draft.brief.spec, language(letter.language))
    saved = [name for name, paragraph in words.spec.paragraphs.items() if words.optional(paragraph.text)]
    return LetterView(
        pdf=preview.pdf,
        file_name=issuing.file_name(draft),
        text=as_text(letter),
        checks=checks,
        holds="\n".join(map(str, describe(draft.holds))),
        translation=translation,
        paragraphs=tuple(saved_paragraph(name, words) for name in saved),
        preview=preview,
    )


def issued_letter(desk: Desk, letter: LetterIssued) -> LetterView:
    (name, digest), *enclosures = letter.files.items()
    with desk.store.reading() as reader:
        pdf = reader.file(digest)
    checks = [tr("Issued on {date}, and unchanged since.", date=current().date(letter.date)), f"SHA-256 {digest}"]
    checks += (tr("Enclose: {name}", name=name) for name, _ in enclosures)
    return LetterView(pdf, name, letter.text, [(letter.title, checks)])
