"""The report's charts, as SVG. Their text stays text, which the PDF sets in the report's own font."""

import base64
import io
import textwrap
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import matplotlib
import numpy as np
from babel.numbers import format_compact_decimal
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import CenteredNorm, LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.font_manager import FontEntry, fontManager
from matplotlib.ticker import MaxNLocator
from scipy.stats import rankdata

from engine.arrays import Floats
from engine.fields import Field
from engine.schema import Value
from engine.validation.bins import is_quantity
from engine.validation.effects import Effect
from engine.validation.interactions import Surface
from letters.markup import TEMPLATES
from workflows.report.evidence import Evidence
from workflows.report.phrases import Phrases

FONT = "Contestable Letter"
WIDTH = 6.9
BLUE, ORANGE, GREY, PALE = "#1f5fa8", "#c8560a", "#8b949e", "#dde2e8"
LOW_TO_HIGH = LinearSegmentedColormap.from_list("", [BLUE, "#b9a3b5", ORANGE]).with_extremes(bad=GREY)
EITHER_WAY = LinearSegmentedColormap.from_list("", [BLUE, "white", ORANGE])
ICE_CURVES, SUMMARY_FEATURES = 40, 15
SKEWED = 0.2
_STYLE = {
    "font.family": FONT,
    "font.size": 7.5,
    "text.parse_math": False,
    "axes.unicode_minus": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "contestable",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.titlesize": 7.5,
    "axes.titlelocation": "left",
    "xtick.labelsize": 6.5,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": "#222",
    "ytick.labelcolor": "#222",
    "legend.frameon": False,
}


@contextmanager
def chart_style() -> Iterator[None]:
    """Whatever a user's own matplotlib settings are. A glyph that its font lacks is found by the PDF's fonts."""
    _register_font()
    with matplotlib.rc_context(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_STYLE)  # type: ignore[arg-type]
        yield


@cache
def _register_font() -> None:
    fontManager.ttflist.append(
        FontEntry(str(TEMPLATES.with_name("fonts") / "NotoSans-Regular.ttf"), name=FONT, size="scalable")
    )


