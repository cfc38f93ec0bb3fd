"""The end of a workflow run: what the engine must do in the results folder, which no task can see."""

import json
from collections.abc import Callable, Iterable
from pathlib import Path

from pydantic import BaseModel

from histomine.orchestration.folder.ownership import LINK, Ownership, moved_lines
from histomine.orchestration.folder.record import JOURNAL, plan_text, written_earlier
from histomine.orchestration.progress import Progress, report_line
from histomine_schemas.atomic import write_bytes
from histomine_schemas.errors import HistomineError
from histomine_schemas.run_plan import PLAN_FILE, RunPlan, Written


class Listing(BaseModel):
    """The results folder, as nextflow/functions/results.nf saw it."""

    address: str
    real_address: str
    sizes: dict[str, int]
    texts: dict[str, str]
    """Of those of RECORDS that exist."""
    can_link: bool

    def name_of(self, address: str) -> str | None:
        root = f"{self.real_address.rstrip('/')}/"
        return address.removeprefix(root) if address.startswith(root) else None

    def ownership(self, inputs: Iterable[str]) -> Ownership:
        names = set(filter(None, map(self.name_of, inputs)))
        return Ownership(self.address, written_earlier(self.texts.get), names, self.sizes.get)


class _Request(BaseModel):
    plan: RunPlan
    listing: Listing
    real: dict[str, str]
    """The address that each of the study's inputs leads to."""
    sizes: dict[str, int]
    """Of the adopted files, by address."""
    progress: dict[str, Progress]
    """By task."""


def _answer(request: _Request) -> dict[str, object]:
    plan, listing, progress, copies = request.plan, request.listing, Progress(), dict[str, str]()
    for task, each in request.progress.items():
        progress.made |= each.made
        progress.failures |= each.failures
        progress.findings |= each.findings
        copies |= dict.fromkeys(each.made, task)
    ownership = listing.ownership([*request.real, *request.real.values()])
    adopted = {
        name: each
        for name, each in plan.adopted.items()
        if name not in map(listing.name_of, (each.address, request.real[each.address]))
        and (not each.as_link or (listing.can_link and each.address.startswith("/")))
    }
    new = progress.made | {
        name: Written(stage=each.stage, size_bytes=LINK if each.as_link else request.sizes[each.address])
        for name, each in adopted.items()
    }
    if PLAN_FILE not in ownership.written:
        ownership.require_free(PLAN_FILE)
    moves = ownership.making_room(new) | ownership.retiring(plan, {*new, *plan.adopted})
    kept = {name: each for name, each in ownership.written.items() if name in listing.sizes}
    lines = [*progress.closing_lines(plan, listing.address), *moved_lines(moves.values(), listing.address)]
    return {
        "moves": moves,
        "texts": {PLAN_FILE: plan_text(plan, kept | new)}
        | dict.fromkeys(listing.sizes.keys() & {JOURNAL}, ""),
        "from_tasks": copies,
        "copies": {name: each.address for name, each in adopted.items() if not each.as_link},
        "links": {name: request.real[each.address] for name, each in adopted.items() if each.as_link},
        "lines": [*lines, report_line(plan, listing.address)],
    }


def write_answer(
    output: Path, answer: Callable[[], dict[str, object]], word: Callable[[object], str] = str
) -> None:
    """A refusal is an answer too, so that the workflow can show it as one line."""
    try:
        content = answer()
    except HistomineError as error:
        content = {"refusal": word(error)}
    write_bytes(output, json.dumps(content).encode())


def answer_finish(path: Path, output: Path) -> None:
    write_answer(output, lambda: _answer(_Request.model_validate_json(path.read_bytes())))
