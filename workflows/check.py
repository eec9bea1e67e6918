"""Checks a pack against its models, and forecasts the holds that it would bring."""

import datetime
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from engine.decisions import Applicant, BadRow, Decision, Term
from engine.money import rounded
from engine.results import Explanation
from letters.brief import Choices
from letters.markup import print_job
from workflows.holds import describe
from workflows.review import Reviewed, review

if TYPE_CHECKING:
    from engine.pack import Pack

SAMPLE_ROWS = 1000
SPECIMEN = Applicant("Sample Applicant", ("2 Specimen Road", "Anytown"))


@dataclass(frozen=True)
class Forecast:
    rows: list[Reviewed]
    bad_rows: list[BadRow]

    @property
    def needing_letters(self) -> list[Reviewed]:
        return [row for row in self.rows if row.drafts]

    def lines(self) -> Iterator[str]:
        needing = self.needing_letters
        held = sum(bool(row.holds) for row in needing)
        yield f"Of {len(self.rows):,} rows, {len(needing):,} need a letter, and {held:,} of those would be held."
        examples = {hold.cause: hold for row in reversed(self.rows) for hold in describe(row.holds)}
        causes = Counter(cause for row in self.rows for cause in {hold.cause for hold in row.holds})
        for cause, count in causes.most_common():
            yield f"  {count:,} {cause}: {examples[cause]}"
        if scored := [row for row in self.rows if row.decision.recorded_score is not None and row.finding]:
            differing = sum(any(hold.cause == "score-differs" for hold in row.holds) for row in scored)
            yield f"{len(scored) - differing:,} of {len(scored):,} recorded scores are reproduced."
        declines = [row.finding for row in needing if isinstance(row.finding, Explanation) and row.finding.remedy]
        if statuses := Counter(found.remedy.status for found in declines if found.remedy):
            yield "Remedies: " + ", ".join(f"{count:,} {status}" for status, count in statuses.most_common()) + "."


def model_lines(pack: "Pack") -> Iterator[str]:
    """Loading a model is what compares it with its own library."""
    for entry in pack.spec.models:
        features = len(pack.features_of(entry.version))
        models = pack.models(entry.version)
        trees, rows = sum(len(model.forest.leaf_counts) for model in models), len(models[0].reference)
        yield (
            f"Version {entry.version}: {features} features, {trees:,} trees, {rows:,} reference rows. "
            f"It agrees with {models[0].native.library} on every probe row."
        )
    used = {name for entry in pack.spec.models for name in pack.features_of(entry.version)}
    if not pack.spec.recorded and (unused := [name for name in pack.spec.features if name not in used]):
        yield f"No model or rule uses: {', '.join(unused)}."


def forecast(pack: "Pack", rows: Sequence[Decision | BadRow] | None) -> Forecast:
    """On the firm's own rows if there are any; else on reference rows, standing in for new decisions."""
    today = datetime.date.today()
    reviewed = list(review(pack, _stand_ins(pack, today) if rows is None else rows, Choices(), today))
    found = Forecast([r for r in reviewed if isinstance(r, Reviewed)], [r for r in reviewed if isinstance(r, BadRow)])
    for row in found.needing_letters[:1]:
        print_job(row.drafts[0].letter, pack.files)  # This tries the pack's logo and templates.
    return found


def _stand_ins(pack: "Pack", today: datetime.date) -> list[Decision]:
    spec = pack.spec
    if spec.recorded:
        return []
    version, columns = spec.models[-1].version, pack.reference(None).columns
    table = sorted(zip(*columns.values(), strict=True), key=repr)
    sample = [dict(zip(columns, row, strict=True)) for row in table[:: -(-len(table) // SAMPLE_ROWS)]]
    person = replace(SPECIMEN, credit_score=600, credit_score_date=today, credit_score_factors=("Sample factor",))
    decisions = [
        Decision(f"sample-{n}", facts, (person,), today, version, renewals=1) for n, facts in enumerate(sample, 1)
    ]
    if spec.kind == "decision":
        if spec.final:
            return decisions
        outcomes = (found.outcome for found in pack.explainer(version).explain(decisions))
        return [replace(row, recorded_outcome=outcome) for row, outcome in zip(decisions, outcomes, strict=True)]
    # The same details under the last two versions, where the reference has all that both need.
    versions = [entry.version for entry in spec.models[-2:] if set(pack.features_of(entry.version)) <= set(columns)]
    dates = [today - datetime.timedelta(days=365), today][-len(versions) :]
    prices = [pack.tariff(name).price(sample).tolist() for name in versions]
    return [
        replace(
            row,
            terms=tuple(
                Term(date, name, row.facts, rounded(price[at], spec.currency))
                for date, name, price in zip(dates, versions, prices, strict=True)
            ),
            compared=tuple(range(len(versions))),
        )
        for at, row in enumerate(decisions)
        if all(price[at] > 0 for price in prices)
    ]
