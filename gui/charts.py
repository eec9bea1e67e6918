"""The waterfall and the curve. Each has its content as text, for screen readers."""

from itertools import accumulate, pairwise

from PySide6.QtCore import QLineF, QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFont, QPainter, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QSizePolicy, QWidget

from gui import theme
from gui.widgets import named
from locales.interface import tr
from workflows.case_view import CurveView
from workflows.story import Step, Waterfall

LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
CENTRE = Qt.AlignmentFlag.AlignCenter
MOST_STEPS = 12


class _Chart(QWidget):
    @property
    def line(self) -> int:
        return round(self.fontMetrics().height() * 1.35)

    def _write(self, painter: QPainter, box: QRectF, align: Qt.AlignmentFlag, text: str, bold: bool = False) -> None:
        font = QFont(self.font())
        font.setBold(bold)
        painter.setFont(font)
        painter.setPen(self.palette().text().color())
        painter.drawText(
            box, align, painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, int(box.width()))
        )

    def _dashed(self) -> QPen:
        return QPen(self.palette().text().color(), 1, Qt.PenStyle.DashLine)


class WaterfallChart(_Chart):
    def __init__(self) -> None:
        super().__init__()
        named(self, tr("Step by step"))
        self._waterfall: Waterfall | None = None
        self._steps: list[Step] = []

    def show_waterfall(self, waterfall: Waterfall) -> None:
        largest = sorted(waterfall.steps, key=lambda step: (not step.is_reason, -abs(step.amount)))[:MOST_STEPS]
        self._waterfall, self._steps = waterfall, [step for step in waterfall.steps if step in largest]
        if rest := [step.amount for step in waterfall.steps if step not in largest]:
            self._steps.append(Step(tr("All the rest"), sum(rest), "", False))
        self.setAccessibleDescription("\n".join(waterfall.lines()))
        self.setFixedHeight(self.line * (len(self._steps) + 2 + (waterfall.cutoff is not None)))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if (waterfall := self._waterfall) is None:
            return
        levels = [0.0, *accumulate(step.amount for step in self._steps)]
        marks = levels + ([] if waterfall.cutoff is None else [waterfall.cutoff])
        rows = [Step(waterfall.start_label, 0, waterfall.start_shown, False), *self._steps]
        rows.append(Step(waterfall.end_label, levels[-1], waterfall.end_shown, True))
        measure = self.fontMetrics().horizontalAdvance
        labels = min(self.width() * 0.46, 1.12 * max(measure(step.label) for step in rows) + 12)
        amounts = 1.12 * max(measure(step.shown) for step in rows) + 12
        span = self.width() - labels - amounts - 16

        def x(level: float) -> float:
            return labels + 8 + span * (level - min(marks)) / (max(marks) - min(marks) or 1)

        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for at, step in enumerate(rows):
                top = at * self.line
                self._write(painter, QRectF(0, top, labels, self.line), LEFT, step.label, step.is_reason)
                self._write(
                    painter, QRectF(self.width() - amounts, top, amounts, self.line), RIGHT, step.shown, step.is_reason
                )
                if 0 < at < len(rows) - 1:
                    left, right = sorted((x(levels[at - 1]), x(levels[at])))
                    bar = QRectF(left, top + self.line * 0.2, max(1.5, right - left), self.line * 0.6)
                    painter.fillRect(bar, theme.colour("alert" if step.amount > 0 else "good"))
                else:
                    painter.setBrush(self.palette().text())
                    painter.drawEllipse(QPointF(x(step.amount), top + self.line / 2), 4, 4)
            if waterfall.cutoff is not None:
                bottom, at_x = len(rows) * self.line, x(waterfall.cutoff)
                painter.setPen(self._dashed())
                painter.drawLine(QLineF(at_x, 0, at_x, bottom + self.line))
                self._write(painter, QRectF(0, bottom, at_x - 6, self.line), RIGHT, tr("passes"))
                self._write(
                    painter, QRectF(at_x + 6, bottom, self.width() - at_x - 6, self.line), LEFT, tr("does not pass")
                )


