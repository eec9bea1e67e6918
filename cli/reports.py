"""Commands for validators."""

from argparse import Namespace

from cli.terminal import say
from workflows.alibi import environment


def setup_alibi(options: Namespace) -> None:
    environment.set_up(options.python, say)
    say("Second opinions now include alibi's anchor.")
