"""One model: its native scorer, its internal form, and its reference rows, checked against each other."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from importlib.metadata import version

import numpy as np

from engine.arrays import Cells, Flags, Floats, Ints
from engine.axes import Axis
from engine.cache import Arrays, cached
from engine.derived import formulas
from engine.errors import InputError
from engine.fields import Field, bind_fields, field_names
from engine.files import Source
from engine.forest import Forest
from engine.formats.opening import open_native
from engine.formats.terms import NO_EDGES, Trees, linear
from engine.formats.wiring import Wired
from engine.knockouts import Knockout, bind_rules
from engine.limits import EXACT_MEGABYTES, MEGABYTE
from engine.probes import probe_rows
from engine.reference import Reference
from engine.results import Hold
from engine.schema import PackSpec, Scoring, Value, rules_of
from engine.ties import bind_ties

TOLERANCE = 1e-9
MAX_UNKNOWN_SHARE = 0.05
STORED_PROBES = 2000
SMOOTH_CELLS = 256


class Model:
    """The raw score is the forest's plus `slopes` times the values, unless the model `is_estimated`.

    So `forest` alone gives it only if the model `is_stepped`; `raw` and `engine.attribution` serve every kind.
    """

    def __init__(
        self,
        spec: PackSpec,
        pack_place: str,
        model: Source,
        scoring: Scoring,
        reference: Reference,
        stored: Arrays | None = None,
    ) -> None:
        """`stored` is an earlier `stored_form`, which is then used instead of reading the trees again."""
        self.source = model
        self.native = Wired(open_native(model, scoring, spec.input), spec.features, scoring, pack_place)
        columns = reference.select(field_names(spec, self.native))
        self.fields = bind_fields(spec, self.native, columns, pack_place)
        self.position = {field.name: at for at, field in enumerate(self.fields)}
        self.formulas = {name: formula for name, formula in formulas(spec.features).items() if name in self.position}
        self.knockouts = bind_rules(rules_of(spec), self.fields, pack_place)
        self.ties = bind_ties(self.fields)
        self._check_categories_known(columns, reference.place)
        self.reference = in_own_order([field.encode(columns[field.name]) for field in self.fields])
        layout = [(field.name, field.categories, list(field.spec.special), field.spec.one_hot) for field in self.fields]
        settings = repr([layout, rules_of(spec), scoring, spec.input, self.native.library])
        form = stored or cached([model.content, settings, self.reference], lambda: self._build_form(reference.place))
        self._adopt(form)
        self.reference_scores: Floats = form["reference_scores"]
        if stored:
            self._compare_with_native(stored["probe_rows"])

    @cached_property
    def is_stepped(self) -> bool:
        """Whether the score is the same throughout each cell."""
        return not (self.is_estimated or self.slopes.any())

    @cached_property
    def cell_values(self) -> Floats:
        """A value for each cell of each field: that of a reference row, where one lies in it."""
        axes = self.forest.axes
        values = np.concatenate([axis.representatives() for axis in axes])
        values[axes.offsets[:-1] + self.reference_cells] = self.reference
        return values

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

    def unscorable(self, facts: Mapping[str, Value]) -> str | None:
        """Why the model can give these facts no score, if it cannot."""
        for field in (self.fields[at] for at in self.needs_value):
            value = field.canonical(facts[field.name])
            if value is None:
                return f"the model cannot score a case without “{field.name}”. Fill it in."
            if field.is_unknown(value):
                known = ", ".join(map(str, list(field.categories)[:8]))
                return f"the model cannot score “{value}” for “{field.name}”. Write one of its categories: {known}."
        return None

    def breaks_a_tie(self, before: Mapping[str, Value], after: Mapping[str, Value]) -> bool:
        """Whether a change leaves a feature above its `at_most`."""
        for tie in self.ties:
            was, now = self.encode([before, after])[:, list(tie.ends)]
            if tie.is_broken(*now) and (was != now).any():
                return True
        return False

    def encode(self, facts: Sequence[Mapping[str, Value]]) -> Floats:
        """Rows by fields, with derived features worked out afresh."""
        columns = [field.encode([row[field.name] for row in facts]) for field in self.fields]
        return self.derive(np.column_stack(columns))

    def derive(self, values: Floats) -> Floats:
        """Move the derived features with their sources, in place."""
        for name, formula in self.formulas.items():
            values[:, self.position[name]] = formula(
                {source: values[:, self.position[source]] for source in formula.sources}
            )
        return values

    def followers(self, at: int) -> list[int]:
        """The derived fields that move with a field."""
        moving = [self.fields[at].name]
        for name, formula in self.formulas.items():
            moving += [name] if set(formula.sources) & set(moving) else []
        return [self.position[name] for name in moving[1:]]

    def predict(self, values: Floats) -> Floats:
        """The native library's output; NaN for a row that it cannot score."""
        inputs = values[:, : len(self.native.inputs)]
        if not len(self.needs_value):
            return self.native.predict(inputs)
        output, scorable = np.full(len(values), np.nan), self.scorable(values)
        if scorable.any():
            output[scorable] = self.native.predict(inputs[scorable])
        return output

    def raw(self, values: Floats) -> Floats:
        """The score before the link, by the internal form if there is one."""
        if self.is_estimated:
            return self.native.link.behind(self.predict(values))
        raw = self.forest.raw(self.forest.axes.locate(values))
        return raw if self.is_stepped else raw + self.straight_terms(values).sum(axis=1)

    def straight_terms(self, values: Floats) -> Floats:
        """Rows by fields."""
        return np.where(np.isnan(values), 0, values) * self.slopes

    def agrees(self, raw: Floats, output: Floats) -> Flags:
        """Whether raw scores of ours amount to the library's outputs, but for its rounding."""
        link, precision = self.native.link, self.native.precision
        slack = precision * (np.abs(raw) + self._raw_unit)
        # An output rounded once more can be off by half a unit in its last place.
        rounding = precision / 50 * np.minimum(np.abs(output), 1e300) + 1e-30
        return (link.output(raw - slack) - rounding <= output) & (output <= link.output(raw + slack) + rounding)

    def stored_form(self) -> Arrays:
        """The internal form, with rows and native scores by which a later reader can check itself."""
        probes = self._probes()
        probes = probes[:: -(-len(probes) // STORED_PROBES)]
        return self._form | {"probe_rows": probes, "probe_scores": self.predict(probes)}

    @cached_property
    def _raw_unit(self) -> float:
        in_own_units = self.native.link.name == "identity"
        return float(np.abs(self.forest.boxes.value).max()) if in_own_units else 1.0

    def _adopt(self, form: Arrays) -> None:
        self._form = form
        self.forest = Forest.from_arrays(form)
        self.slopes: Floats = form["slopes"]
        self.needs_value: Ints = form["needs_value"]
        """The fields without which the model gives no score."""
        self.is_estimated = bool(form["is_estimated"])

    def scorable(self, values: Floats) -> Flags:
        return np.asarray(~np.isnan(values[:, self.needs_value]).any(axis=1))

    def _probes(self) -> Floats:
        # With no internal form there is no reading to test, and the model may well fail on made-up values.
        probes = self.reference if self.is_estimated else probe_rows(self.forest, self.reference)
        return probes[self.scorable(probes)]

    def _build_form(self, reference_place: str) -> Arrays:
        try:
            form = self._read_terms()
        except (ValueError, KeyError, IndexError) as error:
            raise InputError(f"{self.source.place}: the model is damaged ({error}). Save it again.") from error
        inputs = self.reference[:, : len(self.native.inputs)]
        fullest = inputs[np.isnan(inputs).sum(axis=1).argmin()]
        needs_value = np.flatnonzero([self.native.needs_value(at, fullest) for at in range(len(fullest))])
        if problems := [
            f"{reference_place}, column “{self.fields[at].name}”: the model cannot score the {gaps:,} rows where it "
            "is empty or unknown. Fill them in as production does, or leave them out."
            for at in needs_value
            if (gaps := np.isnan(inputs[:, at]).sum())
        ]:
            raise InputError("\n".join(problems))
        self._adopt(form | {"needs_value": needs_value})
        self._compare_with_native(self._probes())
        return self._form | {"reference_scores": self.predict(self.reference)}

    def _read_terms(self) -> Arrays:
        terms = self.native.terms()
        edges = [
            np.unique(terms.edges(at)) if terms and not field.spec.is_category else NO_EDGES
            for at, field in enumerate(self.fields)
        ]
        if terms and _table_bytes(terms.trees) > EXACT_MEGABYTES * MEGABYTE:
            terms, edges = None, [NO_EDGES] * len(edges)
        slopes = np.array([terms.slopes.get(at, 0.0) if terms else 0.0 for at in range(len(self.fields))])
        for at in np.flatnonzero(slopes) if terms else range(len(self.fields)):
            edges[at] = np.append(edges[at], _quantiles(self.reference[:, at]))
        axes = [_axis(at, field, edges[at], self.knockouts) for at, field in enumerate(self.fields)]
        forest = Forest.build(terms or linear(0), axes)
        return forest.to_arrays() | {"slopes": slopes, "is_estimated": np.array(terms is None)}

    def _compare_with_native(self, probes: Floats) -> None:
        if wrong := np.count_nonzero(~self.agrees(self.raw(probes), self.predict(probes))):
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


def _table_bytes(trees: Trees) -> int:
    """Roughly, of the reference's patterns: each leaf has more in a larger tree, and saving them takes a copy."""
    return int((trees.leaf_counts * np.minimum(2 * trees.leaf_counts, 400)).sum()) * 12


def _quantiles(column: Floats) -> Floats:
    """Where a score has no steps, an anchor still needs places at which to cut."""
    known = np.sort(column[~np.isnan(column)])
    distinct = np.unique(known)
    return distinct if len(distinct) <= SMOOTH_CELLS else known[:: -(-len(known) // SMOOTH_CELLS)]


def _axis(position: int, field: Field, edges: Floats, knockouts: Sequence[Knockout]) -> Axis:
    if field.spec.is_category:
        return Axis(NO_EDGES, np.array(sorted(field.categories.values()), np.float64), is_category=True)
    edges = np.concatenate([edges, *(rule.edges() for rule in knockouts if rule.field == position)])
    return Axis(np.unique(edges), np.array(sorted(field.spec.special), np.float64), is_category=False)
