"""A report as HTML for one audience, ready for the printer."""

import datetime
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from engine.attribution import ESTIMATE_ROWS
from engine.schema import rules_of
from engine.validation import direction
from engine.validation.effects import MAX_CATEGORIES, STEPS
from engine.validation.proxies import REVEALING
from letters.markup import PAPERS
from letters.print_job import PrintJob
from locales.language import SOURCE, language
from workflows.report import phrases
from workflows.report.charts import Charts, chart_style, is_spaced_by_percentile
from workflows.report.checks import VERDICTS, Check
from workflows.report.evidence import Evidence

TEMPLATES = Path(__file__).with_name("templates")


def print_job(
    evidence: Evidence, checks: Sequence[Check], paper: str, date: datetime.date, advance: Callable[[float], None]
) -> PrintJob:
    words, subject, audience = phrases.Phrases(evidence.spec), evidence.sample.subject, evidence.settings.audience
    charts, by_code = Charts(evidence, words), {check.code: check for check in checks}
    about_features = [found for code in ("hidden", "direction", "curves") for found in by_code[code].findings]
    notes = {name: [found for found in about_features if found.subjects[0] == name] for name in evidence.model.effects}
    plotted = [
        name
        for name, own in notes.items()
        if audience == "validator" or name in evidence.settings.commentary.features or any(f.is_serious for f in own)
    ]

    def effect_chart(name: str) -> str:
        advance(plotted.index(name) / len(plotted))
        return charts.effect(evidence.model.effects[name])

    values = {
        **vars(evidence),
        "libraries": evidence.libraries,
        "subject": subject,
        "entry": next(entry for entry in evidence.spec.models if entry.version == subject.version),
        "rules": rules_of(evidence.spec),
        "words": words,
        "audience": audience,
        "commentary": evidence.settings.commentary,
        "checks": by_code,
        "date": date,
        "long_date": language(SOURCE).date(date),
        "paper": PAPERS[paper].size,
        "charts": charts,
        "effect_chart": effect_chart,
        "plotted": plotted,
        "notes": notes,
    }
    template, stylesheet = _environment().get_template, _environment().get_template("report.css").render(values)
    if audience == "board":
        # The printer takes the second if the first pushes the sign-off onto another page.
        full, brief = (template("board.html").render(values, is_brief=is_brief) for is_brief in (False, True))
        return PrintJob(full, brief, stylesheet, ())
    # The templates draw each chart as they reach it, so an audience pays only for those that it is shown.
    with chart_style():
        return PrintJob(template("full.html").render(values), None, stylesheet, ())


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    styles = (
        phrases.percent,
        phrases.number,
        phrases.ratio,
        phrases.p_value,
        phrases.p_equals,
        phrases.interval,
        phrases.counted,
    )
    environment.filters |= {style.__name__: style for style in styles} | {
        "whole": "{:,}".format,
        "exact": phrases.exact,
        "factor": phrases.factor,
    }
    environment.globals |= {style.__name__: style for style in styles}
    environment.globals |= {"verdicts": VERDICTS, "is_spaced_by_percentile": is_spaced_by_percentile}
    environment.globals["limits"] = {
        "steps": STEPS,
        "estimate_rows": ESTIMATE_ROWS,
        "direction_steps": direction.STEPS,
        "categories": MAX_CATEGORIES,
        "proxy": REVEALING,
    }
    return environment
