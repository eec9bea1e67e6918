"""The anchor: the widest short rule under which applicants are declined at least 95% of the time."""

import zlib
from collections.abc import Callable, Sequence

import numpy as np
from scipy.special import betaincinv

from engine.anchor_space import AnchorSpace, Rule, merged
from engine.arrays import Cells, Floats, Ints
from engine.kernels.rules import best_conditions, tally
from engine.policy import Policy
from engine.results import Anchor

TARGET = 0.95
MAX_CONDITIONS = 4
# The 5% risk of a false claim is shared between the attempt on real rows and the one after it.
REAL_RISK, PERTURBED_RISK = 0.045, 0.005
SAMPLE = 400
PENALTIES = np.array([2.0, 15.0])
BEAM = 2
MARGINS = np.array([1.0, 2.4, 3.2, 4.5])
BANDIT_FIELDS = 7
BANDIT_STEPS = 6
ROUNDS = ((32, 10), (96, 4), (320, 1))
"""The perturbed rows that each candidate gets in a round, and the candidates that survive it."""
SAFE, HOPELESS = 0.99, 0.9


class AnchorSearch:
    def __init__(self, policy: Policy) -> None:
        self._space = AnchorSpace(policy)
        self._everyone = self._tally(())

    def __call__(self, values: Floats, cells: Cells, likely_fields: Callable[[], Sequence[int]]) -> Anchor:
        """`likely_fields` ranks the fields by their part in the decline."""
        space = self._space
        case, spans = space.place(cells)
        random = np.random.default_rng(zlib.crc32(cells.tobytes()))
        confirmed = None
        # Testing in a fixed order, safest first, and stopping at the first failure spends the risk only once.
        for rule in self._beam_search(case, spans):
            if _lower_bound(*space.held_out.count(rule), REAL_RISK) < TARGET:
                break
            confirmed = rule
        rule = self._bandit_search(case, spans, likely_fields(), random) if confirmed is None else confirmed

        real_hits, real_rows = space.held_out.count(rule)
        extra_rows = max(0, SAMPLE - real_rows) if confirmed is None else 0
        hits = real_hits + (int(space.perturbed_declines([rule], extra_rows, case, random)[0]) if extra_rows else 0)
        bound = _lower_bound(hits, real_rows + extra_rows, PERTURBED_RISK if confirmed is None else REAL_RISK)
        return Anchor(
            conditions=space.conditions(rule, values),
            precision=hits / (real_rows + extra_rows),
            lower_bound=bound,
            coverage=(real_rows + space.searched.count(rule)[1]) / space.population,
            # Perturbed rows may add to the real ones, but not outvote them.
            met=bound >= TARGET and real_hits + 1 >= TARGET * real_rows,
            measured_on="perturbed" if extra_rows else "real",
            real_rows=real_rows,
            perturbed_rows=extra_rows,
            population=space.population,
            base_rate=space.base_rate,
            perturbed_precision=int(space.perturbed_declines([rule], SAMPLE, case, random)[0]) / SAMPLE,
        )

    def _tally(self, rule: Rule) -> Ints:
        half = self._space.searched
        return tally(half.rows, half.declined, half.meeting(rule), self._space.slots)

    def _beam_search(self, case: Cells, spans: Ints) -> list[Rule]:
        """On the searched half, the widest rule for each margin of safety, safest first."""
        widest: dict[int, tuple[float, Rule]] = {}
        extended: dict[Rule, tuple[Floats, Ints]] = {}

        def longer(rule: Rule, criterion: int, field: int) -> Rule:
            first, last = extended[rule][1][criterion, field].tolist()
            return tuple(sorted({*rule, (field, first, last)}))

        def extend(rule: Rule) -> Floats:
            if rule not in extended:
                counts = self._tally(rule) if rule else self._everyone
                extended[rule] = merits, _ = best_conditions(counts, case, spans, TARGET, PENALTIES, MARGINS)
                for criterion, field in list(enumerate(merits.argmax(axis=1).tolist()))[len(PENALTIES) :]:
                    # A further condition has to earn its place with more than a stray row.
                    merit = merits[criterion, field] * 0.99 ** len(rule)
                    if merit > widest.get(criterion, (0.0, ()))[0]:
                        widest[criterion] = merit, longer(rule, criterion, field)
            return extended[rule][0]

        beams: list[list[Rule]] = [[()] for _ in PENALTIES]
        for _ in range(MAX_CONDITIONS):
            for criterion, beam in enumerate(beams):
                merits = np.array([extend(rule)[criterion] for rule in beam])
                best: dict[frozenset[int], Rule] = {}
                for at in np.argsort(-merits, axis=None, kind="stable")[: 2 * BEAM].tolist():
                    rule = longer(beam[at // len(case)], criterion, at % len(case))
                    best.setdefault(frozenset([part[0] for part in rule]), rule)
                    if len(best) == BEAM:
                        break
                beams[criterion] = list(best.values())
        # Early cuts were chosen before the later ones were known, so each is chosen once more.
        for criterion in sorted(widest)[:2]:
            rule = widest[criterion][1]
            for dropped in range(len(rule)):
                extend(rule[:dropped] + rule[dropped + 1 :])
        ladder = [widest[criterion][1] for criterion in sorted(widest, reverse=True)]
        return list(dict.fromkeys([*ladder, ()]))

    def _bandit_search(
        self, case: Cells, spans: Ints, likely_fields: Sequence[int], random: np.random.Generator
    ) -> Rule:
        """Grow a rule greedily. Each step adds a condition, or narrows one that the rule has."""
        conditions = {
            self._space.widened(field, int(first), int(last), spans[field], share)
            for field in likely_fields[:BANDIT_FIELDS]
            for first, last in ((case[field], spans[field, 1]), (spans[field, 0], case[field]))
            for share in (0.0, 0.1)
        }
        conditions = set(filter(self._space.excludes_anyone, conditions))
        rule: Rule = ()
        best: tuple[float, Rule] = (0.0, ())
        for step in range(BANDIT_STEPS):
            longer = {merged((*rule, condition)) for condition in conditions} - {rule}
            candidates = sorted(candidate for candidate in longer if len(candidate) <= MAX_CONDITIONS)
            if not candidates:
                break
            precision, rule = self._most_precise(candidates, case, random)
            best = max(best, (precision, rule))
            # More steps gain a point or two, which is no use to a rule that is far from the target.
            if precision >= SAFE or (step + 1 >= MAX_CONDITIONS and best[0] < HOPELESS):
                break
        return best[1]

    def _most_precise(self, candidates: Sequence[Rule], case: Cells, random: np.random.Generator) -> tuple[float, Rule]:
        """Successive halving. Each candidate is judged as it will be in the end: on real rows, made up to SAMPLE."""
        space = self._space
        real = np.array([space.searched.count(candidate) for candidate in candidates])
        real_weight, real_precision = np.minimum(1, real[:, 1] / SAMPLE), real[:, 0] / np.maximum(1, real[:, 1])
        hits, drawn = np.zeros(len(candidates)), np.zeros(len(candidates))
        alive = np.arange(len(candidates))
        for rows_each, survivors in ROUNDS:
            if len(short := alive[real_weight[alive] < 1]):
                hits[short] += space.perturbed_declines([candidates[at] for at in short], rows_each, case, random)
                drawn[short] += rows_each
            precision = real_weight * real_precision + (1 - real_weight) * hits / np.maximum(1, drawn)
            # Among candidates that look safe, the wider wins.
            merit = np.minimum(precision, 0.995) + 1e-3 * real[:, 1] / space.population
            alive = alive[np.argsort(-merit[alive], kind="stable")[:survivors]]
        return float(precision[alive[0]]), candidates[alive[0]]


def _lower_bound(hits: int, rows: int, risk: float) -> float:
    """The one-sided Clopper-Pearson bound on a share."""
    return float(betaincinv(hits, rows - hits + 1, risk)) if hits else 0.0
