"""The longer accounts that follow a letter: the data used, every factor, and how the system works."""

from collections.abc import Iterator, Mapping

from engine.results import Explanation, Walk
from engine.schema import Value
from letters import premium_text
from letters.brief import Brief
from letters.document import Block, Items, Row, Section, Table
from letters.wording import Wording

NOTICEABLE_SHARE = 0.02


def facts_used(brief: Brief) -> Mapping[str, Value]:
    found = brief.finding
    return found.later.facts if isinstance(found, Walk) else found.facts if found else brief.decision.facts


def data_used(brief: Brief, words: Wording) -> Iterator[Section]:
    say, facts, features = words.say, facts_used(brief), brief.spec.features
    earlier = brief.finding.earlier if isinstance(brief.finding, Walk) else None
    names = [name for name in features if name in facts and not words.is_confidential(name)]
    if not names:
        return
    sources = {
        "customer": say("You"),
        "bureau": brief.spec.bureau.name if brief.spec.bureau else say("A credit bureau"),
        "own": say("Our records"),
        "other": say("Another provider"),
        None: say("Ask us"),
    }
    with_sources = any(features[name].source for name in names)
    head = [say("Detail"), *([say("Before"), say("Now")] if earlier else [say("Value")])]
    rows = []
    for name in names:
        values = [term[name] for term in ([earlier.facts, facts] if earlier else [facts]) if name in term]
        cells = [words.as_recorded(name, value) for value in values]
        cells = [""] * (len(head) - 1 - len(cells)) + cells
        source = [sources[features[name].source]] if with_sources else []
        rows.append(Row((words.feature(name), *cells, *source), strong=len(set(cells)) > 1))
    blocks: list[Block] = [
        words.paragraph(say("Please check these details. If one is wrong, tell us and we will correct it."))
    ]
    blocks.append(Table((*head, *([say("Source")] if with_sources else [])), tuple(rows)))
    if any(map(words.is_confidential, facts)):
        blocks.append(words.paragraph(say("We have left out some details that are confidential to our business.")))
    yield Section("data-used", say("The details we used"), tuple(blocks), "back", "model")


def all_factors(brief: Brief, words: Wording) -> Iterator[Section]:
    say, found = words.say, brief.finding
    if isinstance(found, Walk):
        if brief.kind != "explanation" and len(found.lines) <= premium_text.TABLE_LINES + 1:
            return  # The letter's own table has them all.
        yield Section(
            "all-factors", say("Every step of your price"), (premium_text.table(found, words),), "back", "model"
        )
    elif found and not found.score_passed:
        harm: dict[str, float] = {}
        for code, share in found.contributions.items():
            label = words.printed_reason(code)
            harm[label] = harm.get(label, 0.0) + found.adverse * share
        least = NOTICEABLE_SHARE * max(map(abs, harm.values()))

        def effect(amount: float) -> str:
            return (
                say("Little or none")
                if abs(amount) <= least
                else say("Against you")
                if amount > 0
                else say("In your favor")
            )

        rows = tuple(Row((label, effect(harm[label]))) for label in sorted(harm, key=lambda label: -harm[label]))
        opening = words.paragraph(say("The factor that counted most against you comes first."))
        yield Section(
            "all-factors",
            say("Everything that counted"),
            (opening, Table((say("Factor"), say("Effect")), rows)),
            "back",
            "model",
        )


def method(brief: Brief, words: Wording) -> Iterator[Section]:
    say, found = words.say, brief.finding
    if isinstance(found, Explanation):
        compared = {
            "just-approved": say(
                "To find your reasons, we compared your details with those of past applicants who just pass."
            ),
            "approved": say("To find your reasons, we compared your details with those of past applicants who pass."),
            "all": say("To find your reasons, we compared your details with those of past applicants."),
        }
        steps = [
            say("A computer model turns your details into a score. The score has to pass a mark that we set."),
            compared[found.reference.name],
            say("We checked your reasons against version {version} of the model.", version=found.model_version),
        ]
    elif found and found.is_checked:
        steps = [say("A computer model turns your details into a price.")]
        if found.earlier:
            steps.append(say("First we priced your earlier details at our new rates. Then we put in your new details."))
        steps.append(
            say("We checked your price against version {version} of the model.", version=found.later.model_version)
        )
    else:
        return
    yield Section("method", say("How our system works"), (Items(tuple(map(words.paragraph, steps))),), "back", "model")