class Charts:
    """Each method returns a data: URL. Call them within `chart_style`."""

    def __init__(self, evidence: Evidence, words: Phrases) -> None:
        self._words, self._model, self._subject = words, evidence.model, evidence.sample.subject
        self._contributions = evidence.sample.contributions
        self._rows = evidence.sample.rows[: len(self._contributions)]
        self._position = {field.name: at for at, field in enumerate(self._subject.fields)}

    def summary(self) -> str:
        names = list(self._model.mean_contributions)[:SUMMARY_FEATURES]
        figure = Figure((WIDTH, 0.75 + 0.25 * len(names)), layout="constrained")
        axes = figure.subplots()
        for place, name in enumerate(names):
            shares = self._contributions[:, self._position[name]]
            self._dots(axes, shares, place + _swarm(shares), name)
        axes.set_yticks(range(len(names)), [_short(self._words.feature(name), 48) for name in names])
        axes.set(xlabel=f"Contribution ({self._subject.scale})", ylim=(len(names) - 0.4, -0.6))
        axes.axvline(0, color=GREY, linewidth=0.6)
        key = figure.colorbar(ScalarMappable(cmap=LOW_TO_HIGH), ax=axes, aspect=40, label="The feature's value")
        key.set_ticks([0, 1], labels=["Low", "High"])
        return _url(figure)

    def partner(self, name: str) -> str | None:
        """The number that interacts most with a feature, by which its dots are colored."""
        others = (
            other
            for pair in self._model.pairs
            if name in pair.features and pair.is_noticeable
            for other in pair.features
        )
        return next((other for other in others if other != name and not self._field(other).spec.is_category), None)

    def effect(self, effect: Effect) -> str:
        """PDP, ICE and ALE over the data's distribution, and beside them the dependence plot."""
        field, weights = self._field(effect.feature), np.array(effect.weights)
        at, centre, sideways = self._position[field.name], weights @ effect.pdp, field.spec.is_category
        places, ticks = (self._categories if sideways else self._quantities)(effect)
        apart = places[-1] + (1 if sideways else 0.18 + 0.06 * len(effect.levels)) * np.arange(
            1, len(effect.levels) + 1
        )
        ticks += zip(apart, (self._words.value(field.name, level.value) for level in effect.levels), strict=True)

        below = 0.42 if effect.levels and not sideways else 0.26
        height = below + (0.4 + 0.17 * max(len(ticks), 3) if sideways else 1.5)
        figure = Figure((WIDTH, height))
        margins = {"left": 0.27 if sideways else 0.06, "bottom": below / height}
        left, right = figure.subplots(
            1,
            2,
            sharex=True,
            sharey=True,
            gridspec_kw=margins | {"right": 0.985, "top": 1 - 0.24 / height, "wspace": 0.06},
        )

        def turned(along: Floats, score: Floats) -> tuple[Floats, Floats]:
            return (score, along) if sideways else (along, score)

        ice = effect.ice[:ICE_CURVES] - (effect.ice[:ICE_CURVES] @ weights)[:, None]
        left.add_collection(
            LineCollection([np.column_stack(turned(places, row)) for row in ice], color="#b6bdc6", lw=0.35)
        )
        size = 3.5 if sideways or len(places) < 8 else 0
        left.plot(*turned(places, np.array(effect.pdp) - centre), "o-", color=BLUE, ms=size, lw=1.6, label="PDP")
        left.plot(*turned(places, np.array(effect.ale)), "s--", color=ORANGE, ms=size * 0.7, lw=1.3, label="ALE")
        left.plot([], [], color="#b6bdc6", lw=0.8, label="ICE")
        left.plot(*turned(apart, np.array([level.pdp for level in effect.levels]) - centre), "o", color=BLUE, ms=3.5)
        _distribution(left, effect, places, apart, sideways)
        left.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=4, borderpad=0, borderaxespad=0.4, columnspacing=1)

        along = self._along(effect, self._rows[:, at], places, apart)
        shares = np.where(np.isnan(along), np.nan, self._contributions[:, at])
        self._dots(right, *turned(along, shares), self.partner(field.name))
        right.set_title("Contributions of real rows", pad=4)

        scores = np.concatenate([ice.ravel(), effect.ale, shares, [level.pdp - centre for level in effect.levels]])
        # A floor under the range keeps a negligible effect from filling the chart.
        floor = (self._model.spread or 1) / 4
        low, high = min(np.nanmin(scores), -floor), max(np.nanmax(scores), floor)
        limits = low - (0.04 if sideways else 0.2) * (high - low), high + 0.04 * (high - low)
        positions, labels = zip(*ticks, strict=True)
        if sideways:
            left.set(xlim=limits, ylim=(positions[-1] + 0.6, -0.6))
            left.set_yticks(positions, [_short(label, 34) for label in labels])
        else:
            left.set(ylim=limits)
            left.set_xticks(positions, [textwrap.fill(_short(label, 24), 9) for label in labels])
        return _url(figure)

    def interactions(self) -> str:
        paired = {name for pair in self._model.pairs for name in pair.features}
        names = [name for name in self._model.mean_contributions if name in paired]
        table = np.full((len(names), len(names)), np.nan)
        for pair in self._model.pairs:
            column, row = sorted(map(names.index, pair.features))
            table[row, column] = pair.strength
        figure = Figure((WIDTH, 0.5 + 0.24 * len(names)), layout="constrained")
        axes = figure.subplots()
        _tiles(axes, table, max(0.1, float(np.nanmax(table))), "{:.2f}")
        numbered = [f"{_short(self._words.feature(name), 48)} ({number})" for number, name in enumerate(names, 1)]
        axes.set_yticks(np.arange(len(names)) + 0.5, numbered)
        axes.set_xticks(np.arange(len(names) - 1) + 0.5, map(str, range(1, len(names))))
        return _url(figure)

    def surface(self, surface: Surface) -> str:
        figure = Figure((WIDTH, 1.0 + 0.2 * len(surface.values[0])), layout="constrained")
        axes, table = figure.subplots(), np.array(surface.joint)
        _tiles(axes, table, max(float(np.nanmax(np.abs(table))), self._model.spread / 10), "{:+z.2f}")
        for axis, name, values in zip((axes.yaxis, axes.xaxis), surface.features, surface.values, strict=True):
            labels = [_short(self._words.value(name, value), 30) for value in values]
            axis.set_ticks(
                np.arange(len(values)) + 0.5, [textwrap.fill(text, 13 if axis is axes.xaxis else 30) for text in labels]
            )
            axis.set_label_text(textwrap.fill(_short(self._words.feature(name), 70), 70 if axis is axes.xaxis else 26))
        return _url(figure)

    def _field(self, name: str) -> Field:
        return self._subject.fields[self._position[name]]

    def _dots(self, axes: Axes, x: Floats, y: Floats, colored_by: str | None) -> None:
        colors = np.full(len(x), np.nan)
        if colored_by:
            column = self._rows[:, self._position[colored_by]]
            quantity = is_quantity(self._field(colored_by), column)
            colors[quantity] = (rankdata(column[quantity]) - 0.5) / max(1, quantity.sum())
        axes.scatter(x, y, s=4, c=LOW_TO_HIGH(colors), linewidths=0, alpha=0.7, rasterized=True)

    def _categories(self, effect: Effect) -> tuple[Floats, list[tuple[float, str]]]:
        labels = (self._words.value(effect.feature, value) for value in effect.values)
        return np.arange(len(effect.values), dtype=np.float64), list(enumerate(labels))

    def _quantities(self, effect: Effect) -> tuple[Floats, list[tuple[float, str]]]:
        """From 0 to 1: to scale, or evenly by percentile where that would crowd most rows into a corner."""
        values, count = np.array(effect.values, np.float64), 3 if len(effect.levels) > 1 else 5
        if len(values) == 1 or is_spaced_by_percentile(effect):
            places = np.linspace(0, 1, len(values))
            marks = values[np.unique(np.linspace(0, len(values) - 1, count).round().astype(int))]
        else:
            places = (values - values[0]) / np.ptp(values)
            marks = np.array(
                MaxNLocator(count, integer=bool((values % 1 == 0).all())).tick_values(values[0], values[-1])
            )
            marks = marks[(marks >= values[0]) & (marks <= values[-1])]
        return places, list(zip(np.interp(marks, values, places), map(_compact, marks), strict=True))

    def _along(self, effect: Effect, column: Floats, places: Floats, apart: Floats) -> Floats:
        """Each row's place on the chart, or NaN. Rows that share a count, a category or a code are spread a little."""
        field = self._field(effect.feature)
        along, jitter = np.full(len(column), np.nan), np.random.default_rng(0).uniform(-1, 1, len(column))
        separate: list[tuple[Value, float]] = list(zip((level.value for level in effect.levels), apart, strict=True))
        if field.spec.is_category:
            separate += zip(effect.values, places, strict=True)
        else:
            along = np.interp(column, np.array(effect.values, np.float64), places, np.nan, np.nan)
            if np.isin(column[~np.isnan(along)], np.array(effect.values)).all():
                along += jitter * 0.2 / len(places)
        for value, place in separate:
            own = np.isnan(column) if value is None else column == field.encode([value])[0]
            along[own] = place + jitter[own] * (0.3 if field.spec.is_category else 0.05)
        return along


