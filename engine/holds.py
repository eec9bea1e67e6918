"""What the model and the record, between them, say against sending a letter."""

from collections.abc import Iterator

from engine.decisions import Decision
from engine.parsing import reproduces
from engine.results import Explanation, Finding, Hold
from engine.schema import DecisionSpec


def needs_letter(decision: Decision, finding: Finding | None) -> bool:
    """The firm's record counts before the model's outcome."""
    if decision.recorded_outcome is None:
        return not isinstance(finding, Explanation) or finding.outcome == "declined" or decision.notice == "incomplete"
    return decision.recorded_outcome == "declined" or (bool(decision.terms) and decision.recorded_outcome == "approved")


def is_override(decision: Decision, explanation: Explanation) -> bool:
    """Whether a person declined what the model approves."""
    return decision.recorded_outcome == "declined" and explanation.outcome == "approved"


def record_holds(spec: DecisionSpec, decision: Decision, explanation: Explanation) -> Iterator[Hold]:
    """Doubts that this is the decision that was really made."""
    if decision.recorded_outcome is None and not spec.final:
        yield Hold("unconfirmed")
    if decision.recorded_score is None:
        if decision.model_version is None and len(spec.models) > 1:
            yield Hold("version-unknown", (explanation.model_version,))
    elif not reproduces(decision.recorded_score, explanation.score):
        yield Hold("score-differs", (repr(decision.recorded_score), f"{explanation.score:.6g}"))
    if is_override(decision, explanation) and not decision.recorded_reasons:
        yield Hold("outcome-differs")
