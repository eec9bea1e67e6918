"""Install all that Contestable needs, then run it. It needs only Python 3.11 or newer.

python3 packaging/bootstrap.py demo      open the demo
python3 packaging/bootstrap.py test      run the tests
python3 packaging/bootstrap.py install   only install
python3 packaging/bootstrap.py app       build the self-contained app
"""

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
EXTRAS = {"demo": "", "install": "", "test": "[test,lint]", "app": "[app]"}
DEBIAN = """
    fonts-noto-cjk libharfbuzz-subset0 libpango-1.0-0 libpangoft2-1.0-0 libgomp1
    libdbus-1-3 libegl1 libfontconfig1 libgl1 libxcb-cursor0 libxcb-icccm4 libxcb-image0 libxcb-keysyms1
    libxcb-randr0 libxcb-render-util0 libxcb-shape0 libxcb-xkb1 libxkbcommon-x11-0 libsm6 libice6
"""
FEDORA = """
    google-noto-sans-cjk-fonts pango libgomp
    mesa-libEGL mesa-libGL libxkbcommon-x11 xcb-util-cursor xcb-util-keysyms xcb-util-wm
"""
WINDOWS = (
    "PDFs need Pango. Install MSYS2, run `pacman -S mingw-w64-ucrt-x86_64-pango` in it, and set\n"
    "WEASYPRINT_DLL_DIRECTORIES to its ucrt64\\bin folder."
)


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def run(*command: "str | Path") -> None:
    if subprocess.run(command, cwd=ROOT).returncode:
        sys.exit(f"This step failed: {' '.join(map(str, command))}")


def output_of(*command: str) -> str:
    return subprocess.run(command, capture_output=True, text=True).stdout


def install_system_packages(task: str) -> None:
    as_root = [] if os.name == "nt" or os.geteuid() == 0 else ["sudo"]
    if shutil.which("apt-get"):
        wanted = DEBIAN.split() + (["binutils"] if task == "app" else [])
        if not output_of(sys.executable, "-m", "ensurepip", "--version"):
            wanted.append(f"python3.{sys.version_info.minor}-venv")
        missing = [name for name in wanted if "ok installed" not in output_of("dpkg-query", "-Wf", "${Status}", name)]
        apt = [*as_root, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
        steps = [[*apt, "update"], [*apt, "install", "-y", "--no-install-recommends", *missing]]
    elif shutil.which("dnf"):
        missing = [name for name in FEDORA.split() if "not installed" in output_of("rpm", "-q", name)]
        steps = [[*as_root, "dnf", "install", "-y", *missing]]
    elif shutil.which("brew"):
        missing = [name for name in ("pango", "libomp") if not output_of("brew", "list", "--versions", name)]
        steps = [["brew", "install", *missing]]
    else:
        if not os.environ.get("WEASYPRINT_DLL_DIRECTORIES"):
            say(WINDOWS if os.name == "nt" else "Install Pango, OpenMP and Noto Sans CJK with your package manager.")
        return
    if missing:
        say(f"Installing system libraries and fonts: {' '.join(missing)}")
        for step in steps:
            run(*step)


def install_python_packages(extras: str) -> None:
    settings = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "packaging/pins.txt"))
    done = ENVIRONMENT / f"installed-{hashlib.sha256(settings + extras.encode()).hexdigest()[:16]}"
    if done.exists():
        return
    say(f"Installing Contestable and its Python packages in {ENVIRONMENT}")
    if not shutil.which("pip", path=PROGRAMS):
        run(sys.executable, "-m", "venv", ENVIRONMENT)
    pip = [PROGRAMS / "python", "-m", "pip", "--disable-pip-version-check"]
    run(*pip, "install", "--quiet", "--constraint", "packaging/pins.txt", "--editable", f".{extras}")
    done.touch()


def main(task: str = "", *arguments: str) -> int:
    if task not in EXTRAS or sys.version_info < (3, 11):
        sys.exit(__doc__)
    install_system_packages(task)
    install_python_packages(EXTRAS[task])
    say(f"Installed. The command is {PROGRAMS / 'contestable'}")
    commands: dict[str, list[str | Path]] = {
        "demo": [PROGRAMS / "contestable", "demo"],
        "test": [
            PROGRAMS / "python",
            "-m",
            "pytest",
            "--numprocesses",
            "auto",
            "--maxprocesses",
            "4",
            "--dist",
            "loadfile",
        ],
        "app": [PROGRAMS / "python", "packaging/build_app.py"],
    }
    if (
        task == "demo"
        and sys.platform == "linux"
        and not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")))
    ):
        say("There is no screen, so the demo is built but its window is not opened.")
        arguments += ("--no-window",)
    return subprocess.run([*commands[task], *arguments], cwd=ROOT).returncode if task in commands else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
