"""What a report needs beyond the pack: from `report.toml` beside `pack.toml`, and from options, which win."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, FiniteFloat, StringConstraints

from engine.errors import InputError, suggestion
from engine.files import Source, read_file
from engine.manifest import read_toml, validated
from engine.pack_files import PackFiles
from engine.schema import Section, Text

FILE_NAME = "report.toml"
Audience = Literal["validator", "regulator", "board"]


class Commentary(Section):
    """The owner's own words, which the report prints as theirs."""

    summary: Annotated[Text, StringConstraints(max_length=400)] | None = None
    """Short enough for the board's one page."""
    model: Text | None = None
    reasons: Text | None = None
    groups: Text | None = None
    features: dict[str, Text] = {}


class Settings(Section):
    audience: Audience = "validator"
    version: Text | None = None
    outcome: Text | None = None
    groups: list[Text] = []
    baselines: dict[str, Text] = {}
    bands: dict[str, list[FiniteFloat]] = {}
    """Where each band of a column of numbers starts. With none, the numbers are codes."""
    smallest_group: Annotated[int, Field(ge=10)] = 30
    people: Path | None = None
    """A table of `id` and the group columns, since a workspace keeps only what a model uses."""
    commentary: Commentary = Commentary()


def read_settings(files: PackFiles, options: Mapping[str, object], path: Path | None = None) -> Settings:
    """`options` replace what the file says. The pack's protected features are always among the groups."""
    spec, place = files.spec, Path(files.manifest.place).with_name(FILE_NAME) if path is None else path
    if spec.recorded:
        raise InputError(f"{files.manifest.place}: `recorded` is true, so there is no model to report on. Add one.")
    written = read_toml(Source(read_file(place), str(place))) if path or place.is_file() else {}
    settings = validated(Settings, written, str(place))
    if settings.people:
        written["people"] = place.parent / settings.people
    settings = validated(Settings, written | dict(options), "The options")
    protected = [name for name, feature in spec.features.items() if feature.protected]
    settings = settings.model_copy(update={"groups": list(dict.fromkeys([*settings.groups, *protected]))})

    versions = [entry.version for entry in spec.models]
    if settings.version not in (None, *versions):
        raise InputError(f"{files.manifest.place}: has no version “{settings.version}”. Use {', '.join(versions)}.")
    if unknown := sorted(set(settings.commentary.features) - set(spec.features)):
        raise InputError(
            f"{place}: `commentary.features.{unknown[0]}` is no feature of the pack. Correct it."
            + suggestion(unknown[0], spec.features)
        )
    for table in ("baselines", "bands"):
        # An option may well ask for only some of the file's groups.
        if unknown := sorted(set(getattr(settings, table)) - {*settings.groups, *written.get("groups", ())}):
            raise InputError(f"{place}: `{table}.{unknown[0]}` is not among `groups`. Add it there, or remove it.")
    return settings
