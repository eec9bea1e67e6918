"""A run of letters that goes through a workspace: written from what is on record, and kept there as issued."""

import datetime
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING

from casework.case import Case
from casework.events import Event, LetterIssued
from casework.store import BATCH, Writer
from engine.decisions import BadRow, Decision
from letters.brief import Choices
from letters.markup import as_text
from workflows.desk import Desk
from workflows.importing import import_rows
from workflows.issuing import issued_event
from workflows.position import Position
from workflows.review import Draft, Reviewed

if TYPE_CHECKING:
    from engine.pack import Pack


class RunOnRecord:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._seen: dict[str, Case] = {}

    def review(
        self, pack: "Pack", rows: Sequence[Decision | BadRow], choices: Choices, date: datetime.date
    ) -> Iterator[Reviewed | BadRow]:
        """Corrections, named adjustments and released holds count. A row that conflicts with the record fails."""
        results = import_rows(self._desk, pack, rows)
        while batch := list(islice(results, BATCH)):
            with self._desk.store.reading() as reader:
                cases = reader.cases([result.id for result in batch])
            for result in batch:
                yield (
                    BadRow(result.id, result.problem)
                    if result.problem
                    else self._reviewed(cases[result.id], choices, date)
                )

    def keep(self, row: Reviewed, pdfs: Sequence[bytes]) -> None:
        """A letter that a run which was cut short has kept already is not kept again."""
        case = self._seen.pop(row.decision.id)

        def decide(_: Case, writer: Writer) -> list[Event]:
            letters = zip(row.drafts, pdfs, strict=True)
            return [issued_event(writer, draft, pdf) for draft, pdf in letters if not _is_on_record(draft, case)]

        self._desk.change(case.id, decide, case.version)

    def _reviewed(self, case: Case, choices: Choices, date: datetime.date) -> Reviewed:
        position = Position(case, self._desk.files(case.imported.pack), date)
        if (choices.kind or position.notice) not in position.kinds:
            return Reviewed(case.decision, case.finding, ())
        wanted = replace(choices, kind=choices.kind or ("corrected" if position.owes_correction else None))
        drafts = tuple(position.draft(replace(wanted, applicant=at)) for at in range(len(case.decision.applicants)))
        is_owed = [bool(choices.kind) or at in position.unnotified for at in range(len(drafts))]
        if not all(owed or _is_on_record(draft, case) for owed, draft in zip(is_owed, drafts, strict=True)):
            return Reviewed(case.decision, case.finding, (), f"A notice was sent on {position.earlier_notice}.")
        reviewed = Reviewed(case.decision, case.finding, drafts)
        self._seen |= {} if reviewed.holds else {case.id: case}
        return reviewed


def _is_on_record(draft: Draft, case: Case) -> bool:
    return any(letter.text == as_text(draft.letter) for letter in case.all(LetterIssued))
