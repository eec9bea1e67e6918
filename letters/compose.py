"""From a brief to a letter, with whatever stops it from going out."""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import get_args

from engine.results import Hold, Walk
from letters import contest_text, decision_text, legal, premium_text
from letters.brief import ABOUT_A_CONTEST, Brief
from letters.document import Enclosure, Letter, Paragraph, Place, Section
from letters.regime import Regime, load_regime
from letters.wording import Wording
from locales.language import SOURCE, UntranslatedError, language

MAX_ADDRESS_LINES = 8
MAX_LINE = 150


def compose(brief: Brief) -> Letter:
    """A held letter is still composed as far as it can be, so that the handler can read the draft."""
    holds: list[Hold] = []
    regime = load_regime(brief.regime, brief.files)
    if regime is None:
        holds.append(Hold("unknown-regime", (brief.regime,)))
        regime = load_regime("us")
        assert regime is not None
        regime = regime.model_copy(update={"parts": {}})
    try:
        words = Wording(brief.spec, language(brief.locale, "letters", regime.country))
        letter = _written(brief, regime, words)
    except UntranslatedError:
        holds.append(Hold("unknown-locale", (brief.locale,)))
        words = Wording(brief.spec, language(SOURCE))
        letter = replace(_written(brief, regime, words), holds=())
    return replace(letter, holds=tuple(dict.fromkeys([*holds, *letter.holds, *_envelope_holds(brief, letter)])))


def _written(brief: Brief, regime: Regime, words: Wording) -> Letter:
    say, spec, person = words.say, brief.spec, brief.applicant
    title, sections = _content(brief, words)
    sections += _next_step(brief, words)
    added = legal.required_by(regime, brief, words, sections)
    if brief.kind == "explanation" or (brief.notice == "premium" and brief.kind in ("premium", "corrected")):
        present = {section.part for section in added.sections}
        wanted = ["all-factors", "method", "data-used"] if brief.kind == "explanation" else ["data-used"]
        added.sections += (s for name in wanted if name not in present for s in legal.ANNEXES[name](brief, words))
    enclosures = _enclosures(brief, words, added.enclosures)
    sections += added.sections
    sections.append(_sign_off(brief, words, sections, enclosures))
    greeting = words.paragraph(say("Dear {name},", name=person.name or "…"))
    if isinstance(brief.finding, Walk) and brief.finding.tenure_raised and not regime.tenure_may_raise_price:
        words.holds += [Hold("tenure-raised")] if brief.kind in ("premium", "corrected") else []
    return Letter(
        kind=brief.kind,
        language=words.language.tag,
        regime=brief.regime,
        paper=spec.letter.paper or regime.paper,
        large_print=brief.choices.large_print,
        date=brief.date,
        sender=spec.sender,
        recipient=tuple(filter(None, (person.name, *person.address))),
        references=(words.language.date(brief.date), say("Reference: {id}", id=brief.decision.id)),
        title=title,
        sections=(Section("greeting", None, (greeting,), "top"), *_in_order(sections)),
        page_label=words.language.template("Page {page} of {pages}"),
        banner=say("Sample: not a real decision") if spec.sample else None,
        enclosures=enclosures,
        checklist=tuple(added.checklist),
        holds=tuple(words.holds),
    )


def _content(brief: Brief, words: Wording) -> tuple[str, list[Section]]:
    say, walk = words.say, brief.finding if isinstance(brief.finding, Walk) else None
    if brief.kind in ABOUT_A_CONTEST:
        assert brief.complaint is not None
        sections = list(contest_text.sections(brief, brief.complaint, words))
        return contest_text.title(brief, brief.complaint, words), sections
    own = list(contest_text.free_sections(brief, words))
    if brief.kind == "explanation":
        title, sections = say("How we made our decision"), list(_explanation(brief, words))
    elif walk:
        title = premium_text.title(walk, words)
        sections = [*premium_text.notice(brief, walk, words), *premium_text.what_you_can_do(brief, walk, words)]
    else:
        title, sections = decision_text.title(brief, words), list(decision_text.notice(brief, words))
    if brief.kind == "corrected":
        if brief.replaces:
            notice = words.stress(
                "**This letter corrects and replaces our letter of {date}.**", date=words.language.date(brief.replaces)
            )
        else:
            notice = words.stress("**This letter corrects and replaces our earlier letter.**")
        sections.insert(0, Section("correction", None, (notice,), "top"))
        sections += (replace(section, can_wait=True) for section in contest_text.corrections(brief, words))
    if not walk and brief.kind != "incomplete" and not any(section.part == "reasons" for section in sections):
        words.holds.append(Hold("no-reason"))
    return title, [*sections, *own]


