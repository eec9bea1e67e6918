"""A pack's files, from its folder or from the copy that a workspace keeps. Nothing here loads a model."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from engine.errors import InputError
from engine.files import Source, read_file
from engine.manifest import parse_pack
from engine.schema import PackSpec

MANIFEST = "pack.toml"
OVERRIDES = ("regimes", "templates")


@dataclass(frozen=True, eq=False)
class PackFiles:
    spec: PackSpec
    manifest: Source
    origin: Path | Mapping[str, bytes]

    @classmethod
    def open(cls, path: Path) -> "PackFiles":
        folder = path.parent if path.name == MANIFEST else path
        if not (folder / MANIFEST).is_file():
            raise InputError(f"{folder}: there is no {MANIFEST} here. Name the folder that holds the pack.")
        return cls._from(folder)

    @classmethod
    def restore(cls, snapshot: Mapping[str, bytes]) -> "PackFiles":
        return cls._from(snapshot)

    @classmethod
    def _from(cls, origin: Path | Mapping[str, bytes]) -> "PackFiles":
        manifest = _source(origin, MANIFEST)
        return cls(parse_pack(manifest), manifest, origin)

    @property
    def is_snapshot(self) -> bool:
        return not isinstance(self.origin, Path)

    @cached_property
    def assets(self) -> Mapping[str, bytes]:
        """The files that letters are made with: logo, enclosures, and the firm's own regimes and templates."""
        named = [self.spec.letter.logo, *(enclosure.file for enclosure in self.spec.enclosures.values())]
        if isinstance(self.origin, Path):
            found = (path for folder in OVERRIDES for path in self.origin.glob(f"{folder}/*") if path.is_file())
            names = [path.relative_to(self.origin).as_posix() for path in found]
        else:
            names = [name for name in self.origin if name.partition("/")[0] in OVERRIDES]
        return {name: self.source(name).content for name in sorted({*names, *filter(None, named)})}

    def source(self, name: str) -> Source:
        return _source(self.origin, name)


def _source(origin: Path | Mapping[str, bytes], name: str) -> Source:
    if isinstance(origin, Path):
        return Source(read_file(origin / name), str(origin / name))
    return Source(origin[name], f"the workspace's copy of {name}")
