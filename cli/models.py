"""The commands of a model's owner."""

import json
import sys
from argparse import Namespace
from collections.abc import Callable
from contextlib import suppress
from dataclasses import fields
from typing import Any

from cli.parser.models import number
from cli.terminal import say, say_problems, show
from engine.manifest import json_schema
from engine.schema import InputSpec
from workflows.check import checked_pack, forecast, model_lines
from workflows.review import read_rows

SAMPLE_LETTERS = 5
_YES_NO = {"y": True, "yes": True, "n": False, "no": False}.__getitem__
_SIDES = {side: side for side in ("below", "above")}.__getitem__


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.split(";") if line.strip()]


DECISION_QUESTIONS: dict[str, tuple[str, Callable[[str], Any]]] = {
    "approve": ("Is a case approved when the model's output is below the cut-off, or above it? (below/above)", _SIDES),
    "cutoff": ("What is the cut-off, on the scale of the model's own predict?", number),
    "final": ("Do the model and its rules alone decide? (y/n)", _YES_NO),
}
QUESTIONS: dict[str, tuple[str, Callable[[str], Any]]] = {
    "credit_report": ("Does it use data from a credit bureau? (y/n)", _YES_NO),
    "regime": ("Whose law do the letters follow? (us, ca, eu, uk, au, sg, cn…)", str.lower),
    "sender": ("Who sends the letters?", str),
    "address": ("At what address? Part its lines with semicolons.", _lines),
    "phone": ("And what phone number?", str),
    "regulator": ("Which authority or dispute body do the letters name?", str),
    "regulator_address": ("At what address? Part its lines with semicolons.", _lines),
}


def init(options: Namespace) -> bool:
    from workflows.drafting.survey import survey
    from workflows.drafting.writing import Answers, findings, kind_of, write_pack

    inputs = [name.strip() for name in options.inputs.split(",")] if options.inputs else None
    found = survey(options.model, options.data, options.sector, inputs, InputSpec(decimal=options.decimal))
    for line in findings(found):
        show(line)
    given = {
        field.name: value for field in fields(Answers) if (value := getattr(options, field.name)) not in (None, [])
    }
    if sys.stdin and sys.stdin.isatty():
        say("Leave an answer empty to fill it in later.")
        decides = kind_of(found, Answers(**given)) == "decision"
        for key, (question, parse) in ((DECISION_QUESTIONS if decides else {}) | QUESTIONS).items():
            needed = key not in given and (key != "regulator_address" or "regulator" in given)
            if needed and (answer := _ask(question, parse)) is not None:
                given[key] = answer
    open_keys = write_pack(found, Answers(**given), options.out)
    say(f"The draft is in {options.out / 'pack.toml'}.")
    if open_keys:
        say(f"Fill in what cannot be guessed, marked TO ANSWER: {', '.join(open_keys)}.")
    say(f"Look it over, then run: contestable check {options.out}")
    return True


def _ask(question: str, parse: Callable[[str], Any]) -> Any:
    while True:
        say(question)
        if not (text := sys.stdin.readline().strip()):
            return None
        with suppress(KeyError, ValueError):
            return parse(text)
        say(f"“{text}” is no answer to that.")


def check(options: Namespace) -> bool:
    pack = checked_pack(options.pack)
    for line in model_lines(pack):
        show(line)
    found = forecast(pack, read_rows(pack, options.decisions) if options.decisions else None)
    for line in found.lines():
        show(line)
    say_problems([row.problem for row in found.bad_rows])
    if options.samples:
        from workflows.printer import Printer
        from workflows.runs import Run

        samples = [row for row in found.needing_letters if not row.holds][:SAMPLE_LETTERS]
        with Printer() as printer:
            written = list(Run(options.samples, [row.decision.id for row in samples], printer).write(samples))
        say(f"{sum(row.status == 'written' for row in written)} sample letters are in {options.samples}.")
    say("The pack is valid.")
    return not options.decisions or not (found.bad_rows or any(row.holds for row in found.rows))


def schema(options: Namespace) -> None:
    print(json.dumps(json_schema(), indent=2))
