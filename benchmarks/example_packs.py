"""The real examples, built once."""

import tomllib
from pathlib import Path

from benchmarks.places import BUILD, ROOT, data_folder, kept
from examples import build as examples


def names(kind: str) -> list[str]:
    manifests = {name: ROOT / "examples" / name / "pack.toml" for name in examples.EXAMPLES}
    return [name for name, path in manifests.items() if tomllib.loads(path.read_text("utf-8"))["kind"] == kind]


def built_example(name: str) -> Path:
    recipe = [(ROOT / "examples" / path).read_text("utf-8") for path in ("build.py", f"{name}/pack.toml")]
    return kept(BUILD / "examples" / name, recipe, lambda folder: examples.build(name, data_folder(), folder))
