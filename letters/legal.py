"""Adds what the regime requires to a letter, and checks off each part."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal

from engine.results import Hold, Walk
from engine.schema import Label
from letters import annexes
from letters.brief import Brief
from letters.circumstances import Facts, conditions
from letters.document import Block, Items, Requirement, Section
from letters.regime import Part, Regime, placeholders
from letters.wording import Wording, filled
from locales.language import UntranslatedError

ANNEXES = {"data-used": annexes.data_used, "all-factors": annexes.all_factors, "method": annexes.method}


@dataclass
class Additions:
    sections: list[Section] = field(default_factory=list)
    enclosures: list[str] = field(default_factory=list)
    checklist: list[Requirement] = field(default_factory=list)


def required_by(regime: Regime, brief: Brief, words: Wording, written: Sequence[Section]) -> Additions:
    facts, added = Facts(brief, regime, words), Additions()
    for name, part in applicable_parts(regime, brief, words).items():
        templates = [_worded(line, words, name) for line in part.text]
        quoted = {
            fact: getattr(facts, fact) for fact in (*part.needs, *(p for t in templates for p in placeholders(t)))
        }
        missing = sorted(fact for fact, value in quoted.items() if value is None)
        if missing and part.optional:
            continue
        present = any(section.part == (part.annex or name) for section in (*written, *added.sections))
        if part.enclosure:
            missing += [] if part.enclosure in brief.spec.enclosures else [f"enclosures.{part.enclosure}"]
            added.enclosures += [] if missing else [part.enclosure]
        elif part.annex:
            added.sections += [] if present else ANNEXES[part.annex](brief, words)
        elif not templates:
            missing += [] if present else ["section"]
        if templates and not missing and (blocks := tuple(_blocks(templates, quoted))):
            heading = part.heading and _worded(part.heading, words, name)
            added.sections.append(Section(name, heading or None, blocks, part.place, "law", prescribed=part.prescribed))
        added.checklist.append(Requirement(part.title, part.cite, met=not missing))
        # A section that could not be written has already said why.
        if missing and not (missing == ["section"] and words.holds):
            words.holds.append(Hold("missing-part", (part.title, part.cite, *missing)))
    return added


def applicable_parts(regime: Regime, brief: Brief, words: Wording) -> dict[str, Part]:
    """A corrected notice needs all that the notice did."""
    kinds, met = {brief.kind, brief.notice if brief.kind == "corrected" else brief.kind}, conditions(brief, words)
    return {
        name: part
        for name, part in regime.parts.items()
        if kinds.intersection(part.kinds) and part.applies(met, brief.date) and _rose_enough(part, brief)
    }


def _rose_enough(part: Part, brief: Brief) -> bool:
    if part.rise_from is None and part.rise_above is None:
        return True
    walk = brief.finding
    if not isinstance(walk, Walk) or walk.earlier is None:
        return False
    threshold = Decimal(repr(part.rise_above if part.rise_from is None else part.rise_from)) * walk.start
    return walk.change > threshold if part.rise_from is None else walk.change >= threshold


def _worded(label: Label, words: Wording, part: str) -> str:
    """Plain text in a regime is English, and is looked up in the catalogue."""
    if isinstance(label, str):
        try:
            return words.language.template(label)
        except UntranslatedError:
            label = {"en": label}
    return words.required(label, f"parts.{part}")


def _blocks(templates: Sequence[str], facts: dict[str, object]) -> Iterator[Block]:
    for template in templates:
        whole = facts.get(template[1:-1])
        if not isinstance(whole, Items):
            yield filled(template, facts)
        elif whole.items:
            yield whole
