"""A pack, from its folder or from the copy that a workspace keeps."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from engine.cache import pack_arrays, unpack_arrays
from engine.decisions import BadRow, Decision, read_decisions
from engine.errors import InputError
from engine.explainer import Explainer
from engine.files import read_file
from engine.model import Model, Source
from engine.policy import Policy
from engine.results import Explanation
from engine.schema import InputSpec, ModelSpec, PackSpec, parse_pack

MANIFEST = "pack.toml"


class Pack:
    """Model versions load when first needed."""

    def __init__(self, manifest: Source, load: Callable[[PackSpec, ModelSpec], Model]) -> None:
        self.spec = parse_pack(manifest.content, manifest.place)
        self._manifest = manifest
        self._load = load
        self._explainers: dict[str, Explainer] = {}

    @classmethod
    def open(cls, path: Path) -> "Pack":
        folder = path.parent if path.name == MANIFEST else path
        if not (folder / MANIFEST).is_file():
            raise InputError(f"{folder}: there is no {MANIFEST} here. Name the folder that holds the pack.")

        def source(name: str) -> Source:
            return Source(read_file(folder / name), str(folder / name))

        manifest = source(MANIFEST)
        return cls(
            manifest, lambda spec, entry: Model(spec, manifest.place, source(entry.file), source(entry.reference))
        )

    @classmethod
    def restore(cls, files: Mapping[str, bytes]) -> "Pack":
        """The pack that `snapshot` gave these files for; it has only that one version."""

        def source(name: str) -> Source:
            return Source(files[name], f"the workspace's copy of the {name}")

        def load(spec: PackSpec, entry: ModelSpec) -> Model:
            as_written = spec.model_copy(update={"columns": {}, "input": InputSpec(decimal="point")})
            return Model(
                as_written, source(MANIFEST).place, source("model"), source("reference"), unpack_arrays(files["form"])
            )

        return cls(source(MANIFEST), load)

    def snapshot(self, version: str) -> dict[str, bytes]:
        """All that is needed to show one version's decisions again, with no identifiers of past applicants."""
        model = self.explainer(version).policy.model
        return {
            MANIFEST: self._manifest.content,
            "model": model.source.content,
            "reference": model.reference_csv(),
            "form": pack_arrays(model.stored_form()),
        }

    def explainer(self, version: str | None = None) -> Explainer:
        """By default, that of the version listed last."""
        entry = next(entry for entry in reversed(self.spec.models) if version in (None, entry.version))
        if entry.version not in self._explainers:
            policy = Policy(self._load(self.spec, entry), entry, self._manifest.place)
            self._explainers[entry.version] = Explainer(self.spec, policy)
        return self._explainers[entry.version]

    def read_decisions(self, path: Path) -> list[Decision | BadRow]:
        return read_decisions(
            path, self.spec, lambda version: [field.name for field in self.explainer(version).policy.model.fields]
        )

    def explain(self, decisions: Sequence[Decision]) -> list[Explanation]:
        """Each decision by the version that made it."""
        explained: dict[int, Explanation] = {}
        for version in dict.fromkeys(decision.model_version for decision in decisions):
            rows = [row for row, decision in enumerate(decisions) if decision.model_version == version]
            explained.update(zip(rows, self.explainer(version).explain([decisions[row] for row in rows]), strict=True))
        return [explained[row] for row in range(len(decisions))]
