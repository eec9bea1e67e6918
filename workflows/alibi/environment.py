"""Finding and setting up alibi's environment. Setting it up is the only step that uses the network."""

import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from engine.errors import InputError
from workflows.exports import writing_to
from workflows.places import home

REQUIREMENTS = Path(__file__).with_name("requirements.txt")
# alibi 0.9.4 needs versions of Pillow and scikit-image that were never built for a later Python.
PYTHON = "3.11"


def folder() -> Path:
    return Path(os.environ.get("CONTESTABLE_ALIBI") or home() / "alibi")


def interpreter() -> Path | None:
    """None unless the set-up ran to its end."""
    return _python() if _receipt().is_file() and _python().is_file() else None


def set_up(python: Path | None, say: Callable[[str], None]) -> None:
    """Safe to run again: it completes or repairs what is there."""
    base = _base_python(python)
    with writing_to(folder()):
        if folder().exists() and any(folder().iterdir()) and not (folder() / "pyvenv.cfg").is_file():
            raise InputError(f"{folder()}: holds other files. Set CONTESTABLE_ALIBI to a new or empty folder.")
        _receipt().unlink(missing_ok=True)
    say(f"Downloading alibi into {folder()}. It takes about 1 GB.")
    _run("The environment could not be made", *base, "-m", "venv", folder())
    _run("alibi could not be installed", _python(), "-I", "-m", "pip", "install", "--quiet", "-r", REQUIREMENTS)
    _run("alibi was installed but does not load", _python(), "-I", "-c", "from alibi.explainers import AnchorTabular")
    with writing_to(_receipt()):
        shutil.copy(REQUIREMENTS, _receipt())


def _python() -> Path:
    return folder() / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")


def _receipt() -> Path:
    return folder() / "installed.txt"


def _base_python(named: Path | None) -> list[str]:
    own = [] if getattr(sys, "frozen", False) else [[sys.executable]]
    for command in [[str(named)]] if named else [*own, [f"python{PYTHON}"], ["py", f"-{PYTHON}"]]:
        try:
            answer = subprocess.run([*command, "--version"], capture_output=True, text=True, check=False).stdout
        except OSError:
            continue
        if answer.startswith(f"Python {PYTHON}."):
            return command
    problem = f"{named}: is not Python {PYTHON}" if named else f"Python {PYTHON} was not found"
    raise InputError(f"{problem}, and alibi needs that version. Install it, and name it with --python.")


def _run(failure: str, *command: str | Path) -> None:
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode:
        cause = "\n".join((done.stderr or done.stdout).strip().splitlines()[-3:])
        raise InputError(f"{folder()}: {failure}. Check the network and the free space, then run this again.\n{cause}")
