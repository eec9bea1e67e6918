"""Where a case stands: what is due, which letter comes next, and what holds it."""

import datetime
from dataclasses import dataclass, replace
from functools import cached_property

from casework import clocks
from casework.case import ANSWERS, Case, Contest
from casework.clocks import Deadline
from casework.events import CaseImported
from casework.queue import NO_DEADLINE, State, Summary
from engine.errors import InputError
from engine.holds import needs_letter
from engine.pack_files import PackFiles
from engine.results import Finding, Hold, Walk
from letters.brief import ABOUT_A_CONTEST, NOTICES, Brief, Choices, Complaint, Kind
from letters.regime import Regime, load_regime
from locales.interface import tr
from workflows.review import Draft, recorded_reasons


@dataclass(frozen=True)
class Position:
    case: Case
    files: PackFiles
    today: datetime.date

    @cached_property
    def _plain_brief(self) -> Brief:
        case, found, review = self.case, self.case.finding, self.case.review
        reasons = case.own_reasons or recorded_reasons(case.decision, found)
        brief = Brief(self.files, case.decision, found, self.today, corrections=case.corrections, own_reasons=reasons)
        if review and isinstance(found, Walk) and isinstance(review.finding, Walk):
            return replace(brief, repriced=review.finding.later.price - found.later.price)
        return replace(brief, finding=review.finding) if review else brief

    @cached_property
    def regime(self) -> Regime:
        """The pack's, if the row names one that is not known. The letter is held for that."""
        regime = load_regime(self._plain_brief.regime, self.files) or load_regime(
            self.files.spec.regime.lower(), self.files
        )
        assert regime is not None
        return regime

    @property
    def notice(self) -> Kind:
        return self._plain_brief.notice

    @property
    def own_reasons(self) -> tuple[str, ...]:
        return self._plain_brief.own_reasons

    @cached_property
    def needs_notice(self) -> bool:
        overturned = any(contest.closing and contest.closing.result == "overturned" for contest in self.case.contests)
        return needs_letter(self.case.decision, self.case.finding) and not (overturned and not self.case.decision.terms)

    @cached_property
    def unnotified(self) -> list[int]:
        """The applicants who are still owed a notice."""
        if not self.needs_notice or self.case.decision.notice_sent:
            return []
        told = {sent.applicant for sent in self.case.sent_since_import if sent.kind in (*NOTICES, "corrected")}
        return [] if None in told else [at for at in range(len(self.case.decision.applicants)) if at not in told]

    @cached_property
    def _first_import(self) -> int:
        """The event that brought in this decision or, for a policy, its latest term."""
        decision = self.case.decision
        imports = ((entry.seq, entry.event) for entry in self.case.history if isinstance(entry.event, CaseImported))
        return next(seq for seq, event in imports if not decision.terms or event.decision.date == decision.date)

    @cached_property
    def earlier_notice(self) -> datetime.date | None:
        """The date of the last notice about this same decision or term."""
        notices = (sent for sent in reversed(self.case.sent) if sent.kind in (*NOTICES, "corrected"))
        return next((sent.date for sent in notices if sent.seq > self._first_import), self.case.decision.notice_sent)

    @cached_property
    def kinds(self) -> list[Kind]:
        """The letters that make sense for this case."""
        about_decision: list[Kind] = [self.notice, "explanation"] if self.needs_notice else []
        about_decision += ["corrected"] if self.needs_notice and self.earlier_notice else []
        return [*about_decision, *(ABOUT_A_CONTEST if self.case.contest else ())]

    @cached_property
    def next_letter(self) -> Choices | None:
        contest = self.case.contest
        if contest and self._awaits_answer(contest):
            if contest.status == "closed":
                return Choices("final-response")
            if not contest.acknowledged:
                return Choices("acknowledgement")
            deadline = clocks.answer_deadline(self.regime, self.files.spec, contest)
            told = any(sent.kind == "delay" for sent in contest.sent)
            if not told and (deadline.due - self.today).days <= 3:
                return Choices("delay")
        return self.next_notice

    @cached_property
    def next_notice(self) -> Choices | None:
        if not self.unnotified:
            return None
        return Choices("corrected" if self.owes_correction else self.notice, applicant=self.unnotified[0])

    @property
    def owes_correction(self) -> bool:
        """The case was amended after a notice had gone out."""
        if not self.unnotified:
            return False
        before = self.case.sent[: len(self.case.sent) - len(self.case.sent_since_import)]
        return any(sent.seq > self._first_import and sent.kind in (*NOTICES, "corrected") for sent in before)

    @cached_property
    def holds(self) -> tuple[Hold, ...]:
        """Those of the notice that is still to be sent."""
        return self.draft(self.next_notice).holds if self.next_notice else ()

    @cached_property
    def deadlines(self) -> list[Deadline]:
        decision, spec = self.case.decision, self.files.spec
        deadlines: list[Deadline] = []
        if self.needs_notice:
            sent = None if self.unnotified else self.earlier_notice
            deadlines += clocks.notice_deadlines(self.regime, spec, decision.date or self.case.history[0].day, sent)
        if self.case.contest:
            deadlines += clocks.contest_deadlines(self.regime, spec, self.case.contest)
        return sorted(deadlines, key=lambda deadline: deadline.due)

    @cached_property
    def summary(self) -> Summary:
        case, contest = self.case, self.case.contest
        state: State
        if contest and (contest.status != "closed" or self._awaits_answer(contest)):
            state = "to-answer" if contest.status == "closed" else contest.status
        elif self.unnotified:
            state = "held" if self.holds else "to-send"
        else:
            state = "closed" if contest else "sent" if self.needs_notice else "no-letter"
        return Summary(
            id=case.id,
            name=case.decision.name or "",
            pack=self.files.spec.name,
            state=state,
            hold=self.holds[0].cause if self.holds else "",
            owner=case.owner,
            due=min((deadline.due for deadline in self.deadlines if deadline.met is None), default=NO_DEADLINE),
            is_open=state not in ("closed", "sent", "no-letter"),
            is_contested=contest is not None,
        )

    def draft(self, choices: Choices, other_terms: Finding | None = None) -> Draft:
        """`other_terms` is a walk between two terms of the handler's choice."""
        kind, contest = choices.kind or self.notice, self.case.contest
        if kind not in self.kinds:
            raise InputError(
                tr("This case does not call for that letter. Choose from: {kinds}.", kinds=", ".join(self.kinds) or "–")
            )
        if not 0 <= choices.applicant < len(self.case.decision.applicants):
            raise InputError(tr("This case has no such applicant."))
        brief = replace(self._plain_brief, choices=choices, replaces=self.earlier_notice)
        if other_terms:
            brief = replace(brief, finding=other_terms, corrections=(), repriced=None)
        if contest:
            due = clocks.answer_deadline(self.regime, self.files.spec, contest).due
            closing = None if contest.is_open else contest.closing
            outcome = (closing.outcome, closing.result, closing.redress) if closing else (None, None, None)
            brief = replace(brief, complaint=Complaint(contest.received, contest.grounds, due, *outcome))
        return Draft.of(brief, self.case.resolved_holds)

    def _awaits_answer(self, contest: Contest) -> bool:
        withdrawn = contest.closing and contest.closing.outcome == "withdrawn"
        return not withdrawn and not any(sent.kind in ANSWERS for sent in contest.sent)
