"""The sentences about a decision: what it was, why, and what would have changed it."""

from collections.abc import Iterator, Sequence

from engine.results import Change, Explanation, Hold, Reason
from letters.brief import Brief
from letters.document import Block, Items, Paragraph, Section, Span
from letters.wording import Wording, readable_bound


def title(brief: Brief, words: Wording) -> str:
    say, product = words.say, words.setting("product")
    if brief.notice == "account-change":
        return say("We are changing your account")
    if brief.notice == "counteroffer":
        return say("We cannot approve your request, but we can make you another offer")
    if brief.notice == "incomplete":
        return say("We need more information to decide on your application")
    feature = brief.spec.letter.amount or ""
    amount = (brief.finding.facts if isinstance(brief.finding, Explanation) else brief.decision.facts).get(feature)
    if product and feature and brief.spec.features[feature].is_quantity(amount):
        return say("We cannot approve your {amount} {product}", amount=words.value(feature, amount), product=product)
    if product:
        return say("We cannot approve your {product}", product=product)
    if brief.spec.sector == "insurance":
        return say("We cannot offer you insurance")
    return say("We cannot approve your application")


def notice(brief: Brief, words: Wording) -> Iterator[Section]:
    yield _action(brief, words)
    if brief.notice != "incomplete":
        yield from reasons(brief, words)
        yield from remedy(brief, words)


def row_text(brief: Brief, words: Wording, text: str, column: str) -> str:
    """Free text in a row is in that row's language."""
    return words.required({brief.decision.locale or brief.spec.locale: text}, column)


def checked_explanation(brief: Brief) -> Explanation | None:
    """The model's account, unless a person's stands instead."""
    found = brief.finding
    return found if isinstance(found, Explanation) and found.outcome == "declined" and not brief.own_reasons else None


def who_decided(brief: Brief, words: Wording) -> str | None:
    found = checked_explanation(brief)
    if found is None and brief.finding is not None:
        return words.say("A member of our staff gave the reasons for this decision.")
    if brief.spec.kind == "decision" and brief.spec.final:
        return words.say("A computer scoring system made this decision.")
    return words.say("We used a computer scoring system to help make this decision.") if found else None


def _action(brief: Brief, words: Wording) -> Section:
    say, decision = words.say, brief.decision
    blocks: list[Block] = []

    def given(column: str) -> bool:
        if not getattr(decision, column):
            words.holds.append(Hold("missing-fact", (column,)))
        return bool(getattr(decision, column))

    deadline = words.language.date(decision.reply_by) if decision.reply_by else None
    if brief.notice == "incomplete":
        blocks.append(words.paragraph(say("Thank you for your application. We cannot decide on it until we have:")))
        if given("missing_items") & given("reply_by"):
            items = (words.paragraph(row_text(brief, words, item, "missing_items")) for item in decision.missing_items)
            warning = say("If we do not have it by then, we cannot consider your application.")
            send = words.stress("**Please send this by {date}.**", date=deadline)
            blocks += [Items(tuple(items)), words.paragraph(send, warning)]
        return Section("action", None, tuple(blocks), "top")

    if brief.notice == "account-change":
        opening = say("We have reviewed your account and decided to change it.")
    elif brief.notice == "counteroffer":
        opening = say("We are sorry. We cannot approve your application on the terms you asked for.")
    elif decision.date:
        opening = say("We are sorry. We declined your application of {date}.", date=words.language.date(decision.date))
    else:
        opening = say("We are sorry. We declined your application.")
    blocks.append(words.paragraph(opening, who_decided(brief, words), words.setting("note")))
    if brief.notice != "decline" and given("new_terms"):
        terms = row_text(brief, words, str(decision.new_terms), "new_terms")
        if brief.notice == "account-change":
            blocks.append(words.stress("**What changes:** {terms}", terms=terms))
        elif given("reply_by"):
            blocks.append(words.stress("**Our offer:** {terms}", terms=terms))
            blocks.append(
                words.stress(
                    "To accept, tell us by **{date}**. If you do not, your application stays declined.", date=deadline
                )
            )
    return Section("action", None, tuple(blocks), "top")


def reasons(brief: Brief, words: Wording, in_full: bool = False) -> Iterator[Section]:
    """The lead reasons with their facts, and the other principal ones in a line or, `in_full`, with theirs too."""
    found = checked_explanation(brief)
    if found is None:
        items = [words.paragraph(_own_reason(brief, words, reason)) for reason in brief.own_reasons]
        if items:
            yield Section("reasons", _heading(words, len(items)), (_listed(items),), origin="person")
        return
    # Confidential reasons can share a printed label.
    by_label = {words.printed_reason(reason.code): reason for reason in reversed(found.reasons)}
    distinct = [reason for reason in found.reasons if reason in by_label.values()]
    leads = [reason_sentences(found, reason, words) for reason in distinct if reason.lead or in_full]
    others = [words.printed_reason(reason.code) for reason in distinct if not (reason.lead or in_full)]
    also = words.count(
        "This also counted: {reasons}.",
        "These also counted: {reasons}.",
        len(others),
        reasons=words.language.one_by_one(others),
    )
    rest = words.paragraph(
        also if others else None, words.say("Other factors also counted.") if found.others_counted else None
    )
    if leads:
        blocks = (_listed(leads), rest) if rest.spans else (_listed(leads),)
        yield Section("reasons", _heading(words, len(distinct)), blocks, origin="model")


