"""The engine beside its peers: on the standard workload against the targets, and on the other shapes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from statistics import median

import numpy as np
import pandas as pd

from benchmarks.contenders.job import MOST_CASES, Job
from benchmarks.judge import AnchorQuality, judge_anchors, judge_remedies, largest_difference
from benchmarks.peers import PEERS
from benchmarks.report import Report, duration, figure
from benchmarks.trial import Trial, run_trial
from benchmarks.workload import SHAPES, built

US = "contestable"
MEMORY_LIMIT = 2000
HEADER = ("Work", "Library", "Median", "9 in 10 within", "Times ours", "Cases", "Set-up", "Peak MB", "Quality")


@dataclass(frozen=True)
class Work:
    title: str
    peers: tuple[str, ...]
    steps: int
    lead: float
    """How many times as fast as the fastest peer we mean to be on the standard workload."""
    per_row: bool = False
    stretch: int = 1
    """How many times the usual time it gets."""


WORKS = {
    "scoring": Work("Scoring, a row in a batch", ("native",), 20, 5, per_row=True),
    "contributions": Work("Contributions, 1,000 reference rows", ("shapiq", "shap"), MOST_CASES, 10),
    "contributions_large": Work("Contributions, 20,000 reference rows", ("shapiq", "shap"), MOST_CASES, 100),
    "contributions_batch": Work("Contributions, a case in a batch, with set-up", ("woodelf",), 3, 2, per_row=True),
    "remedy": Work("Remedy", ("nice", "treecf", "dice"), MOST_CASES, 2),
    "remedy_proved": Work("Remedy, proved", ("treecf",), MOST_CASES, 500),
    # alibi's time varies thirtyfold by case, so its median needs more of them.
    "anchor": Work("Anchor", ("alibi",), MOST_CASES, 100, stretch=3),
    "whole": Work("Whole explanation", (), MOST_CASES, 40),
}
# The usual recipe for a whole explanation.
RECIPE = {"contributions": "shap", "remedy": "dice", "anchor": "alibi"}
# The other shapes leave out the works and peers that take many times longer than another on the standard one.
ON_SHAPES = {
    "scoring": ("native",),
    "contributions": ("shapiq", "shap"),
    "contributions_batch": ("woodelf",),
    "remedy": ("nice", "treecf"),
    "anchor": ("alibi",),
    "whole": (),
}


@cache
def _compile_kernels() -> None:
    """So that no trial's set-up or memory includes it. The part on commands measures it."""
    for work in ("anchor", "whole"):
        run_trial(US, work, built("standard"), steps=20, seconds=1, patience=120)


class Contest:
    """The trials on one workload."""

    def __init__(self, shape: str, seconds: float, patience: int) -> None:
        _compile_kernels()
        self._job = Job(built(shape))
        self._seconds, self._patience = seconds, patience
        self.trials: dict[str, dict[str, Trial]] = {}

    def run(self, work: str, peers: Sequence[str]) -> Iterator[tuple[object, ...]]:
        """Yields a row of the table for each contender."""
        trials = self.trials[work] = {}
        seconds = self._seconds * WORKS[work].stretch
        for name in (US, *peers):
            trials[name] = run_trial(name, work, self._job.folder, WORKS[work].steps, seconds, self._patience)
            yield self._row(work, trials[name])

    def lead(self, work: str, peer: str) -> float:
        """The peer's median time over ours, on the cases that both finished. Zero if we finished none."""
        pairs = list(zip(self.trials[work][US].seconds, self.trials[work][peer].seconds, strict=False))
        return median(theirs for _, theirs in pairs) / median(ours for ours, _ in pairs) if pairs else 0.0

    def least_lead(self, work: str) -> tuple[float, str] | None:
        """Over the fastest peer that gave any answer, with its name."""
        answered = [name for name, trial in self.trials[work].items() if name != US and trial.seconds]
        return min(((self.lead(work, name), self._title(name)) for name in answered), default=None)

    def largest_disagreement(self) -> float:
        """With any peer, on scores and contributions. Speed counts only if the answers are the same."""
        numeric = (trials for work, trials in self.trials.items() if work.startswith(("scoring", "contributions")))
        pairs = ((trials[US].answers, trial.answers) for trials in numeric for trial in trials.values())
        return max(largest_difference(ours, theirs) for ours, theirs in pairs if ours and theirs)

    def anchors(self, contender: str, cases: int | None = None) -> AnchorQuality:
        unseen = pd.DataFrame(self._job.unseen, columns=self._job.names)
        return judge_anchors(unseen, self._job.is_declined, self.trials["anchor"][contender].answers[:cases])

    def _title(self, contender: str) -> str:
        native = "LightGBM" if self._job.is_lightgbm else "scikit-learn"
        return str(PEERS.get(contender) or ("Contestable" if contender == US else native))

    def _row(self, work: str, trial: Trial) -> tuple[object, ...]:
        names = WORKS[work].title if trial.contender == US else "", self._title(trial.contender)
        if not trial.seconds:
            return (*names, "", "", "", 0, "", "", trial.problem)
        times = np.quantile(trial.seconds, [0.5, 0.9]) / (len(self._job.batch) if WORKS[work].per_row else 1)
        lead = "" if trial.contender == US else figure(self.lead(work, trial.contender))
        notes = "; ".join(filter(None, [self._quality(work, trial), trial.problem]))
        return (
            *names,
            *map(duration, times),
            lead,
            len(trial.seconds),
            duration(trial.set_up),
            figure(trial.megabytes),
            notes,
        )

    def _quality(self, work: str, trial: Trial) -> str:
        if work.startswith("remedy"):
            return str(judge_remedies(self._job, trial.answers))
        if work == "anchor":
            return str(self.anchors(trial.contender))
        ours = self.trials[work][US]
        if trial is ours or not ours.answers:
            return ""
        return f"differs from ours by {largest_difference(ours.answers, trial.answers):.0e}"


