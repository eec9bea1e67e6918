"""The sentences and the table about a price."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import accumulate

from engine.premium.ledger import leading
from engine.results import GENERAL, MINIMUM, OTHER_RATES, Line, Saving, Walk
from engine.schema import PremiumSpec
from letters.brief import Brief
from letters.document import Bar, Block, Items, Origin, Paragraph, Row, Section, Table
from letters.wording import Wording

TABLE_LINES = 5
ABOUT_A_YEAR = range(335, 397)


def title(walk: Walk, words: Wording) -> str:
    say = words.say
    values = {"change": words.money(abs(walk.change)), "premium": words.money(walk.later.premium)}
    product = words.setting("product") or say("insurance")
    if walk.earlier is None:
        return say("Why your {product} costs {premium}", product=product, **values)
    if walk.change > 0:
        return say("The price of your {product} is going up by {change} to {premium}", product=product, **values)
    if walk.change < 0:
        return say("The price of your {product} is going down by {change} to {premium}", product=product, **values)
    return say("The price of your {product} stays at {premium}", product=product, **values)


def is_coming_renewal(brief: Brief, walk: Walk) -> bool:
    return walk.earlier is not None and not walk.later.mid_term and walk.later.date >= brief.date


def notice(brief: Brief, walk: Walk, words: Wording) -> Iterator[Section]:
    assert isinstance(brief.spec, PremiumSpec)
    date = words.language.date(walk.later.date)
    automatic = brief.spec.premium.renews_automatically if is_coming_renewal(brief, walk) else None
    if automatic:
        opening = words.stress(
            "**Your policy renews automatically on {date}.** To stop or change it, contact us before then.", date=date
        )
    elif automatic is None:
        opening = words.stress("**This price applies from {date}.**", date=date)
    else:
        opening = words.stress(
            "**Your policy does not renew automatically.** To stay insured, contact us before {date}.", date=date
        )
    computed = words.say("A computer calculated your price.") if walk.is_checked else None
    yield Section("action", None, (words.paragraph(opening, computed, words.setting("note")),), "top")
    yield from reasons(walk, words)
    yield Section("price-table", None, (table(walk, words, TABLE_LINES),), origin=_origin(walk), can_wait=True)


def _origin(walk: Walk) -> Origin:
    return "model" if walk.is_checked else "person"


def printed_lines(walk: Walk, words: Wording) -> list[Line]:
    """The walk's lines, with confidential factors that share a label as one."""
    merged: dict[tuple[str, str, bool], Line] = {}
    for line in walk.lines:
        hidden = line.kind in ("rates", "details") and words.spec.broader_label(line.code)
        key = line.kind, words.printed_reason(line.code) if hidden else line.code, bool(hidden) or line.by_person
        if key in merged:
            line = replace(merged[key], amount=merged[key].amount + line.amount)
        merged[key] = replace(line, features=()) if hidden else line
    return [line for line in merged.values() if line.amount]


def reasons(walk: Walk, words: Wording) -> Iterator[Section]:
    say = words.say
    leads, opposing = leading(printed_lines(walk, words), walk.change)
    items = tuple(line_sentences(walk, line, words) for line in leads)
    blocks: list[Block] = [Items(items, numbered=True)] if len(items) > 1 else [*items]
    if walk.earlier is None:
        heading = say("What counted most")
        typical = say("We start from a typical price of {amount}.", amount=words.money(walk.start))
        blocks[:0] = [words.paragraph(typical)] if walk.is_checked else []
    elif walk.change:
        heading = say("Why it costs more") if walk.change > 0 else say("Why it costs less")
    else:
        heading = say("Why it costs the same")
    if not walk.lines and walk.earlier:
        blocks.append(words.paragraph(say("Nothing that sets your price has changed it.")))
    elif not leads and walk.lines:
        blocks.append(words.paragraph(say("The table shows each step.")))
    if opposing:
        blocks.append(
            words.paragraph(say("The largest step the other way:"), line_sentences(walk, opposing, words).text)
        )
    yield Section("reasons", heading, tuple(blocks), origin=_origin(walk))


def line_label(line: Line, words: Wording, for_handler: bool = False) -> str:
    say, spec = words.say, words.spec
    if line.kind == "unexplained":
        return say("A billing difference we cannot explain")
    if line.kind == "adjustment":
        assert isinstance(spec, PremiumSpec)
        if line.by_person:
            return words.required(line.code, line.code)
        if line.code == MINIMUM:
            return say("Our minimum price")
        return words.required(spec.premium.adjustments[line.code], f"premium.adjustments.{line.code}")
    if line.code in (GENERAL, OTHER_RATES):
        return say("Our general prices") if line.code == GENERAL else say("Other changes to how we price")
    label = words.reason(line.code) if for_handler else words.printed_reason(line.code)
    return say("{label} (change in our pricing)", label=label) if line.kind == "rates" else label


