"""What a person can choose from for a pack's report. It loads no model."""

from dataclasses import dataclass

from engine.pack_files import PackFiles
from engine.validation.columns import open_table
from workflows.report.settings import Settings, read_settings


@dataclass(frozen=True)
class Offer:
    settings: Settings
    versions: list[str]
    version: str
    outcomes: list[str]
    groups: list[str]
    protected: list[str]
    """Those of `groups` that are always compared."""


def offer(files: PackFiles, version: str | None) -> Offer:
    spec, settings = files.spec, read_settings(files, {"version": version} if version else {})
    references = {entry.version: entry.reference for entry in spec.models}
    version = settings.version or list(references)[-1]
    table = open_table(spec, files.source(references[version]), ())
    spare, features = table.spare_headings, [name for name in spec.features if name in table.positions]
    return Offer(
        settings=settings,
        versions=list(references),
        version=version,
        outcomes=list(dict.fromkeys([*filter(None, [settings.outcome]), *spare])),
        groups=list(dict.fromkeys([*settings.groups, *spare, *features])),
        protected=[name for name in features if spec.features[name].protected],
    )