def is_spaced_by_percentile(effect: Effect) -> bool:
    values = [value for value in effect.values if isinstance(value, float)]
    return (
        len(values) > 10 and not SKEWED < (values[len(values) // 2] - values[0]) / (values[-1] - values[0]) < 1 - SKEWED
    )


def _distribution(axes: Axes, effect: Effect, places: Floats, apart: Floats, sideways: bool) -> None:
    """Bars whose areas are the shares of rows, behind the curves."""
    shares = np.concatenate([np.array(effect.weights) * effect.covered, [level.share for level in effect.levels]])
    style: dict[str, Any] = {"color": PALE, "linewidth": 0, "zorder": 0, "label": "Rows"}
    if sideways:
        axes.barh([*places, *apart], 0.25 * shares / shares.max(), 0.7, transform=axes.get_yaxis_transform(), **style)
        return
    edges = (
        np.interp(np.arange(len(places) + 1) - 0.5, range(len(places)), places)
        if len(places) > 1
        else np.array([-0.05, 0.05])
    )
    starts, widths = np.append(edges[:-1], apart - 0.06), np.append(np.diff(edges), np.full(len(apart), 0.12))
    density = shares / np.maximum(widths, 0.04)
    heights = np.outer(0.16 * density / density.max(), [0, 1, 1, 0])
    # One outline for all the bars is drawn many times faster than a bar each.
    corners = np.repeat(np.column_stack([starts, starts + widths]), 2)
    axes.fill(corners, heights.ravel(), transform=axes.get_xaxis_transform(), **style)


def _tiles(axes: Axes, table: Floats, extent: float, style: str) -> None:
    axes.pcolormesh(table, cmap=EITHER_WAY, norm=CenteredNorm(0, 1.5 * extent or 1), edgecolors="white", linewidth=1)
    for (row, column), value in np.ndenumerate(table):
        if np.isfinite(value):
            axes.text(column + 0.5, row + 0.5, style.format(value).replace("-", "–"), ha="center", va="center", size=7)
    axes.invert_yaxis()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)


def _swarm(values: Floats) -> Floats:
    """Offsets that are wide where the values crowd."""
    counts, edges = np.histogram(values.round(9), 60)
    crowding = counts[np.searchsorted(edges[1:-1], values.round(9), "right")] / counts.max()
    return np.asarray(0.38 * np.sqrt(crowding) * np.random.default_rng(0).uniform(-1, 1, len(values)))


def _compact(value: float) -> str:
    text = format_compact_decimal(value, locale="en_US", fraction_digits=1) if abs(value) >= 10_000 else f"{value:.4g}"
    return text.replace("-", "–")


def _short(text: str, width: int) -> str:
    printable = "".join(letter if letter.isprintable() else " " for letter in text)
    return printable if len(printable) <= width else f"{printable[: width - 1]}…"


def _url(figure: Figure) -> str:
    picture = io.BytesIO()
    FigureCanvasSVG(figure).print_figure(
        picture, format="svg", dpi=240, metadata={"Date": None, "Creator": None, "Format": None, "Type": None}
    )
    # PDF/A forbids smoothing a bitmap, such as the one that holds the dots.
    drawing = picture.getvalue().replace(b"<image ", b'<image image-rendering="crisp-edges" ')
    return f"data:image/svg+xml;base64,{base64.b64encode(drawing).decode()}"
