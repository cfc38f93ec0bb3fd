import math
from collections.abc import Iterator

from histomine.shared.command.stage import Draft, Stage
from histomine_schemas.jobs import Job


def _jobs(draft: Draft) -> Iterator[Job]:
    preps = draft.by_slide("prep")
    for codebook in draft.made("codebook"):
        folder = codebook.folder
        maps = [(each, each.slide) for each in draft.made("map", folder) if each.slide]
        maps = [(each, slide) for each, slide in maps if slide.slide_id in preps]
        for label_map, slide in maps:
            yield draft.image_job(
                slide,
                preps[slide.slide_id].read("--prep"),
                label_map.read("--map"),
                codebook.read("--codebook"),
                # Rounded, so that one more slide seldom has all the others cut again.
                f"--study-size={2 ** round(math.log2(len(maps)))}",
                draft.output("gallery", "gallery.h5", slide, folder=folder),
                folder=folder,
            )


STAGES = [
    Stage(
        name="gallery-cut", scope="slide", reads=("prep", "map", "codebook"), writes=("gallery",), jobs=_jobs
    )
]