def standard(report: Report) -> None:
    contest = Contest("standard", seconds=10, patience=120)
    report.table("Standard workload", HEADER, (row for key in WORKS for row in contest.run(key, WORKS[key].peers)))
    for key, work in WORKS.items():
        lead, peer = (contest.least_lead(key) if work.peers else _lead_over_recipe(contest)) or (0.0, "no answer")
        report.target(f"{work.title}: {work.lead}× the fastest peer", f"{figure(lead)}× {peer}", lead >= work.lead)

    _check_agreement("Standard", contest, report)
    remedies = contest.trials["remedy"][US].answers
    proved = sum(answer["proved"] for answer in remedies)
    report.target("Every remedy proved", f"{proved} of {len(remedies)}", 0 < proved == len(remedies))
    if cases := min(len(trial.answers) for trial in contest.trials["anchor"].values()):
        wider = contest.anchors(US, cases).coverage / contest.anchors("alibi", cases).coverage
        report.target("Anchor: 1.5× alibi's mean coverage", f"{wider:.2f}× on the same {cases} cases", wider >= 1.5)
        ours = contest.anchors(US)
        share = ours.met_on_real / ours.cases
        report.target("Anchor: met on real rows for 65%", f"{share:.0%}", share >= 0.65)


def _check_agreement(title: str, contest: Contest, report: Report) -> None:
    difference = contest.largest_disagreement()
    report.target(f"{title}: agrees with the peers to 1e-6", f"{difference:.0e}", difference <= 1e-6)


def _lead_over_recipe(contest: Contest) -> tuple[float, str] | None:
    parts = [contest.trials[work][peer].seconds for work, peer in RECIPE.items()]
    cases = list(zip(contest.trials["whole"][US].seconds, *parts, strict=False))
    if not cases:
        return None
    theirs = median(sum(case[1:]) for case in cases)
    return theirs / median(case[0] for case in cases), f"shap + DiCE + alibi ({duration(theirs)})"


def other_shape(shape: str, report: Report) -> None:
    contest, title = Contest(shape, seconds=1.5, patience=90), SHAPES[shape].title
    report.table(title, HEADER, (row for work, peers in ON_SHAPES.items() for row in contest.run(work, peers)))
    ours = [trials[US] for trials in contest.trials.values()]
    finished = not any(trial.problem for trial in ours)
    leads = [(*found, WORKS[work].title) for work in ON_SHAPES if (found := contest.least_lead(work))]
    lead, peer, work = min(leads, default=(0.0, "no answer", ""))
    report.target(
        f"{title}: never slower than a peer", f"least {figure(lead)}× {peer} ({work})", finished and lead >= 1
    )
    _check_agreement(title, contest, report)
    peak = max(trial.megabytes for trial in ours)
    report.target(f"{title}: under 2 GB", f"{figure(peak)} MB", finished and peak < MEMORY_LIMIT)
