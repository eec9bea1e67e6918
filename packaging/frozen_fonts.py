"""Runs first in the frozen app: points Fontconfig at the fonts that it carries, as well as the system's."""

import os
import sys
from pathlib import Path

os.environ.setdefault("FONTCONFIG_FILE", str(Path(sys._MEIPASS, "fonts", "fonts.conf")))
