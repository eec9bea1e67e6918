"""Commands for validators."""

import sys
import time
from argparse import Namespace
from contextlib import ExitStack
from pathlib import Path

from cli.terminal import say, show
from engine.errors import InputError
from workflows.alibi import environment
from workflows.printer import Printer
from workflows.report.progress import Stage
from workflows.report.settings import read_settings
from workflows.review import open_files

STAGES: dict[Stage, str] = {
    "loading": "Loading the model",
    "model": "Measuring each feature's effect",
    "outcome": "Shuffling features against the outcomes",
    "reasons": "Checking the reasons",
    "groups": "Comparing groups",
    "charts": "Drawing the charts",
    "printing": "Making the PDF",
}
SPARE_SHOWN = 12


class _ProgressLines:
    """A line for each stage. It updates on a terminal; in a log it is repeated every ten seconds."""

    def __init__(self) -> None:
        self._stage, self._shown, self._live = "", 0.0, sys.stderr.isatty()

    def __call__(self, stage: Stage, done: float) -> None:
        if stage != self._stage or time.monotonic() - self._shown > (0.2 if self._live else 10):
            self._stage, self._shown = stage, time.monotonic()
            print(f"{done:4.0%} {STAGES[stage]:<40}", end="\r" if self._live else "\n", file=sys.stderr, flush=True)

    def __enter__(self) -> "_ProgressLines":
        return self

    def __exit__(self, *exception: object) -> None:
        print(f"{'':<45}\r" if self._live else "", end="", file=sys.stderr)


def report(options: Namespace) -> None:
    files = open_files(options.pack)
    given = {"version": options.model_version, "groups": options.group}
    given |= {name: getattr(options, name) for name in ("audience", "outcome", "people")}
    settings = read_settings(files, {key: value for key, value in given.items() if value is not None}, options.settings)
    if options.people and not options.workspace:
        raise InputError("--people matches a workspace's contests to groups. Name the workspace with --workspace.")
    with ExitStack() as stack:
        desk = None
        if options.workspace:
            from cli.workspace import open_desk

            # Opening would create it, and a slip in its name would then pass for a workspace without contests.
            if "://" not in options.workspace and not Path(options.workspace).expanduser().is_dir():
                raise InputError(f"{options.workspace}: there is no workspace here. Check the name.")
            desk = stack.enter_context(open_desk(options.workspace))
        printer, progress = stack.enter_context(Printer()), stack.enter_context(_ProgressLines())
        printer.warm_up()
        progress("loading", 0)
        from workflows.report.writing import write_report  # It loads scikit-learn and matplotlib.

        written = write_report(files, settings, options.out, printer, progress, desk)
    for line in written.lines():
        show(line)
    if written.spare_columns and not (settings.outcome and settings.groups):
        spare = ", ".join(written.spare_columns[:SPARE_SHOWN])
        say(f"The reference has other columns ({spare}). Name outcomes with --outcome, and groups with --group.")
    say(f"The report is in {written.pdf}, and its figures are in {written.figures}.")


def setup_alibi(options: Namespace) -> None:
    environment.set_up(options.python, say)
    say("Second opinions now include alibi's anchor.")
