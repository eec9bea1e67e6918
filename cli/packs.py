"""Commands that need only a pack and a file of decisions: explain and letters."""

import datetime
import json
from argparse import Namespace
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack, closing
from typing import TYPE_CHECKING

from cli.terminal import say, say_problems, show, with_progress
from engine.decisions import BadRow, Decision
from engine.errors import InputError
from engine.results import Explanation, Hold
from engine.streaming import DecisionStream
from letters.brief import Choices
from workflows.as_json import finding_json
from workflows.holds import describe
from workflows.review import Reviewed, check_choices, load_pack, only, open_files, read_rows, recorded_reasons, review
from workflows.second_opinion import second_opinion
from workflows.story import anchor_sentences, story

if TYPE_CHECKING:
    from engine.pack import Pack


def _chosen(pack: "Pack", rows: DecisionStream, options: Namespace) -> Sequence[Decision | BadRow]:
    if options.id is None:
        if options.since or options.until:
            raise InputError("--from and --to choose terms of one policy. Name it with --id.")
        return rows
    row = only(rows, options.id)
    return [row.comparing(pack.spec, options.since, options.until) if options.since or options.until else row]


def explain(options: Namespace) -> bool:
    pack = load_pack(open_files(options.pack))
    every_row = read_rows(pack, options.decisions)
    # A file with no names or addresses at all was not meant for letters.
    unaddressed = {"name", "address"}.isdisjoint(every_row.table.positions)
    rows, problems, held = _chosen(pack, every_row, options), [], 0
    for row in review(pack, rows, Choices(), datetime.date.today()):
        if isinstance(row, BadRow):
            problems.append(row.problem)
            if options.json:
                failure = {"code": "bad-row", "message": row.problem, "way_out": "Correct the row."}
                print(json.dumps({"id": row.id, "error": row.problem, "holds": [failure]}))
            continue
        holds = [hold for hold in row.holds if not (unaddressed and hold.subjects in (("name",), ("address",)))]
        held += bool(holds)
        _print_finding(pack, row, holds, options)
    say_problems(problems)
    if held:
        say(f"{held:,} of {len(rows):,} held.")
    return not (held or problems)


def _print_finding(pack: "Pack", row: Reviewed, holds: list[Hold], options: Namespace) -> None:
    found, anchor, opinion = row.finding, None, None
    if isinstance(found, Explanation) and found.outcome == "declined":
        anchor = pack.explainer(found.model_version).anchor(found)
        opinion = second_opinion(pack, found) if options.second_opinion else None
    if options.json:
        more = {"second_opinion": opinion.as_json()} if opinion else {}
        print(json.dumps(finding_json(row.decision, found, holds, anchor) | more))
        return
    headline, *lines = story(pack.spec, row.decision, found, recorded_reasons(row.decision, found)).lines()
    lines += ["What holds it in place", *(f"  {s}" for s in anchor_sentences(pack.spec, anchor))] if anchor else []
    lines += ["A second opinion", *(f"  {line}" for line in opinion.lines())] if opinion else []
    lines += (f"Held: {hold}" for hold in describe(holds))
    show("\n".join([f"{row.decision.id}: {headline}", *lines, ""]))


def letters(options: Namespace) -> bool:
    from workflows.cluster import ClusterPrinter
    from workflows.printer import Printer, usable_cores
    from workflows.runs import MANIFEST, Prints, Run

    files = open_files(options.pack)
    choices = Choices(
        options.kind, options.locale, options.regime, options.large_print, enclosures=tuple(options.enclose)
    )
    check_choices(files, choices)
    if options.workspace and (options.since or options.until):
        raise InputError("A run into a workspace explains each latest term. To choose terms, use `contestable issue`.")
    with ExitStack() as stack:
        printer: Prints
        if options.scheduler:
            printer = stack.enter_context(closing(ClusterPrinter(options.scheduler)))
        else:
            printer = local = stack.enter_context(Printer(min(options.jobs or usable_cores(), 4 * usable_cores())))
            local.warm_up()
        pack = load_pack(files)
        every_row = read_rows(pack, options.decisions)
        rows = _chosen(pack, every_row, options)
        run = Run(options.out, every_row.ids, printer, options.also)
        date = run.begin(options.date)
        if options.workspace:
            from cli.workspace import open_desk
            from workflows.run_on_record import RunOnRecord

            record = RunOnRecord(stack.enter_context(open_desk(options.workspace)))
            written = run.write(record.review(pack, rows, choices, date), record.keep)
        else:
            written = run.write(review(pack, rows, choices, date))
        manifest = list(with_progress(written, len(rows)))
    run.save_manifest(manifest, keep_others=options.id is not None)
    if options.merge:
        from workflows.print_house import merge

        say(f"{merge(options.out, manifest, options.merge):,} print files are in {options.out / 'print'}.")
    say_problems([row.detail for row in manifest if row.status == "failed"])
    for detail, count in Counter(row.detail for row in manifest if row.status == "held").most_common(5):
        say(f"{count:,} held: {detail}")
    counts = Counter(row.status for row in manifest)
    totals = ", ".join(
        f"{counts[status]:,} {status.replace('-', ' ')}" for status in ("written", "held", "failed", "not-needed")
    )
    say(f"{totals}. See {options.out / MANIFEST}.")
    return not (counts["held"] or counts["failed"])
