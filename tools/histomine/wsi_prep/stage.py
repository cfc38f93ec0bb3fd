from collections.abc import Iterator

from histomine.shared.command.stage import Draft, Option, Stage
from histomine.shared.tissue.options import SlideMpp
from histomine_schemas.jobs import File, Job


def _jobs(draft: Draft) -> Iterator[Job]:
    scale = [f"--default-mpp={draft.options['mpp']}"] if "mpp" in draft.options else []
    for slide in draft.slides:
        if not slide.is_descriptors:
            roi = [File("given", slide.roi, "--roi")] if slide.roi else []
            yield draft.image_job(
                slide, *slide.arguments, *scale, *roi, draft.output("prep", "prep.h5", slide)
            )


_MPP = Option("mpp", SlideMpp, "µm per pixel, for slides whose file states no usable scale.")
STAGES = [
    Stage(
        name="wsi-prep",
        scope="slide",
        writes=("prep",),
        passes=("stain_vectors",),
        options=(_MPP,),
        jobs=_jobs,
    )
]
