"""The register of contests, and the counts that returns and team leads ask for."""

import datetime
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import astuple, dataclass, fields
from decimal import Decimal
from pathlib import Path

from casework import clocks
from casework.case import Case, Contest
from engine.errors import InputError
from engine.results import Explanation, Walk
from engine.schema import PackSpec
from letters.premium_text import line_label
from locales.interface import tr
from workflows.desk import Desk
from workflows.exports import Datum, csv_bytes, save, xlsx_bytes
from workflows.position import Position
from workflows.story import handler_wording

EIGHT_WEEKS = 56


@dataclass(frozen=True)
class RegisterRow:
    id: str
    received: datetime.date
    due: datetime.date
    grounds: str
    outcome: str
    note: str
    status: str
    name: str
    product: str
    regime: str
    channel: str
    representative: str
    vulnerability: str
    vulnerability_missed: str
    adjustments: str
    owner: str
    acknowledged: datetime.date | None
    closed: datetime.date | None
    answered: datetime.date | None
    reopened: datetime.date | None
    days_taken: int | None
    on_time: str
    decision: str
    root_cause: str
    redress: Decimal | None
    currency: str
    lead_reason: str
    model_version: str
    referred: datetime.date | None
    referral_reference: str
    referral_outcome: str

    @property
    def customer_won(self) -> bool:
        """Returns count partly upheld as upheld."""
        return self.outcome in ("upheld", "partly-upheld")


def register_rows(desk: Desk) -> list[RegisterRow]:
    with desk.store.reading() as reader:
        cases = list(reader.every_case(contested=True))
    rows = [_row(desk.position(case), contest) for case in cases for contest in case.contests]
    return sorted(rows, key=lambda row: (row.received, row.id))


def lead_reason(case: Case) -> str:
    found = case.finding
    leads = found.leads if isinstance(found, Walk) else found.reasons if found else ()
    return leads[0].code if leads else ""


def _lead_label(case: Case, spec: PackSpec) -> str:
    found, words = case.finding, handler_wording(spec)
    if isinstance(found, Walk):
        return line_label(found.leads[0], words, for_handler=True) if found.leads else ""
    return words.reason(found.reasons[0].code) if found and found.reasons else ""


def _row(position: Position, contest: Contest) -> RegisterRow:
    case, spec, found, about = position.case, position.files.spec, position.case.finding, contest.particulars
    deadline, closing = clocks.answer_deadline(position.regime, spec, contest), contest.closing
    ended = deadline.met or (closing.date if closing else None)
    version = found.model_version if isinstance(found, Explanation) else found.later.model_version if found else ""
    return RegisterRow(
        id=case.id,
        received=contest.received,
        due=deadline.due,
        grounds=contest.grounds,
        outcome=closing.outcome if closing else "",
        note=closing.note if closing else "",
        status=contest.status,
        name=case.decision.name or "",
        product=spec.name,
        regime=case.decision.regime or spec.regime,
        channel=about.channel or "",
        representative=about.representative,
        vulnerability="; ".join(about.vulnerability),
        vulnerability_missed="yes" if about.vulnerability_missed else "",
        adjustments=about.adjustments,
        owner=case.owner,
        acknowledged=contest.acknowledged,
        closed=closing.date if closing else None,
        answered=deadline.met,
        reopened=contest.reopened,
        days_taken=max(0, (ended - contest.started).days) if ended else None,
        on_time="no" if (deadline.met or position.today) > deadline.due else "yes" if deadline.met else "",
        decision=(closing.result or "") if closing else "",
        root_cause=(closing.root_cause or "") if closing else "",
        redress=closing.redress if closing else None,
        currency=spec.currency,
        lead_reason=_lead_label(case, spec),
        model_version=version,
        referred=contest.referral.date if contest.referral else None,
        referral_reference=contest.referral.reference if contest.referral else "",
        referral_outcome=contest.referral_result.outcome if contest.referral_result else "",
    )


