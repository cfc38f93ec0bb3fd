"""What every section needs of a results folder: its slides, codebook and cohort. Any may be absent."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from histomine.cohort_report import wording
from histomine.cohort_report.folders import Folder, Sources, read_if_ours
from histomine.cohort_report.slide_records import SlideRecord, read_slides
from histomine_schemas.codebook import Codebook, CodebookHeader, read_codebook
from histomine_schemas.cohort import Cohort, CohortHeader, read_cohort
from histomine_schemas.errors import InputError
from histomine_schemas.failure import Failure, read_failure
from histomine_schemas.identity import identify
from histomine_schemas.run_plan import RunPlan, read_run_plan


@dataclass(frozen=True)
class Results:
    root: Path
    plan: RunPlan | None
    failures: list[Failure]
    slides: dict[str, SlideRecord]
    codebook: Codebook | None
    cohort: Cohort | None
    sources: Sources
    _digests: dict[str, str] = field(default_factory=dict)

    def folder(
        self,
        name: str,
        *,
        cohort: str | None = "cohort.h5",
        model: str | None = None,
        endpoint: str | None = None,
    ) -> Folder:
        """A tool's results. They count only when made from this `cohort` and `model`, where those exist."""
        needed = [each for each in (cohort, model) if each and (self.root / each).is_file()]
        for each in set(needed) - self._digests.keys():
            self._digests[each] = identify(self.root / each).digest
        made_from = {each: self._digests[each] for each in needed}
        if cohort and "cohort.h5" in self.sources.stale:
            made_from = {self.sources.stale["cohort.h5"]: "none"}
        return Folder(self.root, name, made_from, self.sources, endpoint)

    def endpoint_folders(self, name: str) -> Iterator[Folder]:
        """That of the first endpoint, then those of the others, which have a `further_endpoint`."""
        yield self.folder(name)
        for path in sorted(self.root.glob(f"endpoints/[!.]*/{name}")):
            yield self.folder(f"endpoints/{path.parent.name}/{name}", endpoint=path.parent.name)

    def feature_words(self, feature: str) -> str:
        """`C07_freq` is "C07 share of tissue". Names that are no codeword's stay as they are."""
        return wording.feature_words(feature)


def read_results(root: Path) -> Results:
    if not root.is_dir():
        raise InputError(root, "is not a folder", "give the results folder, such as that of `histomine run`")
    codebook = read_if_ours(root / "codebook.h5", CodebookHeader, read_codebook)
    cohort = read_if_ours(root / "cohort.h5", CohortHeader, read_cohort)
    slides, unreadable = read_slides(root, codebook)
    paths = sorted([*root.glob("[!.]*.failed.json"), *root.glob("slides/[!.]*.failed.json")])
    failures = [*filter(None, (read_if_ours(path, Failure, read_failure) for path in paths)), *unreadable]
    sources = Sources()
    used = cohort and cohort.header.families.get("codebook")
    if codebook and used and not used.startswith(codebook.header.codebook_id):
        sources.stale["cohort.h5"], cohort = "codebook.h5", None
    for slide in slides.values():
        sources.headers += filter(None, (slide.prep, slide.features, slide.nuclei))
    sources.headers += [each.header for each in (codebook, cohort) if each]
    plan = read_if_ours(root / "plan.json", RunPlan, read_run_plan)
    return Results(root, plan, failures, slides, codebook, cohort, sources)
