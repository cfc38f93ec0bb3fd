"""What made each file of a results folder, so that a second run redoes only what changed."""

import hashlib
import json
import shutil
from contextlib import suppress
from pathlib import Path

from histomine import __version__
from histomine.orchestration.runner.step import Step
from histomine_schemas.atomic import write_bytes
from histomine_schemas.identity import identify, identify_by_sample

_HASH_WHOLE_BYTES = 8 << 20


def _files(path: Path) -> list[Path]:
    return sorted(file for file in path.rglob("*") if file.is_file()) if path.is_dir() else [path]


def _fingerprint(file: Path) -> str:
    status = file.stat()
    if status.st_size <= _HASH_WHOLE_BYTES:
        return identify(file).digest
    return f"{identify_by_sample(file).digest} {status.st_size} {status.st_mtime_ns}"


class Ledger:
    """One entry per step, so that a killed run keeps what it finished."""

    def __init__(self, results: Path) -> None:
        self._results = results
        self._entries = results / ".ledger"

    def _entry(self, step: Step) -> Path:
        name = hashlib.sha256(self._name(step.outputs[0]).encode()).hexdigest()[:32]
        return self._entries / f"{name}.json"

    def _name(self, output: Path) -> str:
        return output.relative_to(self._results).as_posix()

    def _output_states(self, step: Step) -> dict[str, list[int]]:
        files = [file for output in step.outputs for file in _files(output) if file.exists()]
        return {self._name(file): [file.stat().st_size, file.stat().st_mtime_ns] for file in files}

    def recipe(self, step: Step) -> str | None:
        """A digest of all that decides the step's result; None when an input can't be read."""
        words = [word.name if isinstance(word, Path) else word for word in step.argv]
        try:
            inputs = [(file.name, _fingerprint(file)) for path in step.inputs for file in _files(path)]
        except OSError:
            return None
        return hashlib.sha256(json.dumps([__version__, step.tool, words, inputs]).encode()).hexdigest()

    def is_done(self, step: Step, recipe: str | None) -> bool:
        with suppress(OSError, ValueError):
            entry = json.loads(self._entry(step).read_bytes())
            return recipe is not None and entry == {"recipe": recipe, "outputs": self._output_states(step)}
        return False

    def record(self, step: Step, recipe: str | None) -> None:
        entry = {"recipe": recipe, "outputs": self._output_states(step)}
        write_bytes(self._entry(step), json.dumps(entry).encode())

    def retire_all_but(self, current: list[Step]) -> int:
        """Move what earlier runs made and this one didn't to superseded/, and count those files.

        Left in place they would pass for this run's results.
        """
        current_entries = {self._entry(step) for step in current}
        in_use = {path.resolve() for step in current for path in step.inputs}
        moved = 0
        for entry in set(self._entries.glob("*.json")) - current_entries:
            files = [self._results / name for name in json.loads(entry.read_bytes())["outputs"]]
            if any(file.resolve() in in_use for file in files):
                continue
            for file in filter(Path.exists, files):
                target = self._results / "superseded" / self._name(file)
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.move(file, target)
                moved += 1
                with suppress(OSError):  # only an empty folder goes
                    file.parent.rmdir()
            entry.unlink()
        return moved
