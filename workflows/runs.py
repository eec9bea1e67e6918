"""A run of letters: a PDF for each row that needs one, and a manifest."""

import csv
import datetime
import hashlib
import io
import unicodedata
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import astuple, dataclass, fields
from pathlib import Path, PurePosixPath
from typing import Literal, Protocol

from engine.decisions import BadRow
from engine.results import Hold
from letters.markup import as_html, as_text, print_job
from letters.print_job import PrintJob, UnprintableError
from workflows.errors import ChangedError, PrinterError
from workflows.exports import as_text_cell, csv_bytes, safe_name, safe_stem, save, writing_to
from workflows.holds import in_words
from workflows.review import Draft, Reviewed

MANIFEST = "manifest.csv"
JOURNAL = ".written"
UNFINISHED = ".unfinished"
RESUME_DAYS = 3
SUFFIXES = {"pdf": ".pdf", "text": ".txt", "html": ".html"}


class Prints(Protocol):
    processes: int

    def submit(self, job: PrintJob) -> Future[bytes]: ...


@dataclass(frozen=True, slots=True)
class ManifestRow:
    id: str
    status: Literal["written", "held", "failed", "not-needed"]
    file: str = ""
    detail: str = ""
    joint_files: str = ""
    enclosures: str = ""


@dataclass(frozen=True)
class _Pending:
    draft: Draft
    stem: str
    fingerprint: str
    pdf: Future[bytes] | None
    """None if an earlier run wrote this very letter."""


