"""Checks a pack against its models, and forecasts the holds that it would bring."""

import datetime
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from engine.decisions import Applicant, BadRow, Decision, Term
from engine.errors import InputError
from engine.files import Source, read_file
from engine.manifest import check_coherent, has_sound_formulas, read_toml
from engine.money import rounded
from engine.pack_files import MANIFEST, PackFiles
from engine.parsing import text_of
from engine.results import Explanation
from engine.salvage import salvaged
from engine.schema import ModelSpec
from letters.brief import Choices
from letters.markup import print_job
from workflows.holds import describe
from workflows.review import Reviewed, checked_for_letters, load_pack, open_files, review

if TYPE_CHECKING:
    from engine.model import Model
    from engine.pack import Pack

T = TypeVar("T")
SAMPLE_ROWS, ESTIMATED_SAMPLE_ROWS = 1000, 50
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
            if 2 * differing > len(scored):
                yield "  See that `rounds`, `missing` and `offset` under [[models]] are as in production."
        declines = [row.finding for row in needing if isinstance(row.finding, Explanation) and row.finding.remedy]
        if statuses := Counter(found.remedy.status for found in declines if found.remedy):
            yield "Remedies: " + ", ".join(f"{count:,} {status}" for status, count in statuses.most_common()) + "."


def checked_pack(path: Path) -> "Pack":
    """The pack with every model loaded, which compares each with its own library. Raises all its problems at once."""
    problems: list[str] = []

    def attempt(step: Callable[..., T], *arguments: object) -> T | None:
        try:
            return step(*arguments)
        except InputError as error:
            problems.extend(str(error).splitlines())
            return None

    files = attempt(open_files, path)
    is_sound = files is not None
    if files := files or _salvaged_files(path):
        pack, spec = load_pack(files), files.spec
        attempt(check_coherent, spec, files.manifest.place)
        attempt(checked_for_letters, files)
        for entry in spec.models:
            names = [entry.file] if isinstance(entry, ModelSpec) else [n for c in entry.all_covers for n in c.files]
            sources = [attempt(files.source, name) for name in (*names, entry.reference)]
            if all(sources) and has_sound_formulas(spec):
                for name in names:
                    attempt(pack.model, name, entry)
                if is_sound:
                    attempt(pack.features_of, entry.version)
    if problems:
        raise InputError("\n".join(dict.fromkeys(problems)))
    return pack


def _salvaged_files(path: Path) -> PackFiles | None:
    folder = path.parent if path.name == MANIFEST else path
    with suppress(InputError):
        manifest = Source(read_file(folder / MANIFEST), str(folder / MANIFEST))
        if spec := salvaged(read_toml(manifest)):
            return PackFiles(spec, manifest, folder)
    return None


def model_lines(pack: "Pack") -> Iterator[str]:
    for entry in pack.spec.models:
        features, models = len(pack.features_of(entry.version)), pack.models(entry.version)
        yield f"Version {entry.version}: {features} features, {len(models[0].reference):,} reference rows."
        adverse = pack.explainer(entry.version).policy.adverse if pack.spec.kind == "decision" else 1.0
        for model in models:
            yield from (f"  {line}" for line in _about(model, adverse))
    for name, feature in pack.spec.features.items():
        if feature.is_changeable and feature.change == "any" and not feature.is_category:
            yield f'“{name}” may move either way, so a remedy may advise the wrong one. Set change = "up" or "down".'
    if pack.spec.models and not any(feature.is_changeable for feature in pack.spec.features.values()):
        yield "No feature may change, so no letter will say what would have changed the outcome."
    used = {name for entry in pack.spec.models for name in pack.features_of(entry.version)}
    if not pack.spec.recorded and (unused := [name for name in pack.spec.features if name not in used]):
        yield f"No model or rule uses: {', '.join(unused)}."


def _about(model: "Model", adverse: float) -> Iterator[str]:
    from engine.directions import reversals

    name, native = Path(model.source.place).name, model.native
    if model.is_estimated:
        yield f"{name} is no sum of trees and lines of a size that can be read exactly, so its reasons are estimates."
    else:
        yield f"{name} agrees with {native.library} on every probe row."
    if native.rounds and native.rounds[0] < native.rounds[1]:
        yield f"{native.rounds[0]:,} of its {native.rounds[1]:,} rounds count. Set `rounds` if production differs."
    for found in reversals(model, adverse):
        yield (
            f"“{found.feature}” runs against `better` for {found.share:.0%} of the rows tried, "
            f"most from {text_of(found.start)} to {text_of(found.end)}."
        )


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
    size = ESTIMATED_SAMPLE_ROWS if any(model.is_estimated for model in pack.models(None)) else SAMPLE_ROWS
    sample = [dict(zip(columns, row, strict=True)) for row in table[:: -(-len(table) // size)]]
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
