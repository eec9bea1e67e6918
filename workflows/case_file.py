"""One archive of a case, for an ombudsman or an access request. It holds nobody else's data."""

import io
import json
import zipfile
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path

from casework.case import Case
from casework.chain import file_digest
from casework.events import LetterIssued
from engine.errors import InputError
from engine.files import read_file
from engine.results import Explanation
from locales.interface import tr
from workflows.as_json import finding_json
from workflows.desk import Desk
from workflows.exports import Datum, csv_bytes, safe_name, save
from workflows.second_opinion import second_opinion
from workflows.story import handler_wording, story
from workflows.timeline import deadline_sentence, timeline


def export_case(desk: Desk, case: Case, path: Path, applicant: int = 0, with_opinion: bool = False) -> None:
    """Of joint applicants, only one's name, score and letters go in."""
    if not 0 <= applicant < len(case.decision.applicants):
        raise InputError(tr("This case has no such applicant."))
    position = desk.position(case)
    spec, words = position.files.spec, handler_wording(position.files.spec)
    decision = replace(case.decision, applicants=(case.decision.applicants[applicant],))
    moments = [
        moment
        for moment in timeline(position)
        if not isinstance(moment.entry.event, LetterIssued) or moment.entry.event.applicant == applicant
    ]
    findings = {"explanation.json": case.finding} | (
        {"explanation-corrected.json": case.review.finding} if case.review else {}
    )

    summary = [f"{case.id} {decision.name or ''}", spec.name, ""]
    for title, finding in zip((tr("As decided"), tr("With the corrected facts")), findings.values(), strict=False):
        told = story(spec, decision, finding, position.own_reasons)
        summary += [title, *told.lines(), *told.technical, ""]
    summary += (deadline_sentence(deadline, position) for deadline in position.deadlines)
    if confidential := [words.feature(name) for name in decision.facts if words.is_confidential(name)]:
        summary += ["", tr("Confidential, and not in any letter: {features}.", features="; ".join(confidential))]

    events: list[tuple[Datum, ...]] = [("event", "at", "by", "what", "detail", "digest")]
    events += ((m.entry.seq, m.entry.at.isoformat(), m.entry.actor, m.title, m.detail, m.entry.digest) for m in moments)
    contents = {
        "summary.txt": "\n".join(summary).encode(),
        "timeline.csv": csv_bytes(events, "utf-8-sig"),
        "inputs.json": _json(asdict(decision)),
        **{
            name: _json(finding_json(decision, found, found.holds if found else ())) for name, found in findings.items()
        },
    }
    if with_opinion and isinstance(case.finding, Explanation):
        opinion = second_opinion(desk.pack(case.imported.pack), case.finding)
        contents |= {
            "second-opinion.txt": "\n".join(opinion.lines()).encode(),
            "second-opinion.json": _json(opinion.as_json()),
        }
    with desk.store.reading() as reader:
        for entry in (moment.entry for moment in moments):
            folder = "letters" if getattr(entry.event, "kind", None) else "evidence"
            contents |= {f"{folder}/{entry.seq} {name}": reader.file(d) for name, d in entry.event.stored_files.items()}
        head = reader.head()
    contents["record.json"] = _json({"head": str(head), "pack": desk.stored_packs()[case.imported.pack].files})
    contents["SHA256SUMS"] = "".join(f"{file_digest(content)}  {name}\n" for name, content in contents.items()).encode()

    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as packed:
        for name, content in contents.items():
            packed.writestr(name, content)
    save(path, archive.getvalue())


def save_stored(desk: Desk, files: Mapping[str, str], folder: Path) -> None:
    """Copy out a letter or evidence. A different file of the same name is left alone."""
    with desk.store.reading() as reader:
        for name, digest in files.items():
            path = folder / safe_name(name)
            taken = path.exists() and file_digest(read_file(path)) != digest
            save(path.with_name(f"{digest[:8]} {path.name}") if taken else path, reader.file(digest))


def _json(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False, indent=2, default=str).encode()