@dataclass(frozen=True)
class Period:
    since: datetime.date | None = None
    until: datetime.date | None = None

    def __contains__(self, day: datetime.date | None) -> bool:
        return day is not None and (self.since or day) <= day <= (self.until or day)

    def touches(self, row: RegisterRow) -> bool:
        """Received by its end, and not closed before its start."""
        return row.received <= (self.until or row.received) and not (
            self.since and row.closed and row.closed < self.since
        )


def counts(rows: Sequence[RegisterRow], period: Period) -> Iterator[tuple[Datum, ...]]:
    """A header, then a row for each product and measure."""
    yield "product", "measure", "value"
    for product in sorted({row.product for row in rows}):
        own = [row for row in rows if row.product == product]
        opened, closed = [row for row in own if row.received in period], [row for row in own if row.closed in period]
        days = [row.days_taken or 0 for row in closed]
        measures: dict[str, Datum] = {
            "opened": len(opened),
            **{
                f"opened, cause {cause}": n
                for cause, n in sorted(Counter(r.root_cause or "not set" for r in opened).items())
            },
            "opened, customer vulnerable": sum(bool(row.vulnerability) for row in opened),
            "opened, vulnerability missed": sum(bool(row.vulnerability_missed) for row in opened),
            "closed": len(closed),
            "closed within 3 calendar days": sum(taken <= 3 for taken in days),
            "closed after 3 days, within 8 weeks": sum(3 < taken <= EIGHT_WEEKS for taken in days),
            "closed after 8 weeks": sum(taken > EIGHT_WEEKS for taken in days),
            "upheld or partly upheld": sum(row.customer_won for row in closed),
            f"redress, {own[0].currency}": sum((row.redress or 0 for row in closed), Decimal(0)),
            "referred": sum(row.referred in period for row in own),
            "outstanding at the end": len(own) - len(closed),
        }
        yield from ((product, measure, value) for measure, value in measures.items())


def export(desk: Desk, path: Path, period: Period) -> tuple[int, list[Path]]:
    """A workbook has the counts on a second sheet; CSV has them in a second file. Returns the contests and files."""
    rows = list(filter(period.touches, register_rows(desk)))
    table: list[Sequence[Datum]] = [[column.name for column in fields(RegisterRow)], *map(astuple, rows)]
    if path.suffix.lower() == ".xlsx":
        save(path, xlsx_bytes({"Register": table, "Counts": list(counts(rows, period))}))
        return len(rows), [path]
    if path.suffix.lower() != ".csv":
        raise InputError(tr("{path}: end the name with .csv or .xlsx.", path=path))
    # Excel takes a CSV file for UTF-8 only if it starts with a byte order mark, which plain ASCII does not need.
    content, beside = csv_bytes(table), path.with_name(f"{path.stem}-counts.csv")
    save(path, content if content.isascii() else csv_bytes(table, "utf-8-sig"))
    save(beside, csv_bytes(counts(rows, period)))
    return len(rows), [path, beside]


@dataclass(frozen=True)
class Tally:
    group: str
    received: int
    decided: int
    """Closed and not withdrawn."""
    upheld: int
    overturned: int
    answered: int
    on_time: int
    overdue: int


def tallies(rows: Sequence[RegisterRow], group_of: Callable[[RegisterRow], str]) -> list[Tally]:
    groups: dict[str, list[RegisterRow]] = defaultdict(list)
    for row in rows:
        groups[group_of(row)].append(row)
    return [
        Tally(
            group,
            received=len(members),
            decided=sum(row.outcome not in ("", "withdrawn") for row in members),
            upheld=sum(row.customer_won for row in members),
            overturned=sum(row.decision == "overturned" for row in members),
            answered=sum(row.answered is not None for row in members),
            on_time=sum(row.on_time == "yes" for row in members),
            overdue=sum(row.on_time == "no" and row.answered is None for row in members),
        )
        for group, members in sorted(groups.items())
    ]
