"""A pack with its models loaded: the way into the engine."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from engine.arrays import Floats
from engine.cache import digest, pack_arrays, unpack_arrays
from engine.curves import curve
from engine.decisions import BadRow, Decision, decisions_table, read_decisions, with_notation
from engine.explainer import Explainer
from engine.model import Model
from engine.pack_files import MANIFEST, PackFiles
from engine.policy import Policy
from engine.premium.recorded import recorded_walk
from engine.premium.tariff import Tariff
from engine.premium.walk import walk
from engine.reference import Reference
from engine.results import Curve, Finding
from engine.schema import DecisionSpec, ModelSpec, PackSpec, PremiumSpec, Scoring, TariffSpec, Value
from engine.streaming import DecisionStream, SpilledRows
from engine.tables import Table

V = TypeVar("V", bound=ModelSpec | TariffSpec)


class Pack:
    """Model versions load when first needed. Where no version is named, it is the one listed last."""

    def __init__(self, files: PackFiles) -> None:
        self.files = files
        self.spec = files.spec
        self._explainers: dict[str, Explainer] = {}
        self._tariffs: dict[str, Tariff] = {}
        self._models: dict[tuple[str, str], Model] = {}
        self._references: dict[str, Reference] = {}

    @classmethod
    def open(cls, path: Path) -> "Pack":
        return cls(PackFiles.open(path))

    def snapshot(self) -> dict[str, bytes]:
        """All that is needed to show its decisions again, with no identifiers of past applicants."""
        for entry in self.spec.models:
            self.features_of(entry.version)
        files = {MANIFEST: self.files.manifest.content, **self.files.assets}
        files |= {name: reference.stored() for name, reference in self._references.items()}
        for (file, form), model in self._models.items():
            files |= {file: model.source.content, form: pack_arrays(model.stored_form())}
        return files

    def explainer(self, version: str | None = None) -> Explainer:
        assert isinstance(self.spec, DecisionSpec)
        entry = _entry(self.spec.models, version)
        if entry.version not in self._explainers:
            policy = Policy(self.model(entry.file, entry), entry, self.files.manifest.place)
            self._explainers[entry.version] = Explainer(self.spec, policy)
        return self._explainers[entry.version]

    def tariff(self, version: str | None = None) -> Tariff:
        assert isinstance(self.spec, PremiumSpec)
        entry = _entry(self.spec.models, version)
        if entry.version not in self._tariffs:
            reference = self._reference(entry.reference)
            self._tariffs[entry.version] = Tariff(self.spec, entry, reference, lambda file: self.model(file, entry))
        return self._tariffs[entry.version]

    def features_of(self, version: str | None) -> list[str]:
        if self.spec.recorded:
            return []
        if self.spec.kind == "premium":
            return self.tariff(version).features
        return [field.name for field in self.explainer(version).policy.model.fields]

    def models(self, version: str | None) -> list[Model]:
        return self.tariff(version).models if self.spec.kind == "premium" else [self.explainer(version).policy.model]

    def reference(self, version: str | None) -> Reference:
        entries: Sequence[ModelSpec | TariffSpec] = self.spec.models
        return self._reference(_entry(entries, version).reference)

    def curve(self, version: str | None, facts: Mapping[str, Value], feature: str) -> Curve:
        models = self.models(version)

        def output(rows: Sequence[Mapping[str, Value]]) -> Floats:
            priced = self.spec.kind == "premium"
            return self.tariff(version).price(rows) if priced else models[0].predict(models[0].encode(rows))

        return curve(models, output, self.reference(version), facts, feature)

    def read_decisions(self, path: Path, spec: PackSpec | None = None) -> list[Decision | BadRow]:
        """`spec` is the pack's own with other `columns` or `input`, for this one file."""
        spec = spec or self.spec
        return self.decisions_in(decisions_table(path, spec), spec)

    def decisions_in(self, table: Table, spec: PackSpec | None = None) -> list[Decision | BadRow]:
        return read_decisions(table, with_notation(spec or self.spec, table), self.features_of, self._unscorable)

    def stream_decisions(self, path: Path) -> DecisionStream:
        """The same entries as `read_decisions`, without holding them all in memory."""
        table = decisions_table(path, self.spec, SpilledRows)
        spec = with_notation(self.spec, table)
        return DecisionStream(table, lambda part: read_decisions(part, spec, self.features_of, self._unscorable))

    def explain(self, decisions: Sequence[Decision]) -> list[Finding | None]:
        """Each decision by the version that made it; each premium from the term that it is compared with."""
        batches: dict[Hashable, list[int]] = defaultdict(list)
        for row, decision in enumerate(decisions):
            versions = tuple(term.model_version for term in decision.compared_terms())
            batches[versions or decision.model_version].append(row)
        findings: dict[int, Finding | None] = {}
        for rows in batches.values():
            findings.update(zip(rows, self._explain_alike([decisions[row] for row in rows]), strict=True))
        return [findings[row] for row in range(len(decisions))]

    def _explain_alike(self, decisions: Sequence[Decision]) -> Sequence[Finding | None]:
        if self.spec.kind == "decision":
            version = decisions[0].model_version
            return [None] * len(decisions) if self.spec.recorded else self.explainer(version).explain(decisions)
        terms = [decision.compared_terms() for decision in decisions]
        if self.spec.recorded:
            return [recorded_walk(self.spec, compared) for compared in terms]
        return walk(self.spec, [self.tariff(term.model_version) for term in terms[0]], terms)

    def _reference(self, name: str) -> Reference:
        if name not in self._references:
            source = self.files.source(name)
            restored = self.files.is_snapshot
            self._references[name] = Reference.restore(source) if restored else Reference.read(self.spec, source)
        return self._references[name]

    def _unscorable(self, decision: Decision) -> str | None:
        """A premium that cannot be priced is held instead, since it may be an earlier term that is at fault."""
        if self.spec.recorded or self.spec.kind == "premium":
            return None
        return self.explainer(decision.model_version).policy.model.unscorable(decision.facts)

    def model(self, file: str, entry: ModelSpec | TariffSpec) -> Model:
        form = _form_name(file, entry.reference, entry.scoring)
        if (file, form) not in self._models:
            files, reference = self.files, self._reference(entry.reference)
            stored = unpack_arrays(files.source(form).content) if files.is_snapshot else None
            place = files.manifest.place
            self._models[file, form] = Model(self.spec, place, files.source(file), entry.scoring, reference, stored)
        return self._models[file, form]


def _form_name(file: str, reference: str, scoring: Scoring) -> str:
    settings = scoring.model_dump_json(exclude_defaults=True)
    return f"internal form of {file} with {reference}" + ("" if settings == "{}" else f" and {digest([settings])[:8]}")


def _entry(entries: Sequence[V], version: str | None) -> V:
    return next(entry for entry in reversed(entries) if version in (None, entry.version))
