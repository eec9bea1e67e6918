"""A finding in the handler's words, for the window, the terminal and the case file alike."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from engine.decisions import Decision
from engine.parsing import category_key
from engine.results import Anchor, Change, Condition, Explanation, Finding, Standing, Walk
from engine.schema import PackSpec
from letters import decision_text, premium_text
from letters.document import Paragraph
from letters.wording import Wording
from locales.interface import current, tr, trn
from locales.language import language


@dataclass(frozen=True)
class Step:
    label: str
    amount: float
    """Above zero if it counts against the customer."""
    shown: str
    is_reason: bool


@dataclass(frozen=True)
class Waterfall:
    start_label: str
    start_shown: str
    end_label: str
    end_shown: str
    steps: tuple[Step, ...]
    cutoff: float | None
    """Measured from the start, like the steps."""

    def lines(self) -> list[str]:
        steps = (f"{step.label}: {step.shown}" for step in self.steps)
        return [f"{self.start_label}: {self.start_shown}", *steps, f"{self.end_label}: {self.end_shown}"]


@dataclass(frozen=True)
class Story:
    headline: str
    reasons: tuple[Paragraph, ...]
    notes: tuple[str, ...]
    waterfall: Waterfall | None
    changes: tuple[str, ...]
    """What would change the outcome, or lower the price."""
    technical: tuple[str, ...]

    def lines(self) -> Iterator[str]:
        yield self.headline
        yield from (f"  {number}. {reason.text}" for number, reason in enumerate(self.reasons, 1))
        yield from (f"  {note}" for note in self.notes)
        blocks = {
            tr("Step by step"): self.waterfall.lines() if self.waterfall else (),
            tr("What would change it"): self.changes,
        }
        for heading, lines in blocks.items():
            yield from (heading, *(f"  {line}" for line in lines)) if lines else ()


def handler_wording(spec: PackSpec) -> Wording:
    return Wording(spec, language(str(current().locale)), lenient=True)


def story(spec: PackSpec, decision: Decision, finding: Finding | None, own_reasons: Sequence[str] = ()) -> Story:
    words = handler_wording(spec)
    if isinstance(finding, Walk):
        return _of_a_price(finding, words)
    own = tuple(words.paragraph(words.reason(text) if text in spec.reason_codes else text) for text in own_reasons)
    if finding is None:
        headline = tr("Approved") if decision.recorded_outcome == "approved" else tr("Declined")
        return Story(
            headline, own, (tr("Recorded, not checked: there is no model to check this against."),), None, (), ()
        )
    reasons = tuple(
        decision_text.reason_sentences(finding, r, words, for_handler=True) for r in finding.reasons if r.lead
    )
    notes = (
        [tr("A person gave these reasons. They are recorded, not checked.")] if own else list(_notes(finding, words))
    )
    notes += [_estimate_note()] if finding.is_estimate else []
    notes += _notice_differences(decision, finding, words)
    technical = (
        tr("Model version {version}", version=finding.model_version),
        tr("Score {score}; cut-off {cutoff}", score=f"{finding.score:.6g}", cutoff=f"{finding.cutoff:.6g}"),
        tr(
            "Raw score {raw}; mean of the comparison rows {mean}",
            raw=f"{finding.raw:.4f}",
            mean=f"{finding.reference.raw:.4f}",
        ),
        tr(
            "Compared with {rows} rows: {population}",
            rows=current().number(finding.reference.rows),
            population=finding.reference.name,
        ),
        finding.method,
    )
    return Story(
        _headline(decision, finding),
        own or reasons,
        tuple(notes),
        _waterfall(finding, words),
        tuple(_remedy(finding, words)),
        technical,
    )


def _estimate_note() -> str:
    return tr("These figures are estimates: this kind of model cannot be split up exactly.")


def _headline(decision: Decision, found: Explanation) -> str:
    if decision.recorded_outcome == "withdrawn":
        return tr("Withdrawn by the applicant")
    if decision.recorded_outcome not in (None, found.outcome):
        return (
            tr("Declined, though the model approves")
            if found.outcome == "approved"
            else tr("Approved, though the model declines")
        )
    if found.outcome == "approved":
        return tr("Approved")
    return tr("Declined by a rule, though the score passes") if found.score_passed else tr("Declined")


def _notes(found: Explanation, words: Wording) -> Iterator[str]:
    if others := [words.reason(reason.code) for reason in found.reasons if not reason.lead]:
        yield tr("Also among the principal reasons: {reasons}.", reasons="; ".join(others))
    if found.others_counted:
        yield tr("These reasons do not close the whole gap: other factors also counted.")
    for reason in found.reasons:
        if reason.contrast_withheld:
            yield tr(
                "“{feature}” stands out on the side that should help, so the letter makes no comparison. "
                "Tell the model's owner.",
                feature=words.feature(reason.feature),
            )


def _notice_differences(decision: Decision, found: Explanation, words: Wording) -> Iterator[str]:
    """Reasons are matched by code or by label."""
    if not decision.notice_reasons:
        return
    names = {r.code: {category_key(r.code), category_key(words.reason(r.code))} for r in found.reasons}
    given = {category_key(text): text for text in decision.notice_reasons}
    extra = [text for key, text in given.items() if not any(key in keys for keys in names.values())]
    left_out = [words.reason(code) for code, keys in names.items() if keys.isdisjoint(given)]
    if extra:
        yield tr("The notice already sent gave reasons that are not among ours: {reasons}.", reasons="; ".join(extra))
    if left_out:
        yield tr("The notice already sent left out: {reasons}.", reasons="; ".join(left_out))
    if not extra and not left_out:
        yield tr("The notice already sent gave the same reasons.")


def _waterfall(found: Explanation, words: Wording) -> Waterfall:
    """On the raw scale, turned so that more always counts against the customer."""
    harms = {code: found.adverse * share for code, share in found.contributions.items()}
    cutoff = found.adverse * (found.raw_cutoff - found.reference.raw)
    principal = {reason.code for reason in found.reasons}

    def points(amount: float) -> str:
        text = current().number(round(abs(amount), 2 if abs(found.raw - found.reference.raw) >= 0.1 else 4))
        return tr("{points} against", points=text) if amount > 0 else tr("{points} in favor", points=text)

    ranked = sorted((code for code in harms if abs(harms[code]) > 1e-9), key=lambda code: -harms[code])
    steps = tuple(Step(words.reason(code), harms[code], points(harms[code]), code in principal) for code in ranked)
    start = {
        "just-approved": tr("Applicants who just pass"),
        "approved": tr("Applicants who pass"),
        "all": tr("All applicants"),
    }
    return Waterfall(
        start[found.reference.name], tr("start"), tr("This customer"), points(sum(harms.values())), steps, cutoff
    )


def _remedy(found: Explanation, words: Wording) -> Iterator[str]:
    remedy = found.remedy
    if remedy is None:
        return
    if remedy.status == "impossible":
        yield trn(
            "No allowed change to {count} detail would lead to approval. This has been proved.",
            "No allowed change to {count} details or fewer would lead to approval. This has been proved.",
            remedy.max_changes,
        )
    elif remedy.status == "unknown":
        yield tr("No change was found, but that does not prove that there is none.")
    elif remedy.status == "narrow":
        yield tr("These only just work, or only within a narrow range, so the letter leaves them out.")
    for at, option in enumerate(remedy.options):
        changes = current().listed([_change(found, change, words) for change in option])
        if option[0].unusual:
            changes = tr("{changes}. No past applicant is near these values.", changes=changes)
        yield tr("Or: {changes}", changes=changes) if at else changes


def _change(found: Explanation, change: Change, words: Wording) -> str:
    name = change.feature
    target = _range(name, change.low, change.high, words) or words.as_recorded(name, change.to)
    now = words.as_recorded(name, found.facts[name])
    return tr("{feature}: {target} (now {now})", feature=words.feature(name), target=target, now=now)


def _range(name: str, low: float | None, high: float | None, words: Wording) -> str | None:
    least, most = (None if end is None else words.value(name, end) for end in (low, high))
    if least and most:
        return least if least == most else tr("{low} to {high}", low=least, high=most)
    return tr("{value} or more", value=least) if least else tr("{value} or less", value=most) if most else None


def anchor_sentences(spec: PackSpec, anchor: Anchor) -> list[str]:
    words = handler_wording(spec)

    def share(part: float) -> str:
        # Rounded down, so that 94.9% never reads as the target.
        return current().percent(int(1000 * part + 1e-9) / 10)

    def condition(test: Condition) -> str:
        if test.among is None:
            values = _range(test.feature, test.low, test.high, words) or tr("any known value")
        else:
            values = current().listed([words.as_recorded(test.feature, value) for value in test.among], "or")
        return f"{words.feature(test.feature)} ({values})"

    rule = current().listed(list(map(condition, anchor.conditions)))
    sentences = [
        tr("Of applicants who match on {rule}, {share} are declined.", rule=rule, share=share(anchor.precision))
        if rule
        else tr("No narrower rule says more than the overall rate of declines."),
        tr(
            "The rule covers {coverage} of {population} past applicants. Overall, {rate} are declined.",
            coverage=share(anchor.coverage),
            population=current().number(anchor.population),
            rate=share(anchor.base_rate),
        ),
        tr(
            "Measured on {real} real applicants and {altered} altered copies.",
            real=anchor.real_rows,
            altered=anchor.perturbed_rows,
        )
        if anchor.perturbed_rows
        else tr(
            "Measured on {real} real applicants who were not used to find it.", real=current().number(anchor.real_rows)
        ),
    ]
    if not anchor.met:
        sentences.append(tr("It misses our target: we cannot be sure that it holds 95% of the time."))
    caveat = anchor.perturbed_precision < anchor.precision - 0.1
    sentences.append(
        tr(
            "When other applicants are altered to match it, {share} are declined.",
            share=share(anchor.perturbed_precision),
        )
    )
    return sentences + ([tr("So it says more about who is declined than about why.")] if caveat else [])


def standing_sentence(spec: PackSpec, found: Explanation, standing: Standing) -> str:
    words, name = handler_wording(spec), standing.feature
    values = {"feature": words.feature(name), "value": words.as_recorded(name, found.facts[name])}
    share = current().percent(int(100 * (max(standing.below, standing.above) or standing.same)))
    if standing.below == standing.above == 0:
        return tr("{feature}: {value}, the same as for {share} of approved applicants.", share=share, **values)
    if standing.below >= standing.above:
        return tr("{feature}: {value}, higher than for {share} of approved applicants.", share=share, **values)
    return tr("{feature}: {value}, lower than for {share} of approved applicants.", share=share, **values)


def _of_a_price(walk: Walk, words: Wording) -> Story:
    currency, date = words.spec.currency, current().date
    values = {
        "before": words.money(walk.start),
        "after": words.money(walk.later.premium),
        "change": words.money(abs(walk.change)),
    }
    if walk.earlier is None:
        headline = tr("First price: {after}", **values)
    elif walk.change:
        headline = (
            tr("Up {change}, from {before} to {after}", **values)
            if walk.change > 0
            else tr("Down {change}, from {before} to {after}", **values)
        )
    else:
        headline = tr("Unchanged at {after}", **values)
    reasons = tuple(premium_text.line_sentences(walk, line, words, for_handler=True) for line in walk.leads)
    notes = [] if walk.is_checked else [tr("Recorded, not checked: there is no model to check this against.")]
    notes += [_estimate_note()] if walk.is_estimate else []
    if walk.opposing:
        sentences = premium_text.line_sentences(walk, walk.opposing, words, for_handler=True)
        notes.append(tr("The other way: {line}", line=sentences.text))
    steps = tuple(
        Step(
            premium_text.line_label(line, words, True),
            float(line.amount),
            words.language.signed_money(line.amount, currency),
            line in walk.leads,
        )
        for line in sorted(walk.lines, key=lambda line: -line.amount)
    )
    waterfall = Waterfall(
        premium_text.start_label(walk, words), values["before"], tr("This price"), values["after"], steps, None
    )
    savings = (premium_text.saving_sentences(walk, saving, words) for saving in walk.savings)
    technical = [
        tr(
            "Term from {date}: version {version}, tariff price {price}, gap {gap}",
            date=date(term.date),
            version=term.model_version,
            price=words.money(term.price),
            gap=words.money(term.gap),
        )
        for term in (walk.earlier, walk.later)
        if term and walk.is_checked
    ]
    return Story(
        headline, reasons, tuple(notes), waterfall, tuple(s.text for s in savings if s), (*technical, walk.method)
    )