def _heading(words: Wording, count: int) -> str:
    return words.say("Our main reason") if count == 1 else words.say("Our main reasons")


def _listed(items: Sequence[Paragraph]) -> Block:
    return Items(tuple(items), numbered=True) if len(items) > 1 else items[0]


def _own_reason(brief: Brief, words: Wording, reason: str) -> str:
    known = reason in brief.spec.reason_codes
    return words.printed_reason(reason) if known else row_text(brief, words, reason, "recorded_reasons")


def reason_sentences(found: Explanation, reason: Reason, words: Wording, for_handler: bool = False) -> Paragraph:
    label = words.reason(reason.code) if for_handler else words.printed_reason(reason.code)
    headline = Paragraph((Span(words.say("{reason}.", reason=label.rstrip(".。")), strong=True),))
    name, own = reason.feature, found.facts[reason.feature]
    if words.is_confidential(name) and not for_handler:
        return headline
    bound = None
    if reason.contrast and reason.contrast.side != "rare" and isinstance(own, float):
        bound = readable_bound(reason.contrast, own)
    targets = [
        change.to
        for option in (found.remedy.options if found.remedy else ())
        for change in option
        if change.feature == name
    ]
    limits = [bound, reason.breach.limit if reason.breach else None, *(to for to in targets if isinstance(to, float))]
    value = words.value(name, own, limits)
    if value is None:
        return headline

    feature = words.spec.features[name]
    sentence = (
        words.optional(feature.fact) if (feature.is_category and own is not None) or feature.is_quantity(own) else None
    )
    # The pack's own sentence speaks to the customer.
    if sentence and not for_handler:
        fact = sentence.replace("{value}", value)
    elif words.feature(name) == label:
        fact = words.say("Our records show: {value}.", value=value)
    else:
        fact = words.say("{label}: {value}.", label=words.feature(name), value=value)
    return words.paragraph(headline, fact, _rule(reason, words) or _contrast(found, reason, bound, words))


def _rule(reason: Reason, words: Wording) -> str | None:
    if reason.breach is None:
        return None
    if reason.breach.limit is None:
        return words.say("Our rules do not let us accept this.")
    limit = words.quantity(reason.feature, reason.breach.limit)
    if reason.breach.test == "above":
        return words.say("The most we accept is {limit}.", limit=limit)
    return words.say("The least we accept is {limit}.", limit=limit)


def _contrast(found: Explanation, reason: Reason, bound: float | None, words: Wording) -> str | None:
    say, contrast, population = words.say, reason.contrast, found.reference.name
    if contrast is None:
        return None
    if bound is None:
        if population == "just-approved":
            return say("This is less common among people who just pass.")
        return (
            say("This is less common among people who pass.")
            if population == "approved"
            else say("This is less common among applicants.")
        )
    value = words.quantity(reason.feature, bound)
    if not contrast.exact:
        value = (
            say("{value} or less", value=value) if contrast.side == "higher" else say("{value} or more", value=value)
        )
    if population == "just-approved":
        return say("For most people who just pass, it is {value}.", value=value)
    if population == "approved":
        return say("For most people who pass, it is {value}.", value=value)
    return say("For most applicants, it is {value}.", value=value)


def remedy(brief: Brief, words: Wording, in_full: bool = False) -> Iterator[Section]:
    """One option, on a lead reason if there is one; `in_full`, all of them."""
    found = checked_explanation(brief)
    if not (found and found.remedy and found.remedy.status == "found" and brief.spec.letter.remedies):
        return
    leads = {reason.code for reason in found.reasons if reason.lead}
    printable = [
        option
        for option in found.remedy.options
        if all(
            not words.is_confidential(change.feature) and words.value(change.feature, change.to) for change in option
        )
        and all(words.value(change.feature, found.facts[change.feature]) for change in option)
    ]
    printable.sort(
        key=lambda option: (
            option[0].unusual,
            leads.isdisjoint(brief.spec.reason_of(change.feature) for change in option),
        )
    )
    blocks: list[Block] = []
    for option in printable if in_full else printable[:1]:
        if blocks:
            opening = words.say("So would this:") if len(option) == 1 else words.say("So would these two together:")
        elif len(option) == 1:
            opening = words.say("With everything else the same, this would have passed our scoring:")
        else:
            opening = words.say("With everything else the same, these two together would have passed our scoring:")
        changes = (words.paragraph(_change(found, change, words)) for change in option)
        blocks += [words.paragraph(opening), Items(tuple(changes))]
    if blocks:
        again = words.say("Talk to us before you apply again.") if brief.notice == "decline" else None
        blocks.append(words.paragraph(words.say("This is not an offer."), again))
        yield Section("remedy", words.say("What would have changed this"), tuple(blocks), origin="model", can_wait=True)


def _change(found: Explanation, change: Change, words: Wording) -> str:
    name, own, feature = change.feature, found.facts[change.feature], words.spec.features[change.feature]
    if isinstance(change.to, str) or feature.is_category:
        target, now = words.value(name, change.to), words.value(name, own)
    else:
        target, now = words.quantity(name, change.to), words.value(name, own, [change.to])
        # "0 or less" is true of the model, but not of life.
        if change.low is None and change.high is not None and change.to not in (0, feature.min):
            target = words.say("{value} or less", value=target)
        elif change.high is None and change.low is not None and change.to != feature.max:
            target = words.say("{value} or more", value=target)
    return words.say("{label}: {target}, instead of {now}.", label=words.feature(name), target=target, now=now)
