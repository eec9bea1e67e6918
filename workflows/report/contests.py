"""The outcomes of a workspace's contests, matched to protected groups."""

from collections.abc import Sequence

from engine.errors import InputError
from engine.files import Source, read_file
from engine.parsing import text_of
from engine.schema import PackSpec
from engine.validation.columns import Grouping, open_table
from workflows.desk import Desk
from workflows.register import register_rows
from workflows.report.settings import Settings


def contests_by_group(
    desk: Desk, spec: PackSpec, settings: Settings, groupings: Sequence[Grouping]
) -> dict[str, list[tuple[str | None, bool]]]:
    """For each column, the group of each decided contest, or None if the person is unknown, and whether they won."""
    decided = [row for row in register_rows(desk) if row.product == spec.name and row.outcome not in ("", "withdrawn")]
    if settings.people:
        table = open_table(spec, Source(read_file(settings.people), str(settings.people)), ["id", *settings.groups])
        ids = list(map(text_of, table.column("id")))
        cells = {name: dict(zip(ids, table.column(name), strict=True)) for name in settings.groups}
    elif outside := [name for name in settings.groups if name not in spec.features]:
        raise InputError(
            f"A workspace does not keep “{outside[0]}”, so its contests cannot be put in groups. Name a file of people "
            "that has the columns “id” and those of the groups, such as the decisions file (--people)."
        )
    else:
        facts = {row.id: desk.case(row.id).decision.facts for row in decided}
        cells = {name: {who: known.get(name) for who, known in facts.items()} for name in settings.groups}
    return {
        grouping.column: [
            (grouping.label(known[row.id]) if row.id in known else None, row.customer_won) for row in decided
        ]
        for grouping in groupings
        for known in [cells[grouping.column]]
    }
