"""Every command and option. `run` names the function that carries a command out."""

from argparse import Action, ArgumentParser, RawDescriptionHelpFormatter
from typing import Any

from cli.parser import cases, contests, letters, models, record, reports

EXIT_STATUS = (
    "exit status:\n  0  all done\n  1  done but for rows held or failed, or verify found damage\n  2  unusable input"
)


def build_parser() -> ArgumentParser:
    parser = ArgumentParser(
        "contestable",
        description="Explain a model's decision, write the letter, and record the contest.\n"
        "With no command, opens the window.",
        epilog=EXIT_STATUS,
        formatter_class=RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    parser.add_argument("--workspace", dest="window_workspace", metavar="W", help="the workspace to open in the window")
    parser.set_defaults(run="window.open_window")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for group in (models, letters, cases, contests, record, reports):
        group.add_commands(commands)
    return parser


class _Version(Action):
    def __call__(self, parser: ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version

        print(f"contestable {version('contestable')}")
        parser.exit()