def line_sentences(walk: Walk, line: Line, words: Wording, for_handler: bool = False) -> Paragraph:
    stress, adds, amount = words.stress, line.amount > 0, words.money(abs(line.amount))
    if line.kind == "rates":
        if line.code == GENERAL and adds:
            headline = stress("**Our prices rose for customers generally, adding {amount}.**", amount=amount)
        elif line.code == GENERAL:
            headline = stress("**Our prices fell for customers generally, taking off {amount}.**", amount=amount)
        elif line.code == OTHER_RATES and adds:
            headline = stress("**We made smaller changes to how we price, adding {amount}.**", amount=amount)
        elif line.code == OTHER_RATES:
            headline = stress("**We made smaller changes to how we price, taking off {amount}.**", amount=amount)
        else:
            label = words.reason(line.code) if for_handler else words.printed_reason(line.code)
            if adds:
                headline = stress(
                    "**{label}: we changed how we price this, adding {amount}.**", label=label, amount=amount
                )
            else:
                headline = stress(
                    "**{label}: we changed how we price this, taking off {amount}.**", label=label, amount=amount
                )
        return words.paragraph(headline, words.say("This is not because of anything you did.") if adds else None)
    label = line_label(line, words, for_handler)
    if adds:
        headline = stress("**{label} added {amount}.**", label=label, amount=amount)
    else:
        headline = stress("**{label} took off {amount}.**", label=label, amount=amount)
    return words.paragraph(headline, *(_detail(walk, name, words) for name in line.features[:2]))


def _detail(walk: Walk, name: str, words: Wording) -> str | None:
    now, was = walk.later.facts[name], walk.earlier.facts[name] if walk.earlier else None
    after = words.value(name, now, [was] if isinstance(was, float) else [])
    if walk.earlier is None:
        return after and words.say("{label}: {value}.", label=words.feature(name), value=after)
    before = words.value(name, was, [now] if isinstance(now, float) else [])
    if not (before and after):
        return None
    return words.say("{label}: was {before}, now {after}.", label=words.feature(name), before=before, after=after)


def table(walk: Walk, words: Wording, most: int | None = None) -> Table:
    """From the earlier price to the new one, with at most `most` lines and the rest as one."""
    lines = printed_lines(walk, words)
    leads, opposing = leading(lines, walk.change)
    ranked = sorted(lines, key=lambda line: (line not in (*leads, opposing), -abs(line.amount)))
    most = None if most and len(ranked) == most + 1 else most  # One line left over takes no more room by its name.
    shown = sorted(
        ranked[:most],
        key=lambda line: (line.kind == "unexplained", (line.amount > 0) != (walk.change >= 0), -abs(line.amount)),
    )
    steps = [(line_label(line, words), line.amount) for line in shown]
    if rest := sum((line.amount for line in ranked[len(shown) :]), Decimal(0)):
        steps.append((words.say("Smaller changes together"), rest))
    currency = words.spec.currency
    rows = [
        Row((label, words.language.signed_money(amount, currency)), bar=bar)
        for (label, amount), bar in zip(steps, _bars([amount for _, amount in steps]), strict=True)
    ]
    first = Row((start_label(walk, words), words.money(walk.start)))
    last = Row(
        (words.say("Your new price") if walk.earlier else words.say("Your price"), words.money(walk.later.premium)),
        strong=True,
    )
    return Table((words.say("Step by step"), words.say("Amount")), (first, *rows, last), of_amounts=True)


def _bars(amounts: Sequence[Decimal]) -> list[Bar]:
    levels = [0.0, *accumulate(map(float, amounts))]
    low, width = min(levels), max(levels) - min(levels)
    return [Bar((levels[at] - low) / width, (levels[at + 1] - low) / width) for at in range(len(amounts))]


def start_label(walk: Walk, words: Wording) -> str:
    assert isinstance(words.spec, PremiumSpec)
    say, earlier, basis = words.say, walk.earlier, words.spec.premium.previous
    if earlier is None:
        return say("A typical price") if walk.is_checked else say("Our starting price")
    days = (walk.later.date - earlier.date).days
    if not walk.later.mid_term and days <= ABOUT_A_YEAR[-1]:
        if basis == "annualised" and earlier.mid_term:
            return say("Last year, as a yearly price after your changes")
        if days in ABOUT_A_YEAR and not earlier.mid_term:
            if basis == "offered":
                return say("Last year, as offered at the start")
            if basis == "paid":
                return say("Last year, as paid")
            return say("Last year, as a full yearly price") if basis else say("Last year")
    return say("Your price from {date}", date=words.language.date(earlier.date))


def saving_sentences(walk: Walk, saving: Saving, words: Wording) -> Paragraph | None:
    name = saving.feature
    target, now = words.value(name, saving.to), words.value(name, walk.later.facts[name])
    if not (target and now):
        return None
    values = {"label": words.feature(name), "target": target, "now": now, "amount": words.money(saving.amount)}
    offer = words.stress("**{label}: {target} instead of {now} would save {amount}.**", **values)
    return words.paragraph(
        offer, None if words.spec.features[name].choice else words.say("Change this only if it is accurate.")
    )


def what_you_can_do(brief: Brief, walk: Walk, words: Wording) -> Iterator[Section]:
    assert isinstance(brief.spec, PremiumSpec)
    allowed = [
        saving for saving in walk.savings if brief.spec.letter.remedies and not words.is_confidential(saving.feature)
    ]
    items = [item for saving in allowed if (item := saving_sentences(walk, saving, words))][:2]
    if items:
        billed = (
            words.say("Savings are before tax and other charges or discounts.")
            if brief.spec.premium.adjustments
            else None
        )
        note = words.paragraph(words.say("Each saving assumes that nothing else changes."), billed)
        yield Section("savings", words.say("How you could pay less"), (Items(tuple(items)), note), "closing", "model")
