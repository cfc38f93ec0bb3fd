"""Planning for the Nextflow workflow, which asks twice: where to look for slides, then what to run."""

import json
import os
import tempfile
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from histomine.orchestration.runner.mirror import Mirror, Sketch
from histomine.orchestration.runner.named_options import study_from
from histomine.orchestration.runner.options import Inputs, Study
from histomine.orchestration.runner.plan import make_plan, sheet_rows, sheet_text
from histomine_schemas.atomic import write_bytes
from histomine_schemas.errors import InputError, UsageError


class Request(BaseModel):
    """Written by nextflow/subworkflows/local/plan.nf."""

    options: dict[str, Any]
    """Those that name files are lists of addresses."""
    home: str
    staged: dict[str, Path]
    seen: dict[str, Sketch] | None
    """None the first time."""


def _where_to_look(study: Study, mirror: Mirror) -> list[str]:
    if study.inputs.features or not (study.inputs.slides and study.inputs.slides.is_file()):
        return []
    paths = [path for row in sheet_rows(study) for path in (row.path, row.roi) if path]
    return sorted({mirror.addressed(place) for path in paths for place in mirror.spellings(path)})


def _answer(request: Request, mirror: Mirror) -> dict[str, object]:
    for address, file in sorted(request.staged.items()):
        mirror.link(address, file)
    for address, sketch in (request.seen or {}).items():
        mirror.sketch(address, sketch)
    files = request.options.keys() & vars(Inputs()).keys()
    study = study_from(
        request.options | {name: list(map(mirror.place, request.options[name])) for name in files}
    )
    if request.seen is None:
        return {"look_at": _where_to_look(study, mirror)}
    plan = make_plan(study, mirror.locate)
    return {"plan": mirror.addressed(plan.model_dump_json(indent=2)) + "\n", "sheet": sheet_text(plan)}


def answer_request(path: Path, output: Path) -> None:
    """A refusal is an answer too, so that the workflow can show it as one line."""
    request = Request.model_validate_json(path.read_bytes())
    os.environ["HOME"] = request.home  # for a ~ in the sheet
    with tempfile.TemporaryDirectory(dir=output.parent) as root:
        mirror = Mirror(Path(root))
        try:
            answer = _answer(request, mirror)
        except (InputError, UsageError) as error:
            answer = {"refusal": mirror.addressed(error)}
    write_bytes(output, json.dumps(answer).encode())
