"""A letter as HTML, for print or for a screen, and as plain text."""

import base64
import html
import mimetypes
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path, PurePosixPath

from jinja2 import ChoiceLoader, DictLoader, Environment, FileSystemLoader, StrictUndefined, TemplateError
from jinja2.sandbox import ImmutableSandboxedEnvironment
from markupsafe import Markup

from engine.errors import InputError
from engine.pack_files import PackFiles
from letters.document import Items, Letter, Table
from letters.print_job import PrintJob

TEMPLATES = Path(__file__).with_name("templates")
TOP_MARGIN, LEFT_MARGIN = 15, 25


@dataclass(frozen=True)
class Paper:
    """Where a window envelope shows the address, and where it can no longer show the text. In millimetres."""

    size: str
    address_left: float
    address_top: float
    body: float


PAPERS = {
    "us-letter": Paper("letter", 25, 63.5, 86),
    "a4-din": Paper("A4", 25, 63, 95),
    "a4-uk": Paper("A4", 25, 41, 80),
    "a4-dl": Paper("A4", 25, 54, 92),
}


def stylesheet(letter: Letter, files: PackFiles) -> str:
    return _stylesheet(files, letter.paper, letter.large_print, letter.page_label)


def as_html(letter: Letter, files: PackFiles, standalone: bool = False, banner: str | None = None) -> str:
    """`standalone` puts the stylesheet in, for email or a portal."""
    # The stylesheet is the product's or the firm's, and has no customer's text in it.
    styles = Markup(stylesheet(letter, files).replace("</", "<\\/")) if standalone else None  # noqa: S704
    values = {"letter": letter, "logo": _logo(files), "stylesheet": styles, "banner": banner or letter.banner}
    page = _render(files, "letter.html", values)
    if any(name.startswith("templates/") and name.endswith(".html") for name in files.assets):
        _check_complete(letter, page)
    return page


def print_job(letter: Letter, files: PackFiles, banner: str | None = None) -> PrintJob:
    shorter = letter.with_next_step_first()
    fallback = None if letter.large_print or shorter == letter else as_html(shorter, files, banner=banner)
    attached = tuple((PurePosixPath(item.name).name, item.label, item.content) for item in letter.enclosures)
    return PrintJob(as_html(letter, files, banner=banner), fallback, stylesheet(letter, files), attached)


def as_text(letter: Letter) -> str:
    sender = letter.sender
    head = [sender.name, *sender.address, sender.phone, sender.email, "", *letter.recipient, "", *letter.references]
    parts = [
        letter.banner,
        "\n".join(line for line in head if line is not None),
        f"{letter.title}\n{'=' * len(letter.title)}",
    ]
    for section in letter.sections:
        parts.append(section.heading and f"{section.heading}\n{'-' * len(section.heading)}")
        for block in section.blocks:
            if isinstance(block, Table):
                parts.append("\n".join(" | ".join(cells) for cells in (block.head, *(row.cells for row in block.rows))))
            elif isinstance(block, Items):
                marks = (f"{number}." if block.numbered else "-" for number in range(1, len(block.items) + 1))
                parts.append("\n".join(f"{mark} {item.text}" for mark, item in zip(marks, block.items, strict=True)))
            else:
                parts.append(block.text)
    return "\n\n".join(filter(None, parts)) + "\n"


@lru_cache(maxsize=32)
def _environment(files: PackFiles) -> Environment:
    own = {
        name.removeprefix("templates/"): content.decode("utf-8-sig", "replace")
        for name, content in files.assets.items()
        if name.startswith("templates/")
    }
    built_in = {f"default/{path.name}": path.read_text("utf-8") for path in TEMPLATES.iterdir()}
    return (ImmutableSandboxedEnvironment if own else Environment)(
        loader=ChoiceLoader([DictLoader(own | built_in), FileSystemLoader(TEMPLATES)]),
        autoescape=lambda name: not str(name).endswith(".css"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )


def _render(files: PackFiles, name: str, values: Mapping[str, object]) -> str:
    try:
        return _environment(files).get_template(name).render(values)
    except (TemplateError, TypeError, ValueError, ArithmeticError, RecursionError) as error:
        line = f", line {error.lineno}" if hasattr(error, "lineno") else ""
        raise InputError(f"The pack's templates/{name}{line}: {error}. Correct the template, or remove it.") from error


@lru_cache(maxsize=64)
def _stylesheet(files: PackFiles, paper: str, large_print: bool, page_label: str) -> str:
    counters = {"{page}": "counter(page)", "{pages}": "counter(pages)"}
    pieces = (counters.get(piece) or f'"{piece}"' for piece in re.split(r"(\{pages?\})", page_label) if piece)
    values = {
        "paper": PAPERS[paper],
        "margin": TOP_MARGIN,
        "left": LEFT_MARGIN,
        "shift": files.spec.letter.address_shift,
        "colour": files.spec.letter.colour,
        "large_print": large_print,
        "page_label": " ".join(pieces),
    }
    return _render(files, "letter.css", values)


@lru_cache(maxsize=32)
def _logo(files: PackFiles) -> str | None:
    name = files.spec.letter.logo
    if name is None:
        return None
    kind = mimetypes.guess_type(name)[0]
    if kind not in ("image/png", "image/jpeg", "image/svg+xml"):
        raise InputError(f"{files.manifest.place}: `letter.logo` is “{name}”. Use a PNG, JPEG or SVG file.")
    return f"data:{kind};base64,{base64.b64encode(files.assets[name]).decode()}"


def _check_complete(letter: Letter, page: str) -> None:
    """A firm's template may lay a letter out, but not drop or change what it says."""
    shown = "".join(html.unescape(re.sub(r"(?s)<!--.*?-->|<head>.*?</head>|<[^>]*>", "", page)).split())
    texts = [("title", letter.title), *(("recipient", line) for line in letter.recipient)]
    texts += [(section.part, text) for section in letter.sections for text in section.texts()]
    for part, text in texts:
        if "".join(text.split()) not in shown:
            raise InputError(f"The pack's templates/letter.html leaves out or alters “{part}”. Print every section.")
