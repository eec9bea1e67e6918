"""What LIME, shap and alibi say about one decision, and whether they agree with us. None of it feeds a letter."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, Literal

from engine.results import Condition, Explanation
from engine.schema import PackSpec
from locales.interface import current, tr
from workflows.alibi import environment
from workflows.story import handler_wording

if TYPE_CHECKING:
    from engine.pack import Pack
    from engine.validation.kernel_shap import ShapValues
    from engine.validation.lime import Lime
    from workflows.alibi.anchor import AlibiAnchor

POOR_FIT = 0.5
SAME_VALUE = 1e-4
"""Of the sum of the contributions' sizes. Some libraries score in single precision."""
Absence = Literal["not-declined", "not-set-up", "failed"]


def second_opinion(pack: "Pack", finding: Explanation) -> "SecondOpinion":
    """It takes some seconds, and loads scikit-learn and shap."""
    from engine.validation.decision_subject import DecisionSubject
    from engine.validation.kernel_shap import shap_values
    from engine.validation.lime import lime
    from workflows.alibi.anchor import AlibiError, alibi_anchor

    subject = DecisionSubject(pack, finding.model_version)
    case = subject.model.encode([finding.facts])[0]
    alibi: AlibiAnchor | Absence = "not-set-up" if finding.outcome == "declined" else "not-declined"
    anchored: tuple[str, ...] = ()
    if finding.outcome == "declined" and (python := environment.interpreter()):
        ours = pack.explainer(finding.model_version).anchor(finding)
        anchored = tuple(condition.feature for condition in ours.conditions)
        try:
            alibi = alibi_anchor(python, subject, case)
        except AlibiError:
            alibi = "failed"
    return SecondOpinion(pack.spec, finding, lime(subject, case), shap_values(subject, case), alibi, anchored)


