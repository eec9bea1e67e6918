"""What each statement in a letter rests on."""

from collections.abc import Iterator

from engine.results import Explanation, Walk
from letters.document import Section
from locales.interface import current, tr
from workflows.review import Draft
from workflows.story import handler_wording, story


def evidence(draft: Draft) -> Iterator[tuple[str, list[str]]]:
    """Each section that is not standard wording, by its first words, with its grounds."""
    for section in draft.letter.sections:
        opening = next(section.texts(), "")
        if section.origin == "person":
            yield opening, [tr("A person's words: recorded, not checked.")]
        elif section.origin == "model":
            yield opening, list(_grounds(draft, section))


def _grounds(draft: Draft, section: Section) -> Iterator[str]:
    brief, found = draft.brief, draft.brief.finding
    words, told = handler_wording(brief.spec), story(brief.spec, brief.decision, brief.finding)
    if section.part == "data-used":
        yield tr("The values that were imported, with any corrections on the record.")
    elif section.part in ("remedy", "savings"):
        yield tr("The printed values were put through the model's own library.")
        yield from told.changes
    elif isinstance(found, Explanation) and section.part == "reasons":
        for reason in found.reasons:
            values = {"reason": words.reason(reason.code), "feature": words.feature(reason.feature)}
            values["value"] = words.as_recorded(reason.feature, found.facts[reason.feature])
            if reason.breach:
                yield tr("{reason}: a rule fired on {feature} ({value}).", **values)
            else:
                share = current().number(round(found.adverse * found.contributions[reason.code], 3))
                rows = current().number(found.reference.rows)
                yield tr(
                    "{reason}: {share} against, measured on {rows} past applicants. {feature} ({value}) did most.",
                    share=share,
                    rows=rows,
                    **values,
                )
        yield from (told.technical[0], found.method)
    elif isinstance(found, Walk) and section.part == "reasons" and told.waterfall:
        yield from told.waterfall.lines()
    else:
        yield from told.technical