class CurveChart(_Chart):
    def __init__(self) -> None:
        super().__init__()
        named(self, tr("Along one detail"))
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.view: CurveView | None = None

    def sizeHint(self) -> QSize:
        return QSize(self.line * 10, self.line * 9)

    def show_curve(self, view: CurveView | None) -> None:
        self.view = view
        self.setAccessibleDescription(view.description if view else "")
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if (view := self.view) is None:
            return
        values, outputs = view.curve.values, view.curve.outputs
        heights = [*outputs, view.own_output, *([] if view.cutoff is None else [view.cutoff])]
        margin = max(map(self.fontMetrics().horizontalAdvance, view.extremes)) + 10
        plot = QRectF(margin, self.line / 2, self.width() - margin - 8, self.height() - 1.8 * self.line)
        numbers = [value for value in values if isinstance(value, float)]
        is_scale = len(numbers) == len(values) and numbers[-1] > numbers[0] and not view.is_category

        def y(output: float) -> float:
            return plot.bottom() - plot.height() * (output - min(heights)) / (max(heights) - min(heights) or 1)

        def x(value: float | str) -> float:
            if is_scale and isinstance(value, float):
                return plot.left() + plot.width() * (value - numbers[0]) / (numbers[-1] - numbers[0])
            return plot.left() + plot.width() * (values.index(value) + 0.5) / len(values)

        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if view.cutoff is not None:
                self._draw_cutoff(painter, plot, y(view.cutoff), view.passes_below)
            for text, output in zip(view.extremes, (min(outputs), max(outputs)), strict=True):
                if output == min(outputs) or y(min(outputs)) - y(output) > self.line * 0.7:
                    self._write(painter, QRectF(0, y(output) - self.line / 2, margin - 6, self.line), RIGHT, text)
            under = QRectF(plot.left(), plot.bottom() + 4, plot.width(), self.line)
            painter.setPen(QPen(self.palette().highlight().color(), 2.2))
            points = [QPointF(x(value), y(output)) for value, output in zip(values, outputs, strict=True)]
            if is_scale:
                corners = (p for a, b in pairwise(points) for p in (a, QPointF(b.x(), a.y()), b))
                painter.drawPolyline(QPolygonF(list(corners)))
                self._write(painter, under, LEFT, view.labels[0])
                self._write(painter, under, RIGHT, view.labels[-1])
            else:
                slot = plot.width() / len(values)
                painter.drawLines([QLineF(p.x() - 0.4 * slot, p.y(), p.x() + 0.4 * slot, p.y()) for p in points])
                for point, label in zip(points, view.labels, strict=True):
                    self._write(painter, QRectF(point.x() - slot / 2, under.top(), slot, self.line), CENTRE, label)
            if view.own is not None and (
                view.own in values or (is_scale and numbers[0] <= float(view.own) <= numbers[-1])
            ):
                painter.setBrush(self.palette().text())
                painter.setPen(Qt.PenStyle.NoPen)
                painter.drawEllipse(QPointF(x(view.own), y(view.own_output)), 5, 5)

    def _draw_cutoff(self, painter: QPainter, plot: QRectF, level: float, passes_below: bool) -> None:
        zone, shade = QRectF(plot), QColor(theme.colour("good"))
        zone.setTop(level) if passes_below else zone.setBottom(level)
        shade.setAlpha(36)
        painter.fillRect(zone, shade)
        painter.setPen(self._dashed())
        painter.drawLine(QLineF(plot.left(), level, plot.right(), level))
        if zone.height() > self.line:
            self._write(
                painter,
                QRectF(plot.left(), level - self.line * (not passes_below), plot.width() - 4, self.line),
                RIGHT,
                tr("passes"),
            )
