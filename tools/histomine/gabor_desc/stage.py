from collections.abc import Iterator

from histomine.shared.command.stage import Draft, Stage
from histomine_schemas.jobs import Job


def _jobs(draft: Draft) -> Iterator[Job]:
    for slide in draft.slides:
        if given := slide.path if slide.is_descriptors else slide.descriptors:
            draft.adopt(given, draft.output("descriptors", "desc.h5", slide))
    for prep in draft.made("prep") if "gabor" in draft.options.get("descriptors", ["gabor"]) else ():
        if prep.slide and not prep.slide.descriptors:
            yield draft.job(prep.read(), draft.output("descriptors", "desc.h5", prep.slide), slide=prep.slide)


STAGES = [Stage(name="gabor-desc", scope="slide", reads=("prep",), writes=("descriptors",), jobs=_jobs)]
