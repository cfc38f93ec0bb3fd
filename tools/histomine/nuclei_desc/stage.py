from collections.abc import Iterator

from histomine.shared.command.stage import Draft, Option, Stage
from histomine_schemas.jobs import File, Job


def _jobs(draft: Draft) -> Iterator[Job]:
    for prep in [] if draft.options.get("no_nuclei") else draft.made("prep"):
        if (slide := prep.slide) and slide.is_analysed:
            yield draft.image_job(
                slide,
                *slide.arguments,
                *([File("given", slide.roi, "--roi")] if slide.roi else []),
                prep.read("--prep"),
                draft.output("further_features", "nuclei.parquet", slide),
                draft.output("nuclei_qc", "nuclei-qc.h5", slide, flag="--qc"),
            )


STAGES = [
    Stage(
        name="nuclei-desc",
        scope="slide",
        reads=("prep",),
        writes=("further_features", "nuclei_qc"),
        passes=("stain_vectors", "tiles", "seed"),
        options=(Option("no_nuclei", bool, "Leave out the nuclei features."),),
        jobs=_jobs,
    )
]
