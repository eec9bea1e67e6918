"""Letters about a contest, from its acknowledgement to the final response."""

from collections.abc import Iterator
from dataclasses import replace

from engine.results import Explanation, Hold, Walk
from letters import decision_text, premium_text
from letters.brief import ABOUT_A_CONTEST, Brief, Complaint, FreeSection
from letters.document import Block, Items, Section
from letters.wording import Wording


def title(brief: Brief, complaint: Complaint, words: Wording) -> str:
    say = words.say
    if brief.kind == "acknowledgement":
        return say("We have received your complaint")
    if brief.kind == "delay":
        return say("We need more time to answer your complaint")
    if brief.kind == "summary-resolution":
        return say("We have resolved your complaint")
    if complaint.outcome == "upheld":
        return say("We agree with your complaint")
    if complaint.outcome == "partly-upheld":
        return say("We agree with part of your complaint")
    if complaint.outcome == "withdrawn":
        return say("You have withdrawn your complaint")
    return say("We do not agree with your complaint")


def sections(brief: Brief, complaint: Complaint, words: Wording) -> Iterator[Section]:
    say, stress, date = words.say, words.stress, words.language.date
    received = say("We received your complaint on {date}.", date=date(complaint.received))
    if brief.kind == "acknowledgement":
        review = say("A person who can change our decision will look into it. This is free.")
        answer = stress("**We will write to you by {date}.**", date=date(complaint.due))
        yield Section("action", None, (words.paragraph(received, review), answer), "top")
        yield from _grounds(brief, complaint, words)
        return
    if brief.kind == "delay":
        if brief.choices.expected is None:
            words.holds.append(Hold("needs-date"))
        expected = stress("**We expect to answer by {date}.**", date=date(brief.choices.expected or complaint.due))
        sorry = say("We are sorry that we have not finished looking into it.")
        yield Section("action", None, (words.paragraph(received, sorry), expected), "top")
        yield from _findings(brief, words, say("Why it is taking longer"), required=True)
        return

    if complaint.outcome is None:
        words.holds.append(Hold("contest-open"))
    if brief.kind == "summary-resolution":
        status = say("You accepted our answer, so we now consider it resolved.")
    elif complaint.outcome == "withdrawn":
        status = say("You told us that you do not want to continue, so we have closed it.")
    else:
        status = say("A person has reviewed it. This is our final response.")
    sorry_if_wrong = say("We are sorry for our mistake.") if complaint.outcome in ("upheld", "partly-upheld") else None
    yield Section(
        "action", None, (words.paragraph(received, status, sorry_if_wrong), *_result(complaint, words)), "top"
    )
    if brief.kind == "final-response" and complaint.outcome != "withdrawn":
        yield from _grounds(brief, complaint, words)
        yield from _findings(brief, words, say("What we found"), required=not brief.corrections)
        yield from corrections(brief, words)
        if complaint.result == "confirmed" and isinstance(brief.finding, Walk):
            yield from premium_text.reasons(brief.finding, words)
        elif complaint.result == "confirmed":
            heading = say("The reasons for our decision")
            yield from (replace(section, heading=heading) for section in decision_text.reasons(brief, words))
    else:
        yield from _findings(brief, words, say("What we found"), required=False)


def _result(complaint: Complaint, words: Wording) -> Iterator[Block]:
    if complaint.outcome == "withdrawn":
        return
    stress = words.stress
    result = {
        "confirmed": lambda: stress("**Our decision stays the same.**"),
        "varied": lambda: stress("**We have changed part of our decision.**"),
        "overturned": lambda: stress("**We have reversed our decision.**"),
    }
    pay = stress("**We will pay you {amount}.**", amount=words.money(complaint.redress)) if complaint.redress else None
    if complaint.result or pay:
        yield words.paragraph(result[complaint.result]() if complaint.result else None, pay)


def _grounds(brief: Brief, complaint: Complaint, words: Wording) -> Iterator[Section]:
    # The handler noted the grounds in the firm's language.
    if words.language.reads(brief.spec.locale):
        lines = tuple(words.paragraph(line) for line in complaint.grounds.splitlines() if line.strip())
        yield Section("grounds", words.say("What you told us"), lines, origin="person")


def saved_paragraph(name: str, words: Wording) -> FreeSection:
    saved, key = words.spec.paragraphs[name], f"paragraphs.{name}"
    return FreeSection(words.required(saved.heading, f"{key}.heading"), words.required(saved.text, f"{key}.text"))


def free_sections(brief: Brief, words: Wording, default_heading: str | None = None) -> Iterator[Section]:
    written = [section for section in brief.choices.sections if section.text.strip()]
    for at, section in enumerate([*written, *(saved_paragraph(name, words) for name in brief.choices.paragraphs)]):
        lines = tuple(words.paragraph(line.strip()) for line in section.text.splitlines() if line.strip())
        heading = section.heading.strip() or (None if at else default_heading)
        yield Section("findings", heading, lines, origin="person", can_wait=brief.kind not in ABOUT_A_CONTEST)


def _findings(brief: Brief, words: Wording, heading: str, required: bool) -> Iterator[Section]:
    written = list(free_sections(brief, words, heading))
    if required and not written:
        words.holds.append(Hold("needs-text"))
    yield from written


def corrections(brief: Brief, words: Wording) -> Iterator[Section]:
    """What was corrected, and what the same model makes of that."""
    if not brief.corrections:
        return
    say, found = words.say, brief.finding
    items = tuple(
        words.paragraph(
            say(
                "{label}: was {before}, now {after}.",
                label=words.feature(change.feature),
                before=words.as_recorded(change.feature, change.before),
                after=words.as_recorded(change.feature, change.after),
            )
        )
        for change in brief.corrections
        if not words.is_confidential(change.feature)
    )
    blocks: list[Block] = [Items(items)] if items else []
    if isinstance(found, Explanation):
        passes = say("We ran the same scoring again with the corrected details. Your application passes.")
        fails = say("We ran the same scoring again with the corrected details. Your application still does not pass.")
        blocks.append(words.paragraph(passes if found.outcome == "approved" else fails))
    elif brief.repriced is not None:
        amount = words.money(abs(brief.repriced))
        if not brief.repriced:
            effect = say("At the same rates, the corrected details do not change your price.")
        elif brief.repriced < 0:
            effect = say(
                "At the same rates, your price is {amount} lower, before tax and other charges.", amount=amount
            )
        else:
            effect = say(
                "At the same rates, your price is {amount} higher, before tax and other charges.", amount=amount
            )
        blocks.append(words.paragraph(effect))
    yield Section("findings", say("What we corrected"), tuple(blocks), origin="model")
