"""One model: its native scorer, its internal form, and its reference rows, checked against each other."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from importlib.metadata import version

import numpy as np

from engine.arrays import Cells, Flags, Floats
from engine.axes import Axis
from engine.cache import Arrays, cached
from engine.errors import InputError
from engine.fields import Field, bind_fields, field_names
from engine.files import Source
from engine.forest import Forest
from engine.formats import NativeModel
from engine.knockouts import Knockout, bind_rules
from engine.probes import probe_rows
from engine.reference import Reference
from engine.results import Hold
from engine.schema import PackSpec, Value, rules_of

TOLERANCE = 1e-9
MAX_UNKNOWN_SHARE = 0.05
STORED_PROBES = 2000


class Model:
    def __init__(
        self, spec: PackSpec, pack_place: str, model: Source, reference: Reference, stored: Arrays | None = None
    ) -> None:
        """`stored` is an earlier `stored_form`, which is then used instead of reading the trees again."""
        self.source = model
        self.native = _open_native(model)
        columns = reference.select(field_names(spec, self.native, pack_place))
        self.fields = bind_fields(spec, self.native, columns, pack_place)
        self.knockouts = bind_rules(rules_of(spec), self.fields, pack_place)
        self._check_categories_known(columns, reference.place)
        self.reference = in_own_order([field.encode(columns[field.name]) for field in self.fields])
        layout = repr([(field.categories, list(field.spec.special)) for field in self.fields]) + repr(rules_of(spec))
        form = stored or cached([model.content, self.native.library, layout, self.reference], self._build_form)
        self.forest = Forest.from_arrays(form)
        self.reference_scores: Floats = form["reference_scores"]
        if stored:
            self._compare_with_native(stored["probe_rows"])

    @cached_property
    def reference_cells(self) -> Cells:
        return self.forest.axes.locate(self.reference)

    @cached_property
    def checked_by(self) -> str:
        return f"contestable {version('contestable')}; {self.native.library}"

    def unknown_categories(self, facts: Mapping[str, Value]) -> Iterator[Hold]:
        for field in self.fields:
            if field.categories and field.is_unknown(facts[field.name]):
                yield Hold("unknown-category", (field.name, str(facts[field.name])))

    def encode(self, facts: Sequence[Mapping[str, Value]]) -> Floats:
        return np.column_stack([field.encode([row[field.name] for row in facts]) for field in self.fields])

    def predict(self, values: Floats) -> Floats:
        """The native library's output."""
        return self.native.predict(values[:, : len(self.native.inputs)])

    def agrees(self, raw: Floats, output: Floats) -> Flags:
        """Whether raw scores of ours amount to the library's outputs."""
        floor = TOLERANCE * np.abs(self.forest.boxes.value).max() if self.native.link.name == "identity" else 0.0
        return np.abs(self.native.link.output(raw) - output) <= TOLERANCE * np.abs(output) + floor

    def stored_form(self) -> Arrays:
        """The internal form, with rows and native scores by which a later reader can check itself."""
        probes = probe_rows(self.forest, self.reference)
        probes = probes[:: -(-len(probes) // STORED_PROBES)]
        checks = {"probe_rows": probes, "probe_scores": self.predict(probes)}
        return self.forest.to_arrays() | checks | {"reference_scores": self.reference_scores}

    def _build_form(self) -> Arrays:
        try:
            axes = [_axis(at, field, self.native, self.knockouts) for at, field in enumerate(self.fields)]
            self.forest = Forest.build(self.native, axes)
        except (ValueError, KeyError, IndexError) as error:
            raise InputError(f"{self.source.place}: the model is damaged ({error}). Save it again.") from error
        self._compare_with_native(probe_rows(self.forest, self.reference))
        return self.forest.to_arrays() | {"reference_scores": self.predict(self.reference)}

    def _compare_with_native(self, probes: Floats) -> None:
        raw = self.forest.raw(self.forest.axes.locate(probes))
        if wrong := np.count_nonzero(~self.agrees(raw, self.predict(probes))):
            raise InputError(
                f"{self.source.place}: our reading of the model differs from {self.native.library} on {wrong} of "
                f"{len(probes)} probe rows, so it is refused. Save it again with that version, or report this."
            )

    def _check_categories_known(self, columns: Mapping[str, Sequence[Value]], place: str) -> None:
        for field in self.fields:
            column = columns[field.name]
            unknown = {value for value in set(column) if field.is_unknown(value)} if field.categories else set()
            if unknown and sum(value in unknown for value in column) > MAX_UNKNOWN_SHARE * len(column):
                raise InputError(
                    f"{place}, column “{field.name}”: the model does not know “{min(map(str, unknown))}”. Write the "
                    f"categories as in training: {', '.join(map(str, list(field.categories)[:8]))}."
                )


def in_own_order(columns: Sequence[Floats]) -> Floats:
    """Rows sorted by their values, so that no result depends on a file's order."""
    values = np.column_stack(columns) + 0.0
    rows: Floats = values[np.lexsort(values.T)]
    return rows


def _open_native(model: Source) -> NativeModel:
    if model.content.startswith(b"\x80"):
        raise InputError(
            f"{model.place}: is a pickle, which can run code and is never loaded. Where it was made, "
            'run booster.save_model("model.txt") and name that file in pack.toml.'
        )
    if not model.content.removeprefix(b"\xef\xbb\xbf").startswith(b"tree"):
        raise InputError(f'{model.place}: is not a LightGBM text model. Save it with booster.save_model("model.txt").')
    from engine.formats.lightgbm_text import LightGBMText

    return LightGBMText(model.content, model.place)


def _axis(position: int, field: Field, native: NativeModel, knockouts: Sequence[Knockout]) -> Axis:
    if field.spec.is_category:
        return Axis(np.empty(0), np.array(sorted(field.categories.values()), np.float64), is_category=True)
    edges = [native.edges(position), *(rule.edges() for rule in knockouts if rule.field == position)]
    return Axis(np.unique(np.concatenate(edges)), np.array(sorted(field.spec.special), np.float64), is_category=False)
