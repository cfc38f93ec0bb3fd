"""Planning for the Nextflow workflow, which asks twice: where to look for slides, then what to run."""

import os
import tempfile
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from histomine.orchestration.planning.graph import stages
from histomine.orchestration.planning.options import HINTS, names_files
from histomine.orchestration.planning.plan import Options, given_addresses, make_plan, sheet_rows
from histomine.orchestration.workflow.finish import Listing, write_answer
from histomine.orchestration.workflow.mirror import Mirror, Sketch
from histomine.orchestration.workflow.named_options import options_from
from histomine.orchestration.workflow.tasks import tasks_of
from histomine.shared.command.app import paths_in
from histomine_schemas.run_plan import RunPlan


class Request(BaseModel):
    """Written by nextflow/subworkflows/local/plan.nf."""

    options: dict[str, Any]
    """Those that name files are lists of addresses."""
    home: str
    launch_folder: str
    batch_size: int
    staged: dict[str, Path]
    seen: dict[str, Sketch] | None
    """None the first time, as is `listing`."""
    listing: Listing | None = None


def _where_to_look(options: Options, launch_folder: Path, mirror: Mirror) -> list[str]:
    names = {each.name for stage in stages().values() for each in stage.options if each.may_be_path}
    paths = [launch_folder / options[name] for name in names & options.keys()]
    if "features" not in options and "slides" in options and options["slides"].is_file():
        paths += paths_in(sheet_rows(options))
    return sorted({mirror.addressed(place) for path in paths for place in mirror.spellings(path)})


def _answer(request: Request, mirror: Mirror) -> dict[str, object]:
    for address, file in sorted(request.staged.items()):
        mirror.link(address, file)
    for address, sketch in (request.seen or {}).items():
        mirror.sketch(address, sketch)
    files = [name for name in request.options if names_files(HINTS.get(name))]
    options = options_from(
        request.options | {name: list(map(mirror.place, request.options[name])) for name in files}
    )
    launch_folder = mirror.place(request.launch_folder)
    if request.seen is None:
        return {"look_at": _where_to_look(options, launch_folder, mirror)}
    mirrored = make_plan(options, lambda path: mirror.locate(launch_folder / path))
    plan = RunPlan.model_validate_json(mirror.addressed(mirrored.model_dump_json()))
    inputs = sorted(given_addresses(plan))
    if listing := request.listing:
        # A link among the adopted files is judged at the end, when the engine has followed it.
        listing.ownership(inputs).require_room(plan, plan.adopted.keys())
    return {
        "plan": plan.model_dump_json(),
        "notes": plan.notes,
        "inputs": inputs,
        "copied": [each.address for each in plan.adopted.values() if not each.as_link],
        "tasks": [task.model_dump() for task in tasks_of(plan, request.batch_size)],
    }


def answer_request(path: Path, output: Path) -> None:
    request = Request.model_validate_json(path.read_bytes())
    os.environ["HOME"] = request.home  # for a ~ in the sheet
    with tempfile.TemporaryDirectory(dir=output.parent) as root:
        mirror = Mirror(Path(root))
        write_answer(output, lambda: _answer(request, mirror), mirror.addressed)
