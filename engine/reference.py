"""A reference file of past applicants or policies, reduced to the pack's features."""

import json
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass

from engine.errors import InputError
from engine.files import Source
from engine.parsing import CellReader
from engine.schema import PackSpec, Value
from engine.tables import read_table


@dataclass(frozen=True)
class Reference:
    place: str
    columns: Mapping[str, list[Value]]
    require: Callable[[Collection[str]], None] = lambda names: None

    @classmethod
    def read(cls, spec: PackSpec, source: Source) -> "Reference":
        wanted = {name: spec.columns.get(name, name) for name in spec.features}
        table = read_table(source.content, source.place, wanted, spec.input.encoding)
        if not table.rows:
            raise InputError(f"{source.place}: there are no rows under the header. Add past applicants.")
        cells = CellReader(table, spec.input, (name for name, kind in spec.features.items() if not kind.is_category))
        columns = cells.features(spec.features)
        if cells.problems:
            raise InputError("\n".join(cells.problems[row] for row in sorted(cells.problems)[:10]))
        return cls(source.place, columns, table.without_rows().require)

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