@dataclass(frozen=True)
class SecondOpinion:
    spec: PackSpec
    finding: Explanation
    lime: "Lime"
    shap: "ShapValues"
    alibi: "AlibiAnchor | Absence"
    anchored: tuple[str, ...]
    """The features of our own anchor."""

    def most_adverse(self, values: Mapping[str, float]) -> list[str]:
        """As many reasons as the letter leads with, if that many count against the customer by our measure."""
        adverse = self.finding.adverse
        leads = sum(reason.lead for reason in self.finding.reasons)
        count = max(1, min(leads, sum(adverse * share > 0 for share in self.finding.contributions.values())))
        return sorted(values, key=lambda code: -adverse * values[code])[:count]

    @property
    def lime_agrees(self) -> bool:
        return self._ranks_alike(self.lime.weights)

    @property
    def shap_difference(self) -> float:
        return max(abs(self.shap.values[code] - share) for code, share in self.finding.contributions.items())

    @property
    def shap_agrees(self) -> bool:
        """Exact values have to be ours. An estimate only has to rank alike."""
        if self.shap.exact:
            return self.shap_difference <= SAME_VALUE * (sum(map(abs, self.finding.contributions.values())) or 1)
        return self._ranks_alike(self.shap.values)

    @property
    def shared_with_alibi(self) -> list[str]:
        tested = [] if isinstance(self.alibi, str) else [tests[0].feature for tests in self.alibi.conditions]
        return [feature for feature in tested if feature in self.anchored]

    def as_json(self) -> dict[str, Any]:
        alibi: dict[str, Any] = {"status": self.alibi}
        if not isinstance(self.alibi, str):
            shared = self.shared_with_alibi
            alibi = {"status": "found", **asdict(self.alibi), "shared_features": shared, "agrees": bool(shared)}
        return {
            "most_adverse": self.most_adverse(self.finding.contributions),
            "lime": asdict(self.lime)
            | {"most_adverse": self.most_adverse(self.lime.weights), "agrees": self.lime_agrees},
            "shap": asdict(self.shap)
            | {
                "most_adverse": self.most_adverse(self.shap.values),
                "largest_difference": self.shap_difference,
                "agrees": self.shap_agrees,
            },
            "alibi": alibi,
        }

    def lines(self) -> list[str]:
        lines = [
            tr(
                "By our measure, this counts most against the score: {reasons}.",
                reasons=self._named(self.finding.contributions),
            )
        ]
        if any(reason.breach for reason in self.finding.reasons):
            lines.append(tr("A rule also stopped this case. LIME and shap see only the score."))
        for first, *details in map(list, (self._of_lime(), self._of_shap(), self._of_alibi())):
            lines += [first, *(f"  {detail}" for detail in details)]
        return [*lines, tr("No second opinion is used in a letter.")]

    def _ranks_alike(self, values: Mapping[str, float]) -> bool:
        return set(self.most_adverse(values)) == set(self.most_adverse(self.finding.contributions))

    def _named(self, values: Mapping[str, float]) -> str:
        words = handler_wording(self.spec)
        return "; ".join(f"{words.reason(code)} ({values[code]:+.3g})" for code in self.most_adverse(values))

    def _of_lime(self) -> Iterator[str]:
        lime, reasons = self.lime, self._named(self.lime.weights)
        if self.lime_agrees:
            yield tr("LIME agrees: {reasons}.", reasons=reasons)
        else:
            yield tr("LIME differs: {reasons}.", reasons=reasons)
        yield tr(
            "Fidelity (R² on unseen copies) {fidelity}; kernel width {width}; "
            "the same first reason in {same} of {repeats} repeats.",
            fidelity=f"{lime.fidelity:.2f}",
            width=f"{lime.kernel_width:.2f}",
            same=round(lime.stability * lime.repeats),
            repeats=lime.repeats,
        )
        if lime.fidelity < POOR_FIT:
            yield tr("Its line fits the model poorly here, so give it little weight.")
        if lime.width_matters:
            yield tr("Its first reason changes when the kernel width is halved or doubled.")

    def _of_shap(self) -> Iterator[str]:
        shap = self.shap
        values = {"library": shap.library, "reasons": self._named(shap.values)}
        if self.shap_agrees:
            yield tr("{library} agrees: {reasons}.", **values)
        else:
            yield tr("{library} differs: {reasons}.", **values)
        sizes = {"rows": current().number(shap.rows), "difference": f"{self.shap_difference:.2g}"}
        if shap.exact:
            yield tr("Exact, on all {rows} comparison rows. It differs from ours by {difference} at most.", **sizes)
        else:
            yield tr("An estimate, on {rows} comparison rows. It differs from ours by {difference} at most.", **sizes)

    def _of_alibi(self) -> Iterator[str]:
        alibi = self.alibi
        if isinstance(alibi, str):
            yield {
                "not-declined": tr("alibi was not asked: only a decline has an anchor."),
                "not-set-up": tr("alibi was not asked. To add its anchor, run: contestable setup-alibi"),
                "failed": tr("alibi gave no answer. If that happens again, run: contestable setup-alibi"),
            }[alibi]
            return
        words = handler_wording(self.spec)
        if shared := self.shared_with_alibi:
            features = "; ".join(map(words.feature, shared))
            yield tr("{library} agrees: both anchors test {features}.", library=alibi.library, features=features)
        else:
            yield tr("{library} differs: the two anchors share no feature.", library=alibi.library)
        for tests in alibi.conditions:
            values = current().listed([text for test in tests for text in self._values(test)], "or")
            yield f"{words.feature(tests[0].feature)}: {values}"
        yield tr("On the rows that it made up, {share} are declined.", share=_percent(alibi.claimed_precision))
        if alibi.real_precision is None:
            yield tr("No past applicant meets its rule.")
        else:
            yield tr(
                "Its rule covers {coverage} of past applicants, of whom {share} are declined.",
                coverage=_percent(alibi.coverage),
                share=_percent(alibi.real_precision),
            )

    def _values(self, test: Condition) -> list[str]:
        words = handler_wording(self.spec)
        if test.among is not None:
            return [words.as_recorded(test.feature, value) for value in test.among]
        low, high = (None if end is None else words.as_recorded(test.feature, end) for end in (test.low, test.high))
        if low and high:
            return [low if low == high else tr("{low} to {high}", low=low, high=high)]
        if low:
            return [tr("{value} or more", value=low)]
        return [tr("{value} or less", value=high) if high else tr("any known value")]


def _percent(share: float) -> str:
    return current().percent(int(1000 * share + 1e-9) / 10)
