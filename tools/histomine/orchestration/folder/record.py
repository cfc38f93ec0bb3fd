"""Which files earlier runs wrote in a results folder, by its plan.json."""

from collections.abc import Callable, Iterator
from pathlib import Path

from histomine_schemas.errors import InputError
from histomine_schemas.header import parse_header
from histomine_schemas.run_plan import PLAN_FILE, RunPlan, Written

_FIGURE_LISTS = ("report/.sha256sums", "report/viewer/.sha256sums")
RECORDS = (PLAN_FILE, *_FIGURE_LISTS)
JOURNAL = ".ledger/journal"

# A plan of release 0.1.0 lists no files. These are what its steps could write.
_FIRST_SLIDE_FILES = {
    "wsi-prep": ["prep.h5"],
    "gabor-desc": ["desc.h5"],
    "nuclei-desc": ["nuclei.parquet", "nuclei-qc.h5"],
    "codebook-recode": ["features.parquet", "map.h5"],
}
_FIRST_ASSOC = ("ttests", "correlations", "strongest", "heatmap", "sums", "signature", "cca_loadings")
_FIRST_SURVIVAL = ("cox", "added_value", "scores", "kaplan_meier", "horizon")
_FIRST_FILES = {
    "cohort-build": ["cohort.h5"],
    "assoc-stats": ["assoc/summary.json", *(f"assoc/{name}.parquet" for name in _FIRST_ASSOC)],
    "survival-model": [
        *("survival/summary.json", "survival/model.json"),
        *(f"survival/{name}.parquet" for name in _FIRST_SURVIVAL),
    ],
    "cond-test": [
        name
        for test in ("genes", "image")
        for name in (f"conditional/{test}.parquet", f"cond-test-{test}.failed.json")
    ],
    "cohort-report": ["report.html", _FIGURE_LISTS[0]],
}


def _first_release_files(plan: RunPlan) -> Iterator[tuple[str, str]]:
    if "codebook-recode" in plan.steps:
        yield "codebook.h5", "codebook-fit"
    for stage in plan.steps.keys() & _FIRST_FILES:
        yield from ((name, stage) for name in (*_FIRST_FILES[stage], f"{stage}.failed.json"))
    for slide in plan.slides:
        for stage in (plan.steps.keys() & _FIRST_SLIDE_FILES) | (
            {"gabor-desc"} if slide.is_descriptors else set()
        ):
            for suffix in (*_FIRST_SLIDE_FILES[stage], f"{stage}.failed.json"):
                if not slide.path.endswith(f"/slides/{slide.slide_id}.{suffix}"):  # else the user's own
                    yield f"slides/{slide.slide_id}.{suffix}", stage


def _figures(text_of: Callable[[str], str | None]) -> Iterator[tuple[str, Written]]:
    """The report lists its own, also when it was made again by hand."""
    for record in _FIGURE_LISTS:
        for digest, _, name in (line.partition("  ") for line in (text_of(record) or "").splitlines()):
            written = Written(stage="cohort-report", size_bytes=None, digest=f"sha256:{digest}")
            yield f"{record.rpartition('/')[0]}/{name}", written


def written_earlier(text_of: Callable[[str], str | None]) -> dict[str, Written]:
    """`text_of` reads one of RECORDS. The result holds plan.json itself if that is ours."""
    try:
        plan = parse_header(Path(PLAN_FILE), text_of(PLAN_FILE), RunPlan)
    except InputError:
        return {}
    written = {PLAN_FILE: Written(stage="", size_bytes=None), **dict(_figures(text_of)), **plan.written}
    if not plan.jobs:
        files = _first_release_files(plan)
        written |= {name: Written(stage=stage, size_bytes=None) for name, stage in files}
    return {name: each for name, each in written.items() if not {"", ".."} & set(name.split("/"))}


def plan_text(plan: RunPlan, written: dict[str, Written]) -> str:
    listed = {name: written[name] for name in sorted(written.keys() - {PLAN_FILE})}
    return plan.model_copy(update={"written": listed}).model_dump_json() + "\n"
