"""Results as Markdown, printed as they come."""

from collections.abc import Iterable, Sequence


class Report:
    def __init__(self) -> None:
        self._targets: list[tuple[str, str, str]] = []
        self.all_met = True

    def table(self, title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        print(f"\n## {title}\n")
        print(_line(header), "|---" * len(header) + "|", sep="\n", flush=True)
        for row in rows:
            print(_line(row), flush=True)

    def target(self, target: str, measured: str, met: bool) -> None:
        self._targets.append((target, measured, "met" if met else "**missed**"))
        self.all_met &= met

    def finish(self) -> None:
        if self._targets:
            self.table("Targets", ("Target", "Measured", "Result"), self._targets)


def _line(cells: Sequence[object]) -> str:
    return f"| {' | '.join(str(cell).replace('|', '/') for cell in cells)} |"


def figure(number: float) -> str:
    """Two significant digits, or the whole number."""
    return f"{number:,.0f}" if number >= 9.95 else f"{number:#.2g}"


def duration(seconds: float) -> str:
    unit, scale = ("s", 1.0) if seconds >= 0.9995 else ("ms", 1e3) if seconds >= 1e-4 else ("µs", 1e6)
    return f"{figure(seconds * scale)} {unit}"
