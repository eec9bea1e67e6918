"""The demo, and the commands that explain a file of decisions."""

from pathlib import Path
from typing import Any

from cli.parser.common import add_command, add_letter_choices, add_terms, count, iso_date


def add_commands(commands: Any) -> None:
    demo = add_command(commands, "demo", "window.demo", "open the window on a made-up sample workspace")
    demo.add_argument("--folder", type=Path, help="where to keep its packs, decisions and workspace")
    demo.add_argument("--no-window", action="store_true", help="only build it")

    add_command(
        commands, "doctor", "doctor.doctor", "check this installation by explaining a case and printing each language"
    )

    explain = add_command(commands, "explain", "packs.explain", "explain decisions or premiums", "pack", "decisions")
    explain.add_argument("--id", help="only this one")
    explain.add_argument("--json", action="store_true", help="one JSON object a line")
    explain.add_argument(
        "--second-opinion", action="store_true", help="also ask LIME, shap and alibi about each decline"
    )
    add_terms(explain)

    letters = add_command(
        commands, "letters", "packs.letters", "write a letter for each row that needs one", "pack", "decisions"
    )
    letters.add_argument("--out", type=Path, required=True, metavar="DIR")
    letters.add_argument("--id", help="only this one")
    add_letter_choices(letters)
    letters.add_argument("--kind", choices=("explanation", "corrected"), help="instead of the notice")
    letters.add_argument("--date", type=iso_date, help="the date on the letters (default: today)")
    letters.add_argument("--also", action="append", default=[], choices=("text", "html"), help="beside each PDF")
    letters.add_argument("--jobs", type=count, metavar="N", help="processes that make PDFs (default: one a core)")
    letters.add_argument("--scheduler", metavar="ADDRESS", help="make the PDFs on this Dask cluster instead")
    letters.add_argument("--merge", type=count, metavar="N", help="also write print files of N letters each")
    letters.add_argument("--workspace", metavar="W", help="also import the rows, and keep the letters as issued")
