"""Asks alibi for a decline's anchor, and answers its questions with the native model's decisions.

alibi cannot take gaps or special codes, so it is given each value's rank in its column, with those ranked lowest.
"""

import json
import math
import re
import subprocess
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from engine.anchor import MAX_CONDITIONS, TARGET
from engine.arrays import Flags, Floats, Ints
from engine.errors import ContestableError
from engine.fields import Field
from engine.results import Condition
from engine.validation.bins import is_quantity
from engine.validation.decision_subject import DecisionSubject

WORKER = Path(__file__).with_name("worker.py")
TIMEOUT_SECONDS = 120
MAX_ROWS = 10_000
_CONDITION = re.compile(r"(?:(?P<above>[\d.]+) < )?f(?P<at>\d+) (?P<test><=|>|=) (?P<rank>[\d.]+)")


class AlibiError(ContestableError):
    """Its process ended, or was stopped for taking too long, without an answer."""


@dataclass(frozen=True)
class AlibiAnchor:
    conditions: tuple[tuple[Condition, ...], ...]
    """For each feature, the tests of which a row has to meet one: a range, and any gap or special codes."""
    claimed_precision: float
    """alibi's own figure, on the rows that it made up."""
    real_rows: int
    real_precision: float | None
    coverage: float
    library: str


def alibi_anchor(python: Path, subject: DecisionSubject, case: Floats) -> AlibiAnchor:
    table = np.vstack([case, subject.model.reference])
    ranked = [_ranked(field, table[:, at]) for at, field in enumerate(subject.fields)]
    levels, ranks = [values for values, _ in ranked], np.column_stack([places for _, places in ranked])

    def declined(rows: list[list[int]]) -> list[bool]:
        values = np.column_stack([known[column] for known, column in zip(levels, np.array(rows).T, strict=True)])
        return list(subject.is_adverse(values).tolist())

    job = {
        "case": ranks[0].tolist(),
        "rows": np.random.default_rng(0).permutation(ranks[1:])[:MAX_ROWS].tolist(),
        "categories": {at: len(levels[at]) for at, field in enumerate(subject.fields) if field.spec.is_category},
        "target": TARGET,
        "size": MAX_CONDITIONS,
    }
    answer = _converse(python, job, declined)
    conditions, covered = [], np.ones(len(table) - 1, np.bool_)
    for at, allowed in (_allowed(text, levels) for text in answer["conditions"]):
        covered &= allowed[ranks[1:, at]]
        conditions.append(_tests(subject.fields[at], levels[at], allowed))
    return AlibiAnchor(
        conditions=tuple(conditions),
        claimed_precision=answer["precision"],
        real_rows=int(covered.sum()),
        real_precision=float((~subject.policy.reference_approved[covered]).mean()) if covered.any() else None,
        coverage=float(covered.mean()),
        library=f"alibi {answer['version']}",
    )


def _ranked(field: Field, column: Floats) -> tuple[Floats, Ints]:
    """The column's distinct values with the quantities last, and each row's place among them."""
    values, places = np.unique(column, return_inverse=True)
    order = np.argsort(is_quantity(field, values), kind="stable")
    return values[order], np.argsort(order)[places]


def _allowed(text: str, levels: list[Floats]) -> tuple[int, Flags]:
    """alibi gives a condition only as text, such as “3.00 < f2 <= 7.50”. Returns its column and the ranks that pass."""
    if not (found := _CONDITION.fullmatch(text)):
        raise AlibiError(text)
    at, rank = int(found["at"]), float(found["rank"])
    ranks = np.arange(len(levels[at]))
    passing = {"<=": ranks <= rank, ">": ranks > rank, "=": ranks == rank}[found["test"]]
    return at, passing & (ranks > float(found["above"] or -math.inf))


def _tests(field: Field, levels: Floats, allowed: Flags) -> tuple[Condition, ...]:
    quantity = is_quantity(field, levels)
    tests = []
    if len(inside := levels[allowed & quantity]):
        low, high = inside[0] > levels[quantity][0], inside[-1] < levels[quantity][-1]
        tests.append(Condition(field.name, float(inside[0]) if low else None, float(inside[-1]) if high else None))
    if len(codes := levels[allowed & ~quantity]):
        tests.append(Condition(field.name, among=tuple(map(field.decode, codes.tolist()))))
    return tuple(tests)


def _converse(python: Path, job: object, outcomes: Callable[[list[list[int]]], list[bool]]) -> Any:
    pipe, message = subprocess.PIPE, job
    with (
        suppress(OSError, json.JSONDecodeError),
        subprocess.Popen(
            [python, "-I", WORKER], stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, text=True
        ) as worker,
    ):
        watchdog = threading.Timer(TIMEOUT_SECONDS, worker.kill)
        watchdog.start()
        try:
            assert worker.stdout
            while True:
                print(json.dumps(message), file=worker.stdin, flush=True)
                if "rows" not in (reply := json.loads(worker.stdout.readline())):
                    return reply
                message = outcomes(reply["rows"])
        finally:
            watchdog.cancel()
            worker.kill()
    raise AlibiError("no answer")
