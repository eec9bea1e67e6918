"""A draft written and checked in one step, for the window."""

from pathlib import Path

from engine.errors import InputError
from engine.pack_files import MANIFEST
from letters.regime import load_regime, regime_codes
from locales.interface import tr
from workflows.check import checked_pack, forecast, model_lines
from workflows.drafting.survey import Survey
from workflows.drafting.writing import Answers, write_pack


def regimes() -> list[tuple[str, str]]:
    """Each one's name and code."""
    return [(regime.name, code) for code in regime_codes(None) if (regime := load_regime(code, None))]


def draft_and_check(found: Survey, answers: Answers, folder: Path) -> list[str]:
    """What to tell the owner. Once the draft is written, its faults are things to do and no longer errors."""
    open_keys = write_pack(found, answers, folder)
    lines = [tr("The draft is in {file}. Open it in a text editor to finish it.", file=str(folder / MANIFEST)), ""]
    if open_keys:
        return [*lines, tr("These are still to be answered: {keys}.", keys=", ".join(open_keys))]
    try:
        pack = checked_pack(folder)
        return [*lines, *model_lines(pack), *forecast(pack, None).lines()]
    except InputError as error:
        return [*lines, str(error)]
