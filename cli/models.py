"""The commands of a model's owner."""

from argparse import Namespace

from cli.terminal import say, say_problems, show
from workflows.check import forecast, model_lines
from workflows.printer import Printer
from workflows.review import load_pack, open_files, read_rows
from workflows.runs import Run

SAMPLE_LETTERS = 5


def check(options: Namespace) -> bool:

    pack = load_pack(open_files(options.pack))
    for line in model_lines(pack):
        show(line)
    found = forecast(pack, read_rows(pack, options.decisions) if options.decisions else None)
    for line in found.lines():
        show(line)
    say_problems([row.problem for row in found.bad_rows])
    if options.samples:
        samples = [row for row in found.needing_letters if not row.holds][:SAMPLE_LETTERS]
        with Printer() as printer:
            written = list(Run(options.samples, [row.decision.id for row in samples], printer).write(samples))
        say(f"{sum(row.status == 'written' for row in written)} sample letters are in {options.samples}.")
    say("The pack is valid.")
    return not options.decisions or not (found.bad_rows or any(row.holds for row in found.rows))
