"""Build the self-contained app in dist/contestable, with third-party notices, and check it with `doctor`."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from importlib.metadata import distributions
from pathlib import Path

from PySide6.QtGui import QImage

ROOT = Path(__file__).resolve().parent.parent
APP = ROOT / "dist/contestable"
QT_NOTICE = (
    "Qt and PySide6 are used under the GNU LGPL, version 3. Their libraries are separate files in this folder and\n"
    "may be replaced. Their source is published by the Qt Project."
)


def python_notices() -> Iterator[str]:
    """Of every package in the build's environment, which includes all that were bundled."""
    for package in sorted(distributions(), key=lambda package: package.name.lower()):
        licence = package.metadata.get("License-Expression") or package.metadata.get("License") or ""
        files = [file for file in package.files or [] if file.name.upper().startswith(("LICEN", "COPYING", "NOTICE"))]
        texts = [
            Path(file.locate()).read_text("utf-8", "replace") for file in files if file.suffix not in (".py", ".pyc")
        ]
        yield "\n\n".join([f"{package.name} {package.version}", licence, *texts])


def system_notices() -> Iterator[str]:
    """Of the system's libraries and fonts that were copied in, where the system can say whose they are."""
    if shutil.which("dpkg-query"):
        names = [f"*/{path.name}" for pattern in ("*.so*", "fonts/*.ttc") for path in (APP / "_internal").glob(pattern)]
        owners = subprocess.run(["dpkg-query", "--search", *names], capture_output=True, text=True).stdout
        for package in sorted({line.partition(":")[0] for line in owners.splitlines()}):
            if (notice := Path("/usr/share/doc", package, "copyright")).is_file():
                yield f"{package}\n\n{notice.read_text('utf-8', 'replace')}"
    for folder in filter(None, os.environ.get("WEASYPRINT_DLL_DIRECTORIES", "").split(";")):
        for notice in sorted(Path(folder).parent.glob("share/licenses/*/*")):
            yield f"{notice.parent.name}\n\n{notice.read_text('utf-8', 'replace')}" if notice.is_file() else ""


def main() -> None:
    (ROOT / "build").mkdir(exist_ok=True)
    QImage(str(ROOT / "gui/icon.svg")).scaledToWidth(256).save(str(ROOT / "build/icon.png"))
    subprocess.run(
        [sys.executable, "-m", "PyInstaller", "--noconfirm", "packaging/contestable.spec"], cwd=ROOT, check=True
    )
    notices = [QT_NOTICE, (ROOT / "letters/fonts/OFL.txt").read_text("utf-8"), *python_notices(), *system_notices()]
    (APP / "THIRD-PARTY-NOTICES.txt").write_text(f"\n\n{'=' * 100}\n\n".join(notices), "utf-8")
    shutil.copy(ROOT / "LICENSE", APP)
    if sys.platform == "linux":
        shutil.copy(ROOT / "packaging/contestable.desktop", APP)
        shutil.copy(ROOT / "gui/icon.svg", APP / "contestable.svg")
    if sys.platform == "darwin":
        for name in ("LICENSE", "THIRD-PARTY-NOTICES.txt"):
            shutil.copy(APP / name, ROOT / "dist")
    subprocess.run([APP / "contestable", "doctor"], check=True)


if __name__ == "__main__":
    main()
