"""How a tool declares its place in a study. Each tool's `stage.py` holds `STAGES`, and is light to import.

`histomine run`, its options and the Nextflow workflow are all made from these declarations.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from histomine_schemas.jobs import File, Job

if TYPE_CHECKING:
    from histomine_schemas.run_plan import PlannedSlide

VALIDATION = "validation/"
"""The folder of the validation cohort's results."""
LEVEL = 0.05
"""Of the tests in the closing lines."""


@dataclass(frozen=True)
class Option:
    """An option of `histomine run` that the stage reads itself, from `Draft.options`."""

    name: str
    hint: Any
    help: str
    may_be_path: bool = False
    """Text that the stage will try with `Draft.locate`, so the workflow must look there first."""


@dataclass(frozen=True)
class Product:
    """A file that a job will write. `folder` is its branch of the results: empty, or ending in a slash."""

    kind: str
    name: str
    folder: str = ""
    slide: "PlannedSlide | None" = None

    def read(
        self, flag: str | None = None, role: Literal["needed", "optional", "any"] = "needed", inside: str = ""
    ) -> File:
        """`inside` names one file of a product that is a folder."""
        return File(role, f"{self.name}/{inside}" if inside else self.name, flag)


@dataclass(frozen=True, kw_only=True)
class Stage:
    """`reads` and `writes` are kinds of product, from which the order of the stages follows.

    `passes` names those of the tool's own options that `histomine run` takes and hands on. `jobs` yields
    nothing when the study has no use for the stage. `closing` words a job's first output for the terminal.
    """

    name: str
    tool: str = ""
    command: tuple[str, ...] = ()
    scope: Literal["slide", "cohort", "study"]
    reads: tuple[str, ...] = ()
    writes: tuple[str, ...]
    passes: tuple[str, ...] = ()
    options: tuple[Option, ...] = ()
    names_columns: tuple[str, ...] = ()
    """The options whose values are clinical columns, to be checked before any work."""
    takes_args: bool = True
    needs_network: bool = False
    keeps_earlier: bool = False
    """People's own files depend on its output, so one that a new run replaces goes to superseded/."""
    jobs: Callable[["Draft"], Iterable[Job]]
    closing: Callable[[Path], Iterable[str]] = lambda _: ()


@dataclass
class Draft:
    """A plan in the making, as a stage sees it. `options` holds only those that were given."""

    options: Mapping[str, Any]
    slides: list["PlannedSlide"]
    """Empty when the study starts from feature tables."""
    sheet: File | None
    endpoints: dict[str, tuple[str, ...]]
    """The flags that choose each endpoint, by the folder of its results. Empty without an outcome."""
    has_validation: bool
    locate: Callable[[Path], Path]
    """Where a path of the user's can be looked at."""
    stage: Stage = field(init=False)
    products: list[Product] = field(default_factory=list)
    adopted: dict[str, tuple[Path, Stage]] = field(default_factory=dict)

    def made(self, kind: str, folder: str | None = None) -> list[Product]:
        if kind not in self.stage.reads + self.stage.writes:
            raise KeyError(f"{self.stage.name} does not declare that it reads {kind}")
        return [each for each in self.products if each.kind == kind and folder in (None, each.folder)]

    def by_slide(self, kind: str) -> dict[str, Product]:
        return {each.slide.slide_id: each for each in self.made(kind) if each.slide}

    def given(self, path: Path | str, flag: str | None = None) -> File:
        return File("given", str(self.locate(Path(path))), flag)

    def output(
        self,
        kind: str,
        name: str,
        slide: "PlannedSlide | None" = None,
        *,
        folder: str = "",
        flag: str = "-o",
        holds: tuple[str, ...] = (),
    ) -> File:
        """For a slide, `name` is the suffix after its id."""
        if kind not in self.stage.writes:
            raise KeyError(f"{self.stage.name} does not declare that it writes {kind}")
        product = Product(kind, _placed(name, slide, folder), folder, slide)
        self.products.append(product)
        return File("output", product.name, flag, holds=holds)

    def adopt(self, path: Path | str, output: File) -> None:
        """Let a file of the user's stand for an output."""
        self.adopted[output.name] = (self.locate(Path(path)), self.stage)

    def job(
        self,
        *arguments: str | File,
        slide: "PlannedSlide | None" = None,
        folder: str = "",
        label: str | None = None,
        is_essential: bool = False,
    ) -> Job:
        """The run goes on after a refusal unless the job is essential. `label` names its record."""
        record = _placed(f"{label or self.stage.name}.failed.json", slide, folder)
        return Job(
            self.stage.tool or self.stage.name,
            (*self.stage.command, *arguments),
            self.stage.name,
            slide.slide_id if slide else None,
            None if is_essential else record,
        )

    def image_job(self, slide: "PlannedSlide", *arguments: str | File, folder: str = "") -> Job:
        """A job that opens the slide itself, with its side files."""
        job = self.job(File("given", slide.path), *arguments, slide=slide, folder=folder)
        return replace(
            job, also_reads=tuple(File("given", file) for file in slide.files if file != slide.path)
        )


def _placed(name: str, slide: "PlannedSlide | None", folder: str) -> str:
    return f"{folder}slides/{slide.slide_id}.{name}" if slide else f"{folder}{name}"


def verdict(p: float, spans_no_effect: bool) -> str:
    if p >= LEVEL:
        return "no evidence"
    return "unclear, since an interval includes no effect" if spans_no_effect else "yes"
