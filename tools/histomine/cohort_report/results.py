"""What every section needs of a results folder: its codebooks and cohort. Any may be absent."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from histomine.cohort_report.codebooks import Branch
from histomine.cohort_report.folders import SCORES_FILE, Folder, Sources
from histomine.cohort_report.ours import read_if_ours
from histomine_schemas.codebook import CodebookHeader, read_codebook
from histomine_schemas.codewords import Naming
from histomine_schemas.cohort import Cohort, CohortHeader, read_cohort
from histomine_schemas.errors import InputError
from histomine_schemas.failure import Failure, read_failure
from histomine_schemas.identity import identify
from histomine_schemas.run_plan import RunPlan, read_run_plan

_VALIDATION = "validation/cohort.h5"
_MAY_HOLD_FAILURES = ("", "slides/", "neural/", "neural/slides/", "validation/", "endpoints/*/")


@dataclass(frozen=True)
class Results:
    root: Path
    plan: RunPlan | None
    failures: list[Failure]
    branches: list[Branch]
    cohort: Cohort | None
    validation: Cohort | None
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
        needed = [each for each in (cohort, model, SCORES_FILE) if each and (self.root / each).is_file()]
        for each in set(needed) - self._digests.keys():
            self._digests[each] = identify(self.root / each).digest
        made_from = {each: self._digests[each] for each in needed}
        if cohort in self.sources.stale:
            made_from = {self.sources.stale[cohort]: "none"}
        return Folder(self.root, name, made_from, self.sources, endpoint)

    def endpoint_folders(self, name: str) -> Iterator[Folder]:
        """That of the first endpoint, then those of the others, which have a `further_endpoint`."""
        yield self.folder(name)
        for path in sorted(self.root.glob(f"endpoints/[!.]*/{name}")):
            yield self.folder(f"endpoints/{path.parent.name}/{name}", endpoint=path.parent.name)


def _branches(root: Path) -> Iterator[Branch]:
    for folder in (root, root / "neural"):
        if codebook := read_if_ours(folder / "codebook.h5", CodebookHeader, read_codebook):
            yield Branch(folder, codebook, Naming.plain(len(codebook.centers)))


def _has_another_codebook(cohort: CohortHeader, branches: list[Branch]) -> bool:
    """A family's id is its codebook's, followed by a digest of any merges and drops."""
    used = [(cohort.families.get(each.family), each.codebook.header.codebook_id) for each in branches]
    return any(family_id and not family_id.startswith(own) for family_id, own in used)


def read_results(root: Path) -> Results:
    if not root.is_dir():
        raise InputError(root, "is not a folder", "give the results folder, such as that of `histomine run`")
    branches, sources = list(_branches(root)), Sources()
    cohort = read_if_ours(root / "cohort.h5", CohortHeader, read_cohort)
    validation = read_if_ours(root / _VALIDATION, CohortHeader, read_cohort)
    if cohort and _has_another_codebook(cohort.header, branches):
        sources.stale["cohort.h5"], cohort = "codebook.h5", None
    if validation and _has_another_codebook(validation.header, branches):
        sources.stale[_VALIDATION], validation = "codebook.h5", None
    sources.headers += [branch.codebook.header for branch in branches] + ([cohort.header] if cohort else [])
    paths = sorted(path for folder in _MAY_HOLD_FAILURES for path in root.glob(f"{folder}[!.]*.failed.json"))
    failures = list(filter(None, (read_if_ours(path, Failure, read_failure) for path in paths)))
    plan = read_if_ours(root / "plan.json", RunPlan, read_run_plan)
    return Results(root, plan, failures, branches, cohort, validation, sources)
