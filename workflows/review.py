"""From the rows of a decisions file to findings and composed letters. No workspace is involved."""

import datetime
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from engine.decisions import BadRow, Decision
from engine.errors import InputError, suggestion
from engine.holds import is_override, needs_letter
from engine.pack_files import PackFiles
from engine.results import Explanation, Finding, Hold
from engine.streaming import DecisionStream
from letters.brief import Brief, Choices
from letters.compose import compose
from letters.document import Letter
from letters.regime import load_regime, regime_codes
from letters.standard_reasons import STANDARD_REASONS
from locales.language import SOURCE, UntranslatedError, available, language
from workflows.holds import gather

if TYPE_CHECKING:
    from engine.pack import Pack

BATCH = 500
PROBLEMS_SHOWN = 10


@dataclass(frozen=True)
class Draft:
    brief: Brief
    letter: Letter
    holds: tuple[Hold, ...]

    @classmethod
    def of(cls, brief: Brief, resolved: Collection[str] = ()) -> "Draft":
        letter = compose(brief)
        return cls(brief, letter, gather(brief, letter, resolved))


@dataclass(frozen=True)
class Reviewed:
    decision: Decision
    finding: Finding | None
    drafts: tuple[Draft, ...]
    """One for each applicant, or none if no letter is needed."""
    note: str = ""

    @property
    def holds(self) -> tuple[Hold, ...]:
        if not self.drafts:
            # An approval that differs from the recorded score may hide a decline.
            return tuple(hold for hold in (self.finding.holds if self.finding else ()) if hold.cause == "score-differs")
        return tuple(dict.fromkeys(hold for draft in self.drafts for hold in draft.holds))


def open_files(path: Path) -> PackFiles:
    return checked_for_letters(PackFiles.open(path))


def checked_for_letters(files: PackFiles) -> PackFiles:
    problems = [
        f"`reasons.{code}.standard` is “{reason.standard}”. Use a code from the manual."
        + suggestion(reason.standard, STANDARD_REASONS)
        for code, reason in files.spec.reasons.items()
        if reason.standard and reason.standard not in STANDARD_REASONS
    ]
    if load_regime(files.spec.regime.lower(), files) is None:
        problems.append(f"`regime` is “{files.spec.regime}”. Use one of {', '.join(regime_codes(files))}.")
    if problems:
        raise InputError("\n".join(f"{files.manifest.place}: {problem}" for problem in problems))
    return files


def check_choices(files: PackFiles, choices: Choices) -> None:
    if choices.regime and load_regime(choices.regime.lower(), files) is None:
        raise InputError(f"There is no regime “{choices.regime}”. Use one of {', '.join(regime_codes(files))}.")
    try:
        language(choices.locale or SOURCE)
    except UntranslatedError:
        raise InputError(
            f"There are no letters in “{choices.locale}”. Use one of {', '.join(available('letters'))}."
        ) from None
    for table in ("enclosures", "paragraphs"):
        if unknown := set(getattr(choices, table)) - set(getattr(files.spec, table)):
            raise InputError(
                f"{files.manifest.place}: there is no [{table}.{min(unknown)}]. Add it, or check the name."
            )


def load_pack(files: PackFiles) -> "Pack":
    from engine.pack import Pack  # This brings numba and LightGBM, which reading a stored case does not need.

    return Pack(files)


def read_rows(pack: "Pack", path: Path) -> DecisionStream:
    """Bad rows are passed on among the good, unless there are no good ones."""
    rows = pack.stream_decisions(path)
    if isinstance(rows[0], BadRow) and all(isinstance(row, BadRow) for row in rows):
        problems = [row.problem for row in rows[:PROBLEMS_SHOWN] if isinstance(row, BadRow)]
        more = [f"{path}: and {len(rows) - PROBLEMS_SHOWN} more rows."] if len(rows) > PROBLEMS_SHOWN else []
        raise InputError("\n".join([*problems, *more]))
    return rows


def only(rows: DecisionStream, identifier: str) -> Decision:
    if identifier.strip() not in rows.ids:
        raise InputError(f"{rows.table.place}, column “id”: no row has “{identifier}”. Check the id.")
    row = rows[rows.ids.index(identifier.strip())]
    if isinstance(row, BadRow):
        raise InputError(row.problem)
    return row


def recorded_reasons(decision: Decision, finding: Finding | None) -> tuple[str, ...]:
    """The row's own reasons count where the model did not make the decision."""
    overridden = isinstance(finding, Explanation) and is_override(decision, finding)
    return decision.recorded_reasons if finding is None or overridden else ()


def review(
    pack: "Pack", rows: Sequence[Decision | BadRow], choices: Choices, date: datetime.date
) -> Iterator[Reviewed | BadRow]:
    """In the file's order, a batch at a time."""
    for first in range(0, len(rows), BATCH):
        batch = rows[first : first + BATCH]
        findings = iter(pack.explain([row for row in batch if isinstance(row, Decision)]))
        for row in batch:
            if isinstance(row, BadRow):
                yield row
                continue
            finding = next(findings)
            brief = Brief(pack.files, row, finding, date, choices, own_reasons=recorded_reasons(row, finding))
            applicants = range(len(row.applicants) if needs_letter(row, finding) else 0)
            drafts = (Draft.of(replace(brief, choices=replace(choices, applicant=at))) for at in applicants)
            yield Reviewed(row, finding, tuple(drafts))