def _explanation(brief: Brief, words: Wording) -> Iterator[Section]:
    say, found = words.say, brief.finding
    if isinstance(found, Walk):
        price = say("You asked us to explain your price of {amount}.", amount=words.money(found.later.premium))
        yield Section("action", None, (words.paragraph(price),), "top")
        yield from premium_text.reasons(found, words)
        yield from premium_text.what_you_can_do(brief, found, words)
    else:
        opening = words.paragraph(say("You asked us to explain our decision."), decision_text.who_decided(brief, words))
        yield Section("action", None, (opening,), "top")
        yield from decision_text.reasons(brief, words, in_full=True)
        yield from decision_text.remedy(brief, words, in_full=True)
    yield from (replace(section, can_wait=True) for section in contest_text.corrections(brief, words))


def _contact(brief: Brief, words: Wording) -> Paragraph:
    sender, who = brief.spec.sender, words.setting("contact")
    if sender.phone and who:
        return words.stress("Call {contact} at **{phone}**.", contact=who, phone=sender.phone)
    if sender.phone:
        return words.stress("Call us at **{phone}**.", phone=sender.phone)
    return words.stress("Write to us at **{address}**.", address=sender.email or ", ".join(sender.address))


def _next_step(brief: Brief, words: Wording) -> list[Section]:
    say, days = words.say, brief.spec.letter.review_days
    if brief.kind in ABOUT_A_CONTEST or brief.kind == "incomplete":
        return [Section("contact", say("If you have questions"), (_contact(brief, words),), "next")]
    review = words.paragraph(
        _contact(brief, words),
        say("Tell us about any mistake, or anything we missed."),
        say("A person who can change the decision will review it, free."),
        words.count("We will reply within {count} day.", "We will reply within {count} days.", days) if days else None,
    )
    done = brief.kind in ("decline", "explanation")
    blocks = (review, words.paragraph(say("Otherwise, you do not need to do anything."))) if done else (review,)
    return [Section("review", say("If something is wrong"), blocks, "next")]


def _sign_off(brief: Brief, words: Wording, sections: Sequence[Section], enclosures: Sequence[Enclosure]) -> Section:
    follows = {section.origin for section in sections if section.place == "back"}
    pointer: Paragraph | None
    if follows == {"law"}:
        pointer = words.stress("**Your legal rights follow this letter.**")
    elif "law" in follows:
        pointer = words.stress("**More details and your legal rights follow this letter.**")
    else:
        pointer = words.stress("**More details follow this letter.**") if follows else None
    blocks = [words.paragraph(pointer, words.say("Ask us if you need large print or another format."))]
    if enclosures:
        labels = words.language.listed([enclosure.label for enclosure in enclosures])
        blocks.append(words.paragraph(words.say("Enclosed: {enclosures}.", enclosures=labels)))
    blocks.append(words.paragraph(words.say("Sincerely,\n{sender}", sender=brief.spec.sender.name)))
    return Section("sign-off", None, tuple(blocks), "closing")


def _enclosures(brief: Brief, words: Wording, required: Sequence[str]) -> tuple[Enclosure, ...]:
    return tuple(
        Enclosure(entry.file, words.required(entry.label, f"enclosures.{name}.label"), brief.files.assets[entry.file])
        for name, entry in brief.spec.enclosures.items()
        if name in (*required, *brief.choices.enclosures) or brief.kind in entry.kinds
    )


def _in_order(sections: Sequence[Section]) -> Iterator[Section]:
    """By place, with the sections that share a heading together under it."""
    first_with = {(section.place, section.heading): at for at, section in reversed(list(enumerate(sections)))}
    places = get_args(Place)

    def position(at: int) -> tuple[int, bool, int]:
        section = sections[at]
        grouped = section.heading and section.origin == "law"
        is_annex = section.place == "back" and section.origin != "law"
        return places.index(section.place), is_annex, first_with[section.place, section.heading] if grouped else at

    heading = None
    for at in sorted(range(len(sections)), key=position):
        section = sections[at]
        yield replace(section, heading=None) if section.heading == heading and section.origin == "law" else section
        heading = section.heading


def _envelope_holds(brief: Brief, letter: Letter) -> Iterator[Hold]:
    person = brief.applicant
    prefix = "joint_" if brief.choices.applicant else ""
    yield from (Hold("missing-fact", (prefix + name,)) for name in ("name", "address") if not getattr(person, name))
    if len(person.address) > MAX_ADDRESS_LINES or any(len(line) > MAX_LINE for line in letter.recipient):
        yield Hold("address-too-long")
    everything = "".join([*letter.recipient, *letter.references, *(t for s in letter.sections for t in s.texts())])
    # WeasyPrint can put right-to-left text in the wrong order, and drops control characters.
    for character in () if everything.isascii() and everything.replace("\n", "").isprintable() else set(everything):
        if unicodedata.bidirectional(character) in ("R", "AL", "RLO", "RLE", "RLI", "LRO"):
            yield Hold("right-to-left")
        elif unicodedata.category(character) in ("Cc", "Cs") and character not in "\n\t\r":
            yield Hold("unprintable", (f"U+{ord(character):04X}",))
