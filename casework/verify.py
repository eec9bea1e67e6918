"""Checks the whole record against its digests."""

import json
from collections.abc import Iterator
from typing import Any

from sqlalchemy import Connection, select

from casework import chain, tables
from casework.store import unpacked


def damage(connection: Connection, exported: chain.Head | None = None) -> Iterator[str]:
    """A sentence on each thing that is wrong. It names cases by id, and never quotes their content."""
    index = connection.execute(select(tables.cases.c.number, tables.cases.c.id, tables.cases.c.name))
    listed = {number: (identifier, name) for number, identifier, name in index}
    erasures = select(tables.events.c.case_number, tables.events.c.seq).where(tables.events.c.kind == "CaseErased")
    erased_at = dict(connection.execute(erasures).all())
    rows = select(tables.events, tables.payloads.c.salt, tables.payloads.c.body).order_by(tables.events.c.seq)
    rows = rows.outerjoin(tables.payloads, tables.payloads.c.seq == tables.events.c.seq)

    head = chain.Head(0, chain.START)
    imported: dict[int, tuple[str, str]] = {}
    uses: dict[str, str] = {}
    for row in connection.execute(rows.execution_options(yield_per=1000)):
        case = f" of case {listed[row.case_number][0]}" if row.case_number in listed else ""
        name = f"Event {row.seq} ({row.kind}{case})"
        if row.seq != head.seq + 1:
            yield _missing(head.seq + 1, row.seq - 1)
        elif chain.event_digest(head.digest, row._mapping) != row.digest:
            yield f"{name} has been altered or moved."
        head = chain.Head(row.seq, row.digest)
        if exported and exported.seq == head.seq and exported != head:
            yield f"{name} is not the one in the exported head: the record up to there has been rewritten."
        if row.body is None:
            if row.seq >= erased_at.get(row.case_number, 0):
                yield f"{name} has lost its content."
        elif chain.payload_digest(row.salt, row.body) != row.payload_digest:
            yield f"{name} has had its content altered."
        else:
            payload: dict[str, Any] = json.loads(row.body)
            uses |= {digest: f"“{file}”, kept by {name}," for file, digest in payload.get("files", {}).items()}
            if decision := payload.get("decision"):
                imported[row.case_number] = decision["id"], decision["applicants"][0]["name"] or ""
    if exported and exported.seq > head.seq:
        yield f"{_missing(head.seq + 1, exported.seq)} The end of the record has been cut off."
    yield from _traces_of_lost_events(connection, head)
    for number in sorted(imported.keys() | listed.keys()):
        if imported.get(number) != listed.get(number):
            yield f"Case {(imported.get(number) or listed[number])[0]} is not in the list of cases as it was imported."
    for digest, content in connection.execute(select(tables.files).execution_options(yield_per=20)):
        if (use := uses.pop(digest, None)) and unpacked(content, digest) is None:
            yield f"The file {use} has been altered."
    yield from (f"The file {use} is missing." for use in uses.values())


def _missing(first: int, last: int) -> str:
    return f"Event {first} is missing." if first >= last else f"Events {first} to {last} are missing."


def _traces_of_lost_events(connection: Connection, head: chain.Head) -> Iterator[str]:
    for seq in connection.scalars(select(tables.payloads.c.seq).where(tables.payloads.c.seq > head.seq)):
        yield f"Event {seq} is missing, though its content is still there."
