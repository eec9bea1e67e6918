"""Commands on the cases in a workspace."""

from argparse import Namespace
from collections import Counter

from casework.case import Case
from casework.queue import NO_DEADLINE, Query, find
from cli import terminal
from cli.terminal import say, say_problems, with_progress
from cli.workspace import open_desk
from engine.errors import InputError
from letters.brief import Choices, FreeSection
from workflows import contests, corrections, issuing
from workflows.case_file import export_case
from workflows.case_view import retold
from workflows.desk import Desk
from workflows.exports import Datum, csv_bytes, save, writing_to
from workflows.holds import describe, in_words
from workflows.importing import import_rows
from workflows.names import name_of
from workflows.printer import Printer
from workflows.review import check_choices, load_pack, open_files, read_rows
from workflows.story import story
from workflows.timeline import deadline_sentence, timeline


def import_(options: Namespace) -> bool:
    pack = load_pack(open_files(options.pack))
    rows = read_rows(pack, options.decisions)
    with open_desk(options.workspace) as desk:
        results = list(with_progress(import_rows(desk, pack, rows, options.amend), len(rows)))
    say_problems([result.problem for result in results if result.problem])
    counts = Counter(result.status for result in results)
    if other := counts.pop("other-pack", 0):
        counts["unchanged"] += other
        say(f"{other:,} cases keep the pack that they were imported with. To explain them by this one, use --amend.")
    say(", ".join(f"{count:,} {status}" for status, count in counts.items()) + f", in {desk.database.name}.")
    if holds := Counter(result.hold for result in results if result.hold):
        say("Letters held: " + ", ".join(f"{count:,} {cause}" for cause, count in holds.most_common()) + ".")
    return not (counts["failed"] or holds)


def _show_table(rows: list[tuple[Datum, ...]]) -> None:
    terminal.show(csv_bytes(rows).decode().replace("\r\n", "\n").rstrip("\n"))


def queue(options: Namespace) -> None:
    with open_desk(options.workspace) as desk:
        found = find(desk.database, Query(options.scope, options.search), limit=None)
    lines = [(c.id, c.name, c.pack, c.state, None if c.due == NO_DEADLINE else c.due, c.hold, c.owner) for c in found]
    _show_table([("id", "name", "product", "state", "due", "hold", "owner"), *lines])


def show(options: Namespace) -> None:
    with open_desk(options.workspace) as desk:
        position = desk.position(desk.case(options.id))
        case, spec = position.case, position.files.spec
        lines = [f"{case.id} {case.decision.name or ''}: {name_of(position.summary.state)}"]
        lines += story(spec, case.decision, case.finding, position.own_reasons).lines()
        lines += _after_corrections(desk, case)
        lines += (f"Held ({hold.cause}): {hold}" for hold in describe(position.holds))
        lines += (deadline_sentence(deadline, position) for deadline in position.deadlines)
        for moment in timeline(position):
            lines.append(f"{moment.entry.at.astimezone():%Y-%m-%d %H:%M} {moment.entry.actor}: {moment.title}")
            lines += (f"  {line}" for line in moment.detail.splitlines())
    terminal.show("\n".join(lines))


def _after_corrections(desk: Desk, case: Case) -> list[str]:
    if case.review is None or case.review.finding is None:
        return []
    headline, *lines = retold(desk, case, case.review.finding).lines()
    return [f"With the corrected facts: {headline}", *lines]


def issue(options: Namespace) -> bool:
    with open_desk(options.workspace) as desk, Printer() as printer:
        printer.warm_up()
        position = desk.position(desk.case(options.id))
        case, due = position.case, position.next_letter
        if not (due or options.kind):
            raise InputError(
                f"No letter is due on {case.id}. Choose one with --kind: {', '.join(position.kinds) or 'none'}."
            )
        choices = Choices(
            kind=options.kind or (due.kind if due else None),
            locale=options.locale,
            regime=options.regime,
            large_print=options.large_print,
            applicant=(due.applicant if due and not options.kind else 0)
            if options.applicant is None
            else options.applicant,
            sections=tuple(FreeSection(*section) for section in options.section),
            paragraphs=tuple(options.paragraph),
            enclosures=tuple(options.enclose),
            expected=options.expected,
        )
        check_choices(position.files, choices)
        chosen = options.since or options.until
        other_terms = corrections.compare_terms(desk, case, options.since, options.until) if chosen else None
        previewed = issuing.preview(desk, printer, case, choices, other_terms)
        if previewed.pdf and (options.preview or not previewed.draft.holds):
            path = options.out / (("preview of " if options.preview else "") + issuing.file_name(previewed.draft))
            with writing_to(options.out):
                options.out.mkdir(0o700, parents=True, exist_ok=True)
            if not options.preview:
                issuing.issue(desk, previewed)
            save(path, previewed.pdf)
            terminal.show(str(path))
    if previewed.draft.holds:
        say(f"Held: {in_words(previewed.draft.holds)}")
    return not previewed.draft.holds


def correct(options: Namespace) -> None:
    with open_desk(options.workspace) as desk:
        case = desk.case(options.id)
        spec = desk.files(case.imported.pack).spec
        corrected = corrections.correct(desk, case, corrections.typed_facts(spec, dict(options.set)), options.evidence)
        before = f"As decided: {story(spec, case.decision, case.finding).headline}"
        terminal.show("\n".join([before, *_after_corrections(desk, corrected)]))


def affected(options: Namespace) -> None:
    with open_desk(options.workspace) as desk:
        case, name = desk.case(options.id), options.feature
        spec = desk.files(case.imported.pack).spec
        wrong, right = (corrections.typed_facts(spec, {name: text})[name] for text in options.replace or ("", ""))
        factor = None if options.multiply is None else float(options.multiply)
        found = list(
            corrections.affected(
                desk, case, corrections.Fault(name, wrong, right, factor, options.since, options.until)
            )
        )
    _show_table(corrections.affected_table(found))
    say(f"{len(found):,} other cases are touched, and {sum(row.changes for row in found):,} would change.")


def reasons(options: Namespace) -> None:
    with open_desk(options.workspace) as desk:
        contests.record_reasons(desk, options.id, options.reason)
    say("Recorded as your reasons.")


def adjust(options: Namespace) -> bool:
    with open_desk(options.workspace) as desk:
        case = contests.name_adjustment(desk, desk.case(options.id), options.term, options.label, options.amount)
        holds = desk.position(case).holds
    say(f"Recorded. The letter is still held: {in_words(holds)}" if holds else "Recorded.")
    return not holds


def release(options: Namespace) -> None:
    with open_desk(options.workspace) as desk:
        identifiers = options.id or [row.id for row in find(desk.database, Query("held"), limit=None)]
        say(f"Released for {contests.resolve_holds(desk, identifiers, options.cause, options.note):,} cases.")


def note(options: Namespace) -> None:
    with open_desk(options.workspace) as desk:
        contests.add_note(desk, options.id, options.text)
    say("Noted.")


def assign(options: Namespace) -> None:
    with open_desk(options.workspace) as desk:
        contests.assign(desk, [options.id], options.to)
    say("Assigned.")


def attach(options: Namespace) -> None:
    with open_desk(options.workspace) as desk:
        contests.attach(desk, options.id, options.file, options.description, options.letter, options.sent)
    say("Attached.")


def case_file(options: Namespace) -> None:
    with open_desk(options.workspace) as desk:
        export_case(desk, desk.case(options.id), options.out, options.applicant, options.second_opinion)
    say(f"Written to {options.out}. Read the notes and evidence before you send it: they may name other people.")
