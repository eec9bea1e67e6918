"""Bring the gettext templates and catalogues up to date with the source: python packaging/catalogues.py"""

import io
import tomllib
from collections.abc import Iterator
from contextlib import redirect_stderr
from pathlib import Path

from babel.messages import Catalog
from babel.messages.extract import extract_from_file
from babel.messages.pofile import read_po, write_po

ROOT = Path(__file__).parent.parent
KEYWORDS = {
    "letters": {"say": None, "stress": None, "template": None, "marked": None, "count": (1, 2)},
    "window": {"tr": None, "marked": None, "trn": (1, 2)},
}
SOURCES = {"letters": ["letters"], "window": ["workflows", "gui"]}
Message = str | tuple[str, ...]


def messages(domain: str) -> Iterator[tuple[Message, Path]]:
    for path in (path for package in SOURCES[domain] for path in sorted((ROOT / package).rglob("*.py"))):
        # Babel complains of any f-string in a call, even one that only fills a placeholder.
        with redirect_stderr(io.StringIO()):
            found = extract_from_file("python", path, KEYWORDS[domain])
        for _, message, *_ in found:
            yield (message if isinstance(message, str) else message[:2]), path
    for path in sorted((ROOT / "letters/regimes").glob("*.toml")):
        for part in tomllib.loads(path.read_text("utf-8")).get("parts", {}).values():
            texts = [part.get("heading"), *part.get("text", [])] if domain == "letters" else [part.get("title")]
            yield from ((text, path) for text in texts if text)


def template(domain: str) -> Catalog:
    catalogue = Catalog(project="Contestable", header_comment="")
    for message, path in messages(domain):
        catalogue.add(message, locations=[(path.relative_to(ROOT).as_posix(), None)])
    return catalogue


def save(catalogue: Catalog, path: Path, header: bool = True) -> None:
    with path.open("wb") as stream:
        write_po(stream, catalogue, width=120, omit_header=not header, ignore_obsolete=True, no_location=header)


def update(domain: str) -> None:
    """A regional catalogue, such as fr_CA or en_GB, keeps only what differs from its language."""
    source = template(domain)
    save(source, ROOT / f"locales/{domain}.pot", header=False)
    for path in sorted((ROOT / "locales").glob(f"*/{domain}.po")):
        with path.open("rb") as stream:
            catalogue = read_po(stream)
        catalogue.update(source, no_fuzzy_matching=True, update_creation_date=False)
        if catalogue.locale.territory:
            for message in [message for message in catalogue if message.id and not any(message.string or "")]:
                catalogue.delete(message.id)
        save(catalogue, path)


if __name__ == "__main__":
    for name in KEYWORDS:
        update(name)
