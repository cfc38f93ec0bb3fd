"""The recipe behind each result, so that a second run redoes only what changed.

It is a journal with a line for each job, so that a killed run keeps what it finished.
"""

import hashlib
import json
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from histomine import __version__
from histomine.orchestration.folder.ownership import LINK
from histomine.orchestration.folder.record import JOURNAL
from histomine.orchestration.progress import files_under
from histomine_schemas.atomic import as_output_error, write_bytes
from histomine_schemas.identity import identify, identify_by_sample
from histomine_schemas.jobs import File, Job
from histomine_schemas.run_plan import Written

_HASH_WHOLE_BYTES = 8 << 20


class Stamp(NamedTuple):
    size_bytes: int
    modified_ns: int
    digest: str


def stamp(file: Path) -> Stamp:
    if file.is_symlink():
        return Stamp(LINK, 0, str(file.readlink()))
    status = file.stat()
    return Stamp(status.st_size, status.st_mtime_ns, identify(file).digest)


def _fingerprint(path: Path) -> object:
    if path.is_dir():
        return [(name, _fingerprint(file)) for name, file in files_under(path, follow_links=True).items()]
    status = path.stat()
    if status.st_size <= _HASH_WHOLE_BYTES:
        return identify(path).digest
    return identify_by_sample(path).digest, status.st_size, status.st_mtime_ns


class Ledger:
    def __init__(self, results: Path) -> None:
        self._results, self._path = results, results / JOURNAL
        self._lock = threading.Lock()
        self._entries: dict[str, tuple[str, dict[str, Stamp]]] = {}
        self._stamps: dict[str, list[Stamp]] = {}
        self._fingerprint: Callable[[Path], object] = cache(_fingerprint)
        self.written: dict[str, Written] = {}
        for line in self._path.read_bytes().splitlines() if self._path.exists() else ():
            with suppress(ValueError, TypeError):  # a kill may cut the last line short
                recipe, stage, files = json.loads(line)
                self._note(recipe, stage, {name: Stamp(*each) for name, each in files.items()})

    def _note(self, recipe: str, stage: str, files: dict[str, Stamp]) -> None:
        self._entries[recipe] = stage, files
        for name, each in files.items():
            self._stamps.setdefault(name, []).append(each)
            # A kill may come between the line and the file's move, so the stamps alone judge its size.
            self.written[name] = Written(stage=stage, size_bytes=None, digest=each.digest)

    def _matches(self, name: str, expected: Stamp) -> bool:
        file = f"{self._results}/{name}"
        with suppress(OSError):
            if expected.size_bytes == LINK:
                return os.readlink(file) == expected.digest  # noqa: PTH115
            status = os.lstat(file)
            if status.st_size == expected.size_bytes:
                return (
                    status.st_mtime_ns == expected.modified_ns or stamp(Path(file)).digest == expected.digest
                )
        return False

    def has_its_content(self, name: str) -> bool | None:
        """None for a file that the journal doesn't know."""
        stamps = self._stamps.get(name)
        return any(self._matches(name, each) for each in reversed(stamps)) if stamps else None

    def _content(self, file: File) -> object:
        if file.role in ("text", "output"):
            return file.name, file.content
        if file.role == "given":
            return Path(file.name).name, self._fingerprint(Path(file.name))
        stamps = self._stamps.get(file.name)
        is_known = stamps and stamps[-1].size_bytes != LINK and self._matches(file.name, stamps[-1])
        return file.name, stamps[-1].digest if stamps and is_known else self._fingerprint(
            self._results / file.name
        )

    def recipe(self, job: Job, files: list[File], besides: object) -> str:
        """A digest of all that decides the job's result. `files` are those of its files that exist."""
        words = [word if isinstance(word, str) else word.flag for word in job.arguments]
        try:
            contents = list(map(self._content, files))
        except OSError:
            return ""
        return hashlib.sha256(
            json.dumps([__version__, job.tool, words, contents, besides]).encode()
        ).hexdigest()

    def finished(self, recipe: str) -> dict[str, Stamp] | None:
        """The files that this recipe gave, if all are still as they were."""
        _, files = self._entries.get(recipe, ("", None)) if recipe else ("", None)
        return files if files and all(self._matches(name, each) for name, each in files.items()) else None

    def record(self, recipe: str, stage: str, files: dict[str, Stamp]) -> None:
        """Call before the files move into place. A result that must not be reused has no recipe."""
        with self._lock, as_output_error(self._path), self._path.open("a", encoding="utf-8") as journal:
            recipe = recipe or f"none for {min(files)}"
            journal.write(f"\n{json.dumps([recipe, stage, files])}")
            self._note(recipe, stage, files)

    def keep_only(self, names: set[str]) -> None:
        """Shorten the journal to the entries that these files came from."""
        lines = []
        for recipe, (stage, files) in self._entries.items():
            kept = {name: each for name, each in files.items() if name in names and self._matches(name, each)}
            if kept:
                lines.append(json.dumps([recipe if kept == files else f"none for {min(kept)}", stage, kept]))
        write_bytes(self._path, "\n".join(lines).encode(), vouched_for=True)
