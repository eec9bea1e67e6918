"""Writes a validation report: the PDF, and its figures as JSON beside it."""

import datetime
import json
from dataclasses import asdict, dataclass
from pathlib import Path

from engine.errors import InputError
from engine.pack import Pack
from engine.pack_files import PackFiles
from letters.print_job import UnprintableError
from letters.regime import load_regime
from locales.interface import tr
from workflows.desk import Desk
from workflows.exports import save, writing_to
from workflows.printer import Printer
from workflows.report.checks import VERDICTS, Check, run_checks
from workflows.report.evidence import gather
from workflows.report.pages import print_job
from workflows.report.progress import Progress, begin
from workflows.report.settings import Settings

FORMAT = {"report_format": 1}


@dataclass(frozen=True)
class Report:
    pdf: Path
    figures: Path
    checks: list[Check]
    spare_columns: list[str]

    def lines(self) -> list[str]:
        return [f"{VERDICTS[check.verdict]}: {check.question} {check.answer}" for check in self.checks]


def write_report(
    files: PackFiles, settings: Settings, out: Path, printer: Printer, progress: Progress, desk: Desk | None = None
) -> Report:
    """With a `desk`, its contests are compared by group."""
    figures, today = _figures_path(out), datetime.date.today()
    evidence = gather(Pack(files), settings, desk, progress)
    checks = run_checks(evidence)
    regime = load_regime(files.spec.regime.lower(), files)
    paper = files.spec.letter.paper or (regime.paper if regime else "a4-din")
    job = print_job(evidence, checks, paper, today, begin(progress, "charts"))
    advance = begin(progress, "printing")
    try:
        pdf = printer.submit(job).result()
    except UnprintableError as error:
        raise InputError(
            tr(
                "No font has these characters of a label, group or comment: {characters}. Install one, or reword it.",
                characters=error,
            )
        ) from error
    advance(1)
    data = FORMAT | {"date": today.isoformat(), "checks": list(map(asdict, checks))} | evidence.as_json()
    save(out, pdf)
    save(figures, json.dumps(data, ensure_ascii=False, indent=1, allow_nan=False).encode())
    return Report(out, figures, checks, evidence.spare_columns)


def _figures_path(out: Path) -> Path:
    if out.suffix.lower() != ".pdf" or out.is_dir():
        raise InputError(tr("{path}: end the name with .pdf.", path=out))
    if not out.parent.is_dir():
        raise InputError(tr("{path}: there is no such folder. Create it, or name another.", path=out.parent))
    figures = out.with_suffix(".json")
    # Nobody named this file, and it could well be a model.
    with writing_to(figures):
        if figures.exists() and b'"report_format"' not in figures.read_bytes()[:40]:
            raise InputError(
                tr("{path}: the figures would replace this file. Give the report another name.", path=figures)
            )
    return figures
