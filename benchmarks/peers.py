"""The peers, each installed by uv in an environment of its own."""

import shutil
import subprocess
import sys
from dataclasses import dataclass
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path

from benchmarks.places import BUILD, kept

# Every peer reads the model with the versions that wrote it.
_MODEL_LIBRARIES = tuple(f"{name}=={version(name)}" for name in ("lightgbm", "scikit-learn", "skops"))
# DiCE asks for XGBoost, which asks for a large library for graphics cards that nothing here calls.
_LEFT_OUT = "nvidia-nccl-cu12\nnvidia-nccl-cu13\n"


@dataclass(frozen=True)
class Peer:
    title: str
    pin: str
    python: str = "3.12"
    also: tuple[str, ...] = _MODEL_LIBRARIES

    def __str__(self) -> str:
        return f"{self.title} {self.pin.partition('==')[2]}"


PEERS = {
    "shap": Peer("shap", "shap==0.55.0"),
    "shapiq": Peer("shapiq", "shapiq==1.8.0"),
    "woodelf": Peer("Woodelf", "woodelf-explainer==0.4.8"),
    "nice": Peer("NICE", "nicex==0.2.3", "3.11"),
    "dice": Peer("DiCE", "dice-ml==0.12"),
    "treecf": Peer("treecf", "treecf==0.3.2"),
    # Later versions forbid production use without a paid licence.
    "alibi": Peer("alibi", "alibi==0.9.4", "3.11", (*_MODEL_LIBRARIES, "click")),
    "weasyprint": Peer("WeasyPrint", f"weasyprint=={version('weasyprint')}", "{}.{}".format(*sys.version_info), ()),
}


class NotInstalledError(Exception):
    pass


@cache
def python_of(contender: str) -> Path:
    """The interpreter that runs a contender. A peer is installed on first use, and again when its pins change."""
    if contender not in PEERS:
        return Path(sys.executable)
    peer = PEERS[contender]
    return kept(BUILD / "peers" / contender, [repr(peer)], partial(_install, peer)) / "bin" / "python"


def _install(peer: Peer, folder: Path) -> None:
    print(f"Installing {peer}…", file=sys.stderr)
    _uv("venv", "--no-project", "--python", peer.python, folder)
    (folder / "left-out.txt").write_text(_LEFT_OUT)
    _uv("pip", "install", "--python", folder, "--excludes", folder / "left-out.txt", peer.pin, *peer.also)


def _uv(*arguments: str | Path) -> None:
    if not shutil.which("uv"):
        raise SystemExit("The peers are installed with uv. Run `pip install uv`.")
    done = subprocess.run(["uv", "--quiet", *arguments], capture_output=True, text=True, check=False)
    if done.returncode:
        raise NotInstalledError(done.stderr.strip())
