from collections.abc import Iterator

from histomine.shared.command.stage import Draft, Option, Stage
from histomine_schemas.jobs import Job


def _jobs(draft: Draft) -> Iterator[Job]:
    for codebook in draft.made("codebook"):
        folder = codebook.folder
        for descriptors in draft.made("descriptors", folder):
            slide = descriptors.slide
            assert slide
            outputs = [
                draft.output("features", "features.parquet", slide, folder=folder),
                draft.output("map", "map.h5", slide, folder=folder, flag="--map"),
            ]
            if draft.options.get("geojson"):
                outputs.append(draft.output("regions", "geojson", slide, folder=folder, flag="--geojson"))
            inputs = (descriptors.read(), codebook.read("--codebook"))
            yield draft.job(*inputs, f"--slide-id={slide.slide_id}", *outputs, slide=slide, folder=folder)


STAGES = [
    Stage(
        name="codebook-recode",
        scope="slide",
        reads=("descriptors", "codebook"),
        writes=("features", "map", "regions"),
        options=(Option("geojson", bool, "Also write each slide's codeword regions, for QuPath."),),
        jobs=_jobs,
    )
]
