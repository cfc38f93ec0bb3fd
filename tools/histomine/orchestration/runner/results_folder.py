"""A results folder on this machine, held by one run. What jobs write in scratch is published here."""

import os
import shutil
import stat
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from itertools import groupby
from pathlib import Path

from fasteners import InterProcessLock

from histomine.orchestration.folder.ownership import FOLDER, LINK, Ownership
from histomine.orchestration.folder.record import plan_text, written_earlier
from histomine.orchestration.planning.plan import given_addresses
from histomine.orchestration.progress import files_under
from histomine.orchestration.runner.ledger import Ledger, stamp
from histomine_schemas.atomic import as_output_error, write_bytes
from histomine_schemas.errors import OutputError
from histomine_schemas.identity import identify
from histomine_schemas.recognition import kind_of
from histomine_schemas.run_plan import PLAN_FILE, RunPlan, Written


class ResultsFolder:
    def __init__(self, path: Path, plan: RunPlan) -> None:
        self.path, self._plan = path, plan
        self.ledger = Ledger(path)
        self.moved_to: list[str] = []
        self._scratch = path / ".ledger" / "scratch"
        self._real = {address: Path(os.path.realpath(address)) for address in given_addresses(plan)}
        written = written_earlier(self._text) | self.ledger.written
        self._ownership = Ownership(
            str(path), written, set(self._inputs()), self._size, self._has_its_content
        )
        self._in_place = {name for name, each in plan.adopted.items() if self._is_same(name, each.address)}
        self._ownership.require_room(plan, self._in_place)

    def _text(self, name: str) -> str | None:
        return (self.path / name).read_text("utf-8", "replace") if (self.path / name).is_file() else None

    def _inputs(self) -> Iterator[str]:
        """By the name that was given, and by what that is a link to."""
        root, real_folder = self.path.resolve(), cache(Path.resolve)
        for address, real in self._real.items():
            for path in (real_folder(Path(address).parent) / Path(address).name, real):
                if path.parts[: len(root.parts)] == root.parts:
                    yield path.relative_to(root).as_posix()

    def _is_same(self, name: str, address: str) -> bool:
        return (self.path / name).exists() and (self.path / name).samefile(address)

    def _size(self, name: str) -> int | None:
        try:
            status = os.lstat(f"{self.path}/{name}")  # pathlib would take five times as long
        except (FileNotFoundError, NotADirectoryError):
            return None
        return (
            LINK
            if stat.S_ISLNK(status.st_mode)
            else FOLDER
            if stat.S_ISDIR(status.st_mode)
            else status.st_size
        )

    def _has_its_content(self, name: str) -> bool:
        if (verdict := self.ledger.has_its_content(name)) is not None:
            return verdict
        written = self._ownership.written[name]
        if self._size(name) == LINK:
            return True
        if written.digest:
            return identify(self.path / name).digest == written.digest
        return (
            written.size_bytes is not None or name.endswith(".sha256sums") or bool(kind_of(self.path / name))
        )

    def _move(self, moves: dict[str, str]) -> None:
        for name, place in moves.items():
            with as_output_error(self.path / place):
                (self.path / place).parent.mkdir(parents=True, exist_ok=True)
                shutil.move(self.path / name, self.path / place)
            self.moved_to.append(place)

    def scratch(self) -> Path:
        with as_output_error(self._scratch):
            self._scratch.mkdir(exist_ok=True)
            return Path(tempfile.mkdtemp(dir=self._scratch))

    def publish(self, scratch: Path, recipe: str, stage: str) -> dict[str, int]:
        """Move what a job wrote into the folder, and return the sizes by name."""
        files = files_under(scratch)
        stamps = {name: stamp(file) for name, file in files.items()}
        new = {
            name: Written(stage=stage, size_bytes=each.size_bytes, digest=each.digest)
            for name, each in stamps.items()
        }
        moves = self._ownership.making_room(new)
        self._move(moves)
        if stamps:
            self.ledger.record(recipe, stage, stamps)
        for name, file in files.items():
            self._ownership.written[name] = new[name]
            with as_output_error(self.path / name):
                (self.path / name).parent.mkdir(parents=True, exist_ok=True)
                (self.path / name).unlink(missing_ok=True)  # a move across disks would write through a link
                shutil.move(file, self.path / name)
        shutil.rmtree(scratch)
        return {name: each.size_bytes for name, each in stamps.items()}

    def adopt(self) -> None:
        """Put the user's files that stand for results in their places."""
        missing = sorted(self._plan.adopted.keys() - self._in_place)
        for stage, names in groupby(missing, lambda name: self._plan.adopted[name].stage):
            scratch = self.scratch()
            for name in names:
                given, file = self._plan.adopted[name], scratch / name
                with as_output_error(self.path / name):
                    file.parent.mkdir(parents=True, exist_ok=True)
                    if given.as_link:
                        with suppress(OSError):  # Windows and some disks have no links
                            file.symlink_to(self._real[given.address])
                    if not file.is_symlink():
                        shutil.copyfile(given.address, file)
            self.publish(scratch, "", stage)

    def of_stages(self, stages: Collection[str]) -> set[str]:
        return {name for name, each in self._ownership.written.items() if each.stage in stages}

    def retire_all_but(self, current: Collection[str]) -> None:
        moves = self._ownership.retiring(self._plan, current)
        self._move(moves)
        for name in moves:
            for folder in Path(name).parents[:-1]:
                with suppress(OSError):  # only an empty folder goes
                    (self.path / folder).rmdir()

    def retire_stage(self, stage: str) -> None:
        self.retire_all_but(self._ownership.written.keys() - self.of_stages([stage]))

    def write_plan(self) -> None:
        """With the files that are ours, which are thus still known when the ledger has been deleted."""
        written = self._ownership.written
        for name in [name for name in written if name != PLAN_FILE and self._size(name) is None]:
            del written[name]
        # No file has the size of a folder, so one that was changed is still seen to be.
        sizes = {name: self._size(name) if self._ownership.is_intact(name) else FOLDER for name in written}
        sized = {name: each.model_copy(update={"size_bytes": sizes[name]}) for name, each in written.items()}
        write_bytes(self.path / PLAN_FILE, plan_text(self._plan, sized).encode())
        self.ledger.keep_only({*written} - {PLAN_FILE})

    def clear_scratch(self) -> None:
        shutil.rmtree(self._scratch, ignore_errors=True)


@contextmanager
def held(path: Path, plan: RunPlan) -> Iterator[ResultsFolder]:
    """The system frees the lock when its process ends, however it ends."""
    lock = InterProcessLock(path / ".ledger" / "lock")
    is_new = not os.path.lexists(path / ".ledger")
    with as_output_error(path):
        (path / ".ledger").mkdir(parents=True, exist_ok=True)
        is_free = True
        with suppress(RuntimeError):  # some network storage has no locks
            is_free = lock.acquire(blocking=False)
    try:
        if not is_free:
            raise OutputError(
                path, "is being written by another run", "wait for it, or choose another folder"
            )
        try:
            folder = ResultsFolder(path, plan)
        except OutputError:
            if is_new:  # a refusal leaves no trace
                shutil.rmtree(path / ".ledger", ignore_errors=True)
            raise
        folder.write_plan()
        try:
            yield folder
        finally:
            folder.clear_scratch()
            folder.write_plan()
    finally:
        if lock.acquired:
            lock.release()
        elif lock.lockfile:
            lock.lockfile.close()
