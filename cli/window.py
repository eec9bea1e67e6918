"""Launching the window."""

import os
import sys
from argparse import Namespace
from types import ModuleType

from cli.terminal import say
from engine.errors import ContestableError


def application() -> ModuleType:
    try:
        import gui.app
    except ImportError as error:
        raise ContestableError(f"The window needs a system library: {error}. Install it: see the README.") from error
    return gui.app


def _launch(workspace: str | None) -> None:
    # Qt aborts the process if it finds no screen.
    if sys.platform == "linux" and not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))):
        raise ContestableError(
            "There is no screen to open the window on. Run it on a desktop, or see `contestable --help`."
        )
    application().run(workspace)


def open_window(options: Namespace) -> None:
    _launch(options.window_workspace)


def demo(options: Namespace) -> None:
    from workflows.demo import build_demo

    workspace = build_demo(options.folder, say)
    say(f"The demo is made up. Its packs, decisions and workspace are in {workspace.parent}.")
    if not options.no_window:
        _launch(str(workspace))
