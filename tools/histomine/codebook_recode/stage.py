from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from histomine.shared.command.stage import Draft, Option, Product, Stage
from histomine_schemas.jobs import File, Job

if TYPE_CHECKING:
    from histomine_schemas.run_plan import PlannedSlide


def _names(draft: Draft, codebook: Product) -> list[File]:
    """The table, checked as far as it can be before any work, if it is for this one of the codebooks."""
    if not (path := draft.options.get("codewords")):
        return []
    from histomine.codebook_recode.names import prefixes, read_names
    from histomine_schemas.codebook import read_codebook

    has_prefix = set(map(bool, prefixes(draft.locate(path))))
    if len(draft.made("codebook")) > 1 and bool(codebook.folder) not in has_prefix:
        return []
    if codebook.name in draft.adopted:
        read_names(draft.locate(path), read_codebook(draft.adopted[codebook.name][0]))
    return [draft.given(path, "--codewords")]


def _slide_arguments(draft: Draft, slide: "PlannedSlide", prep: Product | None) -> list[str | File]:
    """Its id, and what is known of its scale, which other programs' descriptors may lack."""
    if not slide.is_descriptors:
        return [f"--slide-id={slide.slide_id}", *([prep.read("--prep", "optional")] if prep else [])]
    has_scale = "--mpp" in slide.arguments or "mpp" not in draft.options
    return [*slide.arguments, *([] if has_scale else [f"--mpp={draft.options['mpp']}"])]


def _jobs(draft: Draft) -> Iterator[Job]:
    preps = draft.by_slide("prep")
    for codebook in draft.made("codebook"):
        folder, names = codebook.folder, _names(draft, codebook)
        for descriptors in draft.made("descriptors", folder):
            slide = descriptors.slide
            assert slide
            outputs = [
                draft.output("features", "features.parquet", slide, folder=folder),
                draft.output("map", "map.h5", slide, folder=folder, flag="--map"),
            ]
            if draft.options.get("geojson"):
                outputs.append(draft.output("regions", "geojson", slide, folder=folder, flag="--geojson"))
            prep = preps.get(slide.slide_id) if descriptors.name in draft.adopted else None
            inputs = (descriptors.read(), codebook.read("--codebook"), *names)
            yield draft.job(
                *inputs, *_slide_arguments(draft, slide, prep), *outputs, slide=slide, folder=folder
            )


STAGES = [
    Stage(
        name="codebook-recode",
        scope="slide",
        reads=("prep", "descriptors", "codebook"),
        writes=("features", "map", "regions"),
        options=(
            Option("codewords", Path, "Names, merges and drops of codewords, as the report saves them."),
            Option("geojson", bool, "Also write each slide's codeword regions, for QuPath."),
        ),
        jobs=_jobs,
    )
]
