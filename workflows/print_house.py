"""Joins a run's letters into files for a print house, where each letter starts on a new sheet."""

import io
from collections.abc import Sequence
from pathlib import Path

from pypdf import PdfReader, PdfWriter
from pypdf.errors import PyPdfError

from engine.errors import InputError
from workflows.exports import Datum, csv_bytes, save, writing_to
from workflows.runs import ManifestRow


def merge(folder: Path, manifest: Sequence[ManifestRow], per_file: int) -> int:
    """For printing on both sides. An enclosure that is a PDF follows its letter. Returns the number of files."""
    letters = [
        (row, name) for row in manifest if row.file for name in (row.file, *filter(None, row.joint_files.split("; ")))
    ]
    out = folder / "print"
    with writing_to(out):
        out.mkdir(0o700, exist_ok=True)
        for stale in out.glob("letters-*.pdf"):
            stale.unlink()
    index: list[Sequence[Datum]] = [("id", "letter", "file", "first_sheet", "sheets", "insert_by_hand")]
    batches = [letters[first : first + per_file] for first in range(0, len(letters), per_file)]
    for number, batch in enumerate(batches, 1):
        name, joined = f"letters-{number:04}.pdf", PdfWriter()
        for row, letter in batch:
            enclosures, first = list(filter(None, row.enclosures.split("; "))), len(joined.pages) // 2
            printed = [enclosure for enclosure in enclosures if enclosure.lower().endswith(".pdf")]
            for part in (letter, *printed):
                _append(joined, folder / part)
            by_hand = "; ".join(enclosure for enclosure in enclosures if enclosure not in printed)
            index.append((row.id, letter, name, first + 1, len(joined.pages) // 2 - first, by_hand))
        content = io.BytesIO()
        joined.write(content)
        save(out / name, content.getvalue())
    save(out / "index.csv", csv_bytes(index))
    return len(batches)


def _append(joined: PdfWriter, path: Path) -> None:
    try:
        for page in PdfReader(path).pages:
            joined.add_page(page)
    except PyPdfError as error:
        raise InputError(f"{path}: is not a readable PDF. Replace the pack's enclosure.") from error
    if len(joined.pages) % 2:
        joined.add_blank_page()
