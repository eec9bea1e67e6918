"""A reference file of past applicants or policies, reduced to the pack's features."""

import json
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass

import numpy as np

from engine.cache import Arrays, cached
from engine.derived import as_values
from engine.errors import InputError
from engine.feature_columns import feature_headings, lacking, number_columns, read_features
from engine.files import Source
from engine.parsing import CellReader
from engine.schema import PackSpec, Value
from engine.tables import read_table, require_columns

_READING = {"unit", "categories", "one_hot", "derived"}


@dataclass(frozen=True)
class Reference:
    place: str
    columns: Mapping[str, list[Value]]
    require: Callable[[Collection[str]], None] = lambda names: None

    @classmethod
    def read(cls, spec: PackSpec, source: Source) -> "Reference":
        settings = {"columns": True, "input": True, "features": {"__all__": _READING}}
        arrays = cached([source.content, spec.model_dump_json(include=settings)], lambda: _parsed(spec, source))  # type: ignore[arg-type]
        found = json.loads(arrays["index"].tobytes())
        columns = {
            name: as_values(numbers) if labels is None else np.array(labels, object)[numbers.astype(np.int64)].tolist()
            for (name, labels), numbers in zip(found["labels"].items(), arrays["values"], strict=True)
        }
        return cls(
            source.place,
            columns,
            lambda names: require_columns(source.place, lacking(spec, names, columns), found["spare"]),
        )

    @classmethod
    def restore(cls, source: Source) -> "Reference":
        stored = json.loads(source.content)
        return cls(
            source.place, dict(zip(stored["columns"], map(list, zip(*stored["rows"], strict=True)), strict=True))
        )

    def stored(self) -> bytes:
        """Without identifiers, and in an order that does not lead back to the file's."""
        rows = sorted(zip(*self.columns.values(), strict=True), key=repr)
        return json.dumps({"columns": list(self.columns), "rows": rows}, separators=(",", ":")).encode()

    def select(self, names: Collection[str]) -> dict[str, list[Value]]:
        self.require(names)
        return {name: self.columns[name] for name in names}


def _parsed(spec: PackSpec, source: Source) -> Arrays:
    """Each column as numbers. A category's are places in its list of labels."""
    table = read_table(source.content, source.place, feature_headings(spec), spec.input.encoding)
    if not table.rows:
        raise InputError(f"{source.place}: there are no rows under the header. Add past applicants.")
    cells = CellReader(table, spec.input, number_columns(spec))
    columns = read_features(spec, cells)
    cells.refuse_problems()
    labels: dict[str, list[Value] | None] = dict.fromkeys(columns)
    for name in (name for name in columns if spec.features[name].is_category):
        places: dict[Value, float] = {}
        columns[name] = [places.setdefault(label, float(len(places))) for label in columns[name]]
        labels[name] = list(places)
    index = json.dumps({"labels": labels, "spare": table.spare_headings}).encode()
    return {"index": np.frombuffer(index, np.uint8), "values": np.array(list(columns.values()), np.float64)}
