"""A finding as the JSON of `explain --json` and of a case file."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from engine.decisions import Decision
from engine.results import Anchor, Change, Condition, Explanation, Finding, Hold, Line, Walk
from workflows.holds import describe
from workflows.review import recorded_reasons

Json = dict[str, Any]


def finding_json(
    decision: Decision, finding: Finding | None, holds: Iterable[Hold], anchor: Anchor | None = None
) -> Json:
    if isinstance(finding, Explanation):
        body = _explanation(finding) | ({"anchor": _anchor(anchor)} if anchor else {})
    elif finding:
        body = _walk(finding)
    else:
        body = {"outcome": decision.recorded_outcome or "declined", "reasons": [], "method": "recorded, not checked"}
    if own := recorded_reasons(decision, finding):
        body["recorded_reasons"] = list(own)
    described = [{"code": hold.cause, "message": hold.message, "way_out": hold.way_out} for hold in describe(holds)]
    return {"id": decision.id, **body, "holds": described}


def _plain(value: Any) -> Any:
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 1e15 else value


def _explanation(found: Explanation) -> Json:
    body: Json = {
        "outcome": found.outcome,
        "score": found.score,
        "raw": found.raw,
        "reference": asdict(found.reference),
        "contributions": found.contributions,
        "reasons": [
            {"code": reason.code, "lead": reason.lead, "feature": reason.feature, "rule": reason.breach is not None}
            for reason in found.reasons
        ],
        "others_counted": found.others_counted,
        "model_version": found.model_version,
        "method": found.method,
        "is_estimate": found.is_estimate,
    }
    if found.remedy:
        options = [list(map(_change, option)) for option in found.remedy.options]
        body["remedy"] = {"status": found.remedy.status, "proved": found.remedy.proved, "options": options}
        body["remedy"]["unusual"] = [option[0].unusual for option in found.remedy.options]
    return body


def _change(change: Change) -> Json:
    ends = {} if change.low is None and change.high is None else {"low": change.low, "high": change.high}
    return {key: _plain(value) for key, value in {"feature": change.feature, "to": change.to, **ends}.items()}


def _anchor(anchor: Anchor) -> Json:
    return vars(anchor) | {"conditions": list(map(_condition, anchor.conditions))}


def _condition(condition: Condition) -> Json:
    if condition.among is not None:
        return {"feature": condition.feature, "among": list(map(_plain, condition.among))}
    return {"feature": condition.feature, "low": _plain(condition.low), "high": _plain(condition.high)}


def _walk(walk: Walk) -> Json:
    def reason(line: Line) -> Json:
        return {"code": line.code, "lead": line in walk.leads, "kind": line.kind}

    start = {"previous_premium": str(walk.start)}
    return {
        **(start if walk.earlier else {"previous_premium": None, "typical_premium": str(walk.start)}),
        "premium": str(walk.later.premium),
        "lines": [{"kind": line.kind, "code": line.code, "amount": str(line.amount)} for line in walk.lines],
        "reasons": [reason(line) for line in (*walk.leads, walk.opposing) if line],
        "savings": [{"feature": s.feature, "to": _plain(s.to), "amount": str(s.amount)} for s in walk.savings],
        "terms": [
            {
                "date": str(term.date),
                "model_version": term.model_version,
                "price": str(term.price),
                "gap": str(term.gap),
            }
            for term in (walk.earlier, walk.later)
            if term
        ],
        "method": walk.method,
        "is_estimate": walk.is_estimate,
    }
