"""An open workspace, with the packs that its cases were decided by."""

import datetime
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Self

from casework.case import Case
from casework.database import Database
from casework.events import Event, PackStored
from casework.queue import Summary
from casework.store import Store, Writer
from engine.pack_files import PackFiles
from locales.interface import tr
from workflows.errors import ChangedError
from workflows.position import Position
from workflows.review import load_pack

if TYPE_CHECKING:
    from engine.pack import Pack


class _StoredFiles(Mapping[str, bytes]):
    """Read when asked for: showing a case needs the settings, but not the models."""

    def __init__(self, store: Store, digests: Mapping[str, str]) -> None:
        self._store, self._digests = store, digests

    def __getitem__(self, name: str) -> bytes:
        with self._store.reading() as reader:
            return reader.file(self._digests[name])

    def __iter__(self) -> Iterator[str]:
        return iter(self._digests)

    def __len__(self) -> int:
        return len(self._digests)


class Desk:
    def __init__(self, database: Database) -> None:
        self.database = database
        self.store = Store(database, self._summary)
        self._files: dict[int, PackFiles] = {}
        self._packs: dict[int, Pack] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.database.close()

    def case(self, identifier: str) -> Case:
        with self.store.reading() as reader:
            return reader.case(identifier.strip())

    def position(self, case: Case) -> Position:
        return Position(case, self.files(case.imported.pack), datetime.date.today())

    def stored_packs(self) -> dict[int, PackStored]:
        with self.store.reading() as reader:
            entries = reader.workspace_entries()
        return {entry.seq: entry.event for entry in entries if isinstance(entry.event, PackStored)}

    def files(self, pack: int) -> PackFiles:
        if pack not in self._files:
            self._files[pack] = PackFiles.restore(_StoredFiles(self.store, self.stored_packs()[pack].files))
        return self._files[pack]

    def pack(self, pack: int) -> "Pack":
        if pack not in self._packs:
            self._packs[pack] = load_pack(self.files(pack))
        return self._packs[pack]

    def change(
        self, identifier: str, decide: Callable[[Case, Writer], Sequence[Event]], seen: int | None = None
    ) -> Case:
        """Record what `decide` returns. With `seen`, only if the case is still at that version."""
        with self.store.writing() as writer:
            case = writer.case(identifier.strip())
            if seen is not None and case.version != seen:
                raise ChangedError(
                    tr(
                        "{actor} has just changed this case. Look at it again, then repeat your step.",
                        actor=case.history[-1].actor,
                    )
                )
            return writer.add(case, *decide(case, writer))

    def record(self, identifier: str, event: Event, seen: int | None = None) -> Case:
        return self.change(identifier, lambda case, writer: [event], seen)

    def _summary(self, case: Case) -> Summary:
        return self.position(case).summary
