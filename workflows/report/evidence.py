"""Gathers every figure of a report, and writes them out as JSON."""

import hashlib
from dataclasses import dataclass, fields, is_dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from engine.files import Source
from engine.pack import Pack
from engine.schema import PackSpec
from engine.validation import columns, study
from engine.validation.decision_subject import DecisionSubject
from engine.validation.glass_box import GlassBox, glass_boxes
from engine.validation.groups import Attribute
from engine.validation.importance import Permutation
from engine.validation.price_subject import PriceSubject
from engine.validation.sample import Sample
from workflows.desk import Desk
from workflows.report.contests import contests_by_group
from workflows.report.progress import Progress, begin
from workflows.report.settings import Settings


@dataclass(frozen=True)
class Evidence:
    spec: PackSpec
    settings: Settings
    sample: Sample
    files: dict[str, str]
    """The SHA-256 of each file that was examined, by name."""
    spare_columns: list[str]
    """Those of the reference that nothing here reads."""
    model: study.ModelFigures
    glass_boxes: list[GlassBox]
    permutation: Permutation | None
    reasons: study.ReasonFigures
    groups: list[Attribute]

    @property
    def libraries(self) -> list[str]:
        own = (f"{name} {version(name)}" for name in ("contestable", "scikit-learn", "scipy"))
        return list(dict.fromkeys([*own, *(model.native.library for model in self.sample.subject.models)]))

    def as_json(self) -> dict[str, Any]:
        subject = self.sample.subject
        head = {
            "pack": self.spec.name,
            "kind": self.spec.kind,
            "model_version": subject.version,
            "files": self.files,
            "libraries": self.libraries,
            "scale": subject.scale,
            "adverse_direction": subject.adverse,
            "rows": len(self.sample.rows),
            "adverse_rows": int(self.sample.is_adverse.sum()),
            "comparison": {"name": subject.comparison, "rows": len(subject.peers)},
            "smallest_group": self.settings.smallest_group,
            "sample_sizes": _plain(self.sample.sizes),
        }
        parts = ("model", "glass_boxes", "permutation", "reasons", "groups")
        return head | {name: _plain(getattr(self, name)) for name in parts}


def gather(pack: Pack, settings: Settings, desk: Desk | None, progress: Progress) -> Evidence:
    """Whatever the settings can get wrong is found before the long work starts."""
    spec, smallest = pack.spec, settings.smallest_group
    advance = begin(progress, "loading")
    subject = (PriceSubject if spec.kind == "premium" else DecisionSubject)(pack, settings.version)
    advance(0.5)
    source = pack.files.source(next(entry.reference for entry in spec.models if entry.version == subject.version))
    outcome, groupings, spare = _other_columns(spec, settings, source)
    sample = Sample(subject, [*(grouping.labels for grouping in groupings), *([outcome.values] if outcome else [])])
    members = [study.members_of(sample, g, settings.baselines.get(g.column), smallest) for g in groupings]
    contests = contests_by_group(desk, spec, settings, groupings) if desk else {}

    sources = [pack.files.manifest, *(model.source for model in subject.models), source]
    return Evidence(
        spec=spec,
        settings=settings,
        sample=sample,
        files={Path(file.place).name: hashlib.sha256(file.content).hexdigest() for file in sources},
        spare_columns=spare,
        model=study.study_model(sample, begin(progress, "model")),
        glass_boxes=glass_boxes(subject),
        permutation=study.study_outcome(sample, outcome, begin(progress, "outcome")) if outcome else None,
        reasons=study.study_reasons(sample, begin(progress, "reasons")),
        groups=[
            study.study_attribute(
                sample,
                grouping,
                own,
                contests.get(grouping.column),
                smallest,
                begin(progress, "groups", at, len(members)),
            )
            for at, (grouping, own) in enumerate(zip(groupings, members, strict=True))
        ],
    )


def _other_columns(
    spec: PackSpec, settings: Settings, source: Source
) -> tuple[columns.Outcome | None, list[columns.Grouping], list[str]]:
    table = columns.open_table(spec, source, [*settings.groups, *filter(None, [settings.outcome])])
    outcome = columns.read_outcome(spec, table, settings.outcome) if settings.outcome else None
    return outcome, columns.read_groupings(spec, table, settings.groups, settings.bands), table.spare_headings


def _plain(value: Any) -> Any:
    """Arrays are left out: they hold single customers' curves, and are only for drawing."""
    if is_dataclass(value):
        parts = {field.name: getattr(value, field.name) for field in fields(value)}
        return {name: _plain(part) for name, part in parts.items() if not isinstance(part, np.ndarray)}
    if isinstance(value, dict):
        return {key: _plain(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    return None if isinstance(value, float) and not np.isfinite(value) else value
