"""A checked study, ready to run: what `histomine run` and the Nextflow workflow both follow."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from histomine_schemas.document import read_document
from histomine_schemas.header import Header, Model
from histomine_schemas.jobs import Job

PLAN_FILE = "plan.json"


class PlannedSlide(Model):
    slide_id: str
    patient_id: str
    path: str = Field(description="Absolute.")
    files: list[str] = Field(description="Every file and side folder of the slide, `path` among them.")
    roi: str | None = None
    is_descriptors: bool = Field(description="`path` holds another program's descriptors, not an image.")
    descriptors: str | None = Field(default=None, description="Such a file, for the image at `path`.")
    trains_codebook: bool
    is_analysed: bool
    arguments: list[str] = Field(description="Flags for `wsi-prep` and `nuclei-desc` on this slide.")


class Adopted(Model):
    """A file of the user's that takes a result's place."""

    address: str
    stage: str
    as_link: bool


class Written(Model):
    stage: str
    size_bytes: int | None = Field(description="-1 for a link; null when unknown.")
    digest: str | None = None


class RunPlan(Header):
    kind: Literal["run_plan"] = "run_plan"
    slides: list[PlannedSlide]
    steps: dict[str, list[str]] = Field(description="The stages to run, each with the flags of all its jobs.")
    notes: list[str] = Field(default_factory=list, description="What the user should know, in sentences.")
    jobs: list[Job] = Field(default_factory=list, description="Each after those whose outputs it reads.")
    adopted: dict[str, Adopted] = Field(default_factory=dict, description="By name in the results folder.")
    written: dict[str, Written] = Field(
        default_factory=dict, description="In a results folder: the files that runs wrote there, by name."
    )


def read_run_plan(path: Path) -> RunPlan:
    return read_document(path, RunPlan)


READERS = {RunPlan: read_run_plan}
