"""Where a user's own data is kept."""

import os
from pathlib import Path

import platformdirs


def home() -> Path:
    return Path(os.environ.get("CONTESTABLE_HOME") or platformdirs.user_data_dir("contestable", False))


def default_workspace() -> str:
    return str(home() / "workspace")