class Run:
    """Running it again, after a kill or a change, writes only the letters that are missing or different."""

    def __init__(self, folder: Path, ids: Iterable[str], printer: Prints, also: Collection[str] = ()) -> None:
        """`ids` are all those in the file, so that a letter has the same name whichever rows are run."""
        self.folder = folder
        self._printer, self._also = printer, also
        self._clashing = _clashing(ids)
        with writing_to(folder):
            folder.mkdir(0o700, parents=True, exist_ok=True)
            (folder / JOURNAL).touch(0o600)
            entries = (line.split("\t") for line in (folder / JOURNAL).read_text("utf-8", "replace").splitlines())
        self._written = {entry[0]: entry[1:] for entry in entries}
        self._enclosed: set[str] = set()

    def begin(self, date: datetime.date | None) -> datetime.date:
        """The date for the letters. A run that was cut short in the last few days keeps its own, so none is redone."""
        marker, today = self.folder / UNFINISHED, datetime.date.today()
        recent = {str(day): day for day in (today - datetime.timedelta(days) for days in range(RESUME_DAYS + 1))}
        date = date or recent.get(marker.read_text("ascii", "replace") if marker.exists() else "", today)
        save(marker, str(date).encode())
        return date

    def write(
        self, rows: Iterable[Reviewed | BadRow], on_written: Callable[[Reviewed, list[bytes]], None] | None = None
    ) -> Iterator[ManifestRow]:
        """In the order of the rows, with a few letters always waiting so that no core is idle."""
        waiting: deque[tuple[Reviewed | BadRow, list[_Pending]]] = deque()
        printing = 0
        for row in rows:
            waiting.append((row, self._start(row)))
            printing += len(waiting[-1][1])
            while waiting and (printing > 16 * self._printer.processes or not waiting[0][1]):
                printing -= len(waiting[0][1])
                yield self._finish(*waiting.popleft(), on_written)
        while waiting:
            yield self._finish(*waiting.popleft(), on_written)

    def save_manifest(self, rows: Sequence[ManifestRow], keep_others: bool) -> None:
        path, header = self.folder / MANIFEST, [column.name for column in fields(ManifestRow)]
        lines: list[Sequence[str]] = [astuple(row) for row in rows]
        if keep_others and path.exists():
            earlier = csv.DictReader(io.StringIO(path.read_text("utf-8-sig", "replace"), newline=""))
            by_id = {row.get("id"): [row.get(name) or "" for name in header] for row in earlier}
            lines = list((by_id | {as_text_cell(line[0]): list(line) for line in lines}).values())
        save(path, csv_bytes([header, *lines]))
        (self.folder / UNFINISHED).unlink(missing_ok=True)

    def _start(self, row: Reviewed | BadRow) -> list[_Pending]:
        if isinstance(row, BadRow) or row.holds:
            return []
        pending = []
        for at, draft in enumerate(row.drafts):
            job, stem = print_job(draft.letter, draft.brief.files), self._stem(row.decision.id, at)
            enclosed = b"".join(content for _, _, content in job.enclosures)
            fingerprint = _digest((job.html + job.stylesheet).encode() + enclosed)
            path = self.folder / f"{stem}.pdf"
            done = path.is_file() and self._written.get(stem) == [fingerprint, _digest(path.read_bytes())]
            pending.append(_Pending(draft, stem, fingerprint, None if done else self._printer.submit(job)))
        return pending

    def _finish(
        self,
        row: Reviewed | BadRow,
        pending: list[_Pending],
        on_written: Callable[[Reviewed, list[bytes]], None] | None,
    ) -> ManifestRow:
        if isinstance(row, BadRow):
            return self._without_letter(ManifestRow(row.id, "failed", detail=row.problem))
        identifier = row.decision.id
        if not pending:
            return self._without_letter(
                ManifestRow(identifier, "held" if row.holds else "not-needed", "", in_words(row.holds) or row.note)
            )
        try:
            pdfs = [
                item.pdf.result() if item.pdf else (self.folder / f"{item.stem}.pdf").read_bytes() for item in pending
            ]
            if on_written:
                on_written(row, pdfs)
        except UnprintableError as error:
            return self._without_letter(
                ManifestRow(identifier, "held", "", in_words([Hold("unprintable", (str(error),))]))
            )
        except (PrinterError, ChangedError) as error:
            return self._without_letter(ManifestRow(identifier, "failed", "", str(error)))
        for item, pdf in zip(pending, pdfs, strict=True):
            self._save(item, pdf)
        names = [f"{item.stem}.pdf" for item in pending]
        return ManifestRow(identifier, "written", names[0], "", "; ".join(names[1:]), self._enclose(pending[0].draft))

    def _save(self, item: _Pending, pdf: bytes) -> None:
        letter, files = item.draft.letter, item.draft.brief.files
        if item.pdf:
            self._set_aside(
                item.stem, [suffix for name, suffix in SUFFIXES.items() if name not in ("pdf", *self._also)]
            )
            save(self.folder / f"{item.stem}.pdf", pdf)
            with writing_to(self.folder), (self.folder / JOURNAL).open("a", encoding="utf-8") as journal:
                journal.write(f"\n{item.stem}\t{item.fingerprint}\t{_digest(pdf)}")
        for name in self._also:
            content = as_text(letter) if name == "text" else as_html(letter, files, standalone=True)
            save(self.folder / f"{item.stem}{SUFFIXES[name]}", content.encode())

    def _enclose(self, draft: Draft) -> str:
        """Enclosures are inside each PDF, and beside them for whoever fills the envelopes."""
        names = {f"enclosure~{safe_name(PurePosixPath(item.name).name)}": item for item in draft.letter.enclosures}
        for name in names.keys() - self._enclosed:
            save(self.folder / name, names[name].content)
        self._enclosed |= names.keys()
        return "; ".join(names)

    def _without_letter(self, row: ManifestRow) -> ManifestRow:
        for at in range(4 if row.id and self._written else 0):
            self._set_aside(self._stem(row.id, at), SUFFIXES.values())
        return row

    def _set_aside(self, stem: str, suffixes: Iterable[str]) -> None:
        """An earlier run's letter that no longer holds must not be posted with the rest."""
        for path in (self.folder / f"{stem}{suffix}" for suffix in suffixes if stem in self._written):
            if path.exists():
                with writing_to(path):
                    path.replace(f"{path}.superseded")

    def _stem(self, identifier: str, applicant: int) -> str:
        return safe_stem(identifier, identifier in self._clashing) + (f"~joint{applicant}" if applicant else "")


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


def _clashing(ids: Iterable[str]) -> set[str]:
    """Some file systems ignore case, so the second of two such ids gets a mark."""
    first_with: dict[str, str] = {}
    keyed = ((unicodedata.normalize("NFKC", identifier).casefold(), identifier) for identifier in ids)
    return {identifier for key, identifier in keyed if first_with.setdefault(key, identifier) != identifier}
