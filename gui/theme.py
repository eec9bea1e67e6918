"""Light and dark. Every colour follows the palette, and none is the only sign of anything."""

from typing import Literal

from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication

Tone = Literal["alert", "warning", "good", "quiet"]
_ON_LIGHT = {"alert": "#b3261e", "warning": "#8a5300", "good": "#17683d", "quiet": "#555b63"}
_ON_DARK = {"alert": "#ff8f85", "warning": "#f2bc5b", "good": "#7bd4a0", "quiet": "#b0b6be"}
_SCHEMES = {"light": ("#f3f4f6", "#ffffff", "#16181b", "#2458a6"), "dark": ("#2a2d32", "#1c1e22", "#e9ebee", "#3b72c4")}


def apply(name: str) -> None:
    if name not in _SCHEMES:
        QApplication.setPalette(QPalette())
        return
    window, base, text, highlight = map(QColor, _SCHEMES[name])
    palette, role = QPalette(window, window), QPalette.ColorRole
    colours = {role.Base: base, role.AlternateBase: window, role.Highlight: highlight, role.Accent: highlight}
    colours[role.Light] = base if name == "light" else window.lighter(125)
    colours |= dict.fromkeys((role.Text, role.WindowText, role.ButtonText), text)
    colours |= {role.HighlightedText: QColor("white"), role.PlaceholderText: QColor("#7d848d")}
    for part, value in colours.items():
        palette.setColor(part, value)
    for part in (role.Text, role.WindowText, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, part, QColor("#858b93"))
    # Native styles draw some controls in the system's colours whatever the palette says.
    QApplication.setStyle("Fusion")
    QApplication.setPalette(palette)


def colour(tone: Tone) -> QColor:
    is_dark = QApplication.palette().window().color().lightness() < 128
    return QColor((_ON_DARK if is_dark else _ON_LIGHT)[tone])
