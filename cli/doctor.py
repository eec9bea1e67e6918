"""`contestable doctor`."""

from argparse import Namespace

from cli.terminal import show
from cli.window import application
from workflows.doctor import examine


def doctor(options: Namespace) -> bool:
    all_well = True
    for passed, line in examine({"Window": lambda: application().check_parts()}):
        show(f"{'ok    ' if passed else 'FAILED'} {line}")
        all_well &= passed
    return all_well
