"""The order of the steps, and the names of their files."""

from pathlib import Path

from histomine.orchestration.runner.executor import Executor
from histomine.orchestration.runner.options import Inputs
from histomine.orchestration.runner.plan import sheet_text
from histomine.orchestration.runner.step import Step
from histomine_schemas.atomic import write_bytes
from histomine_schemas.document import write_document
from histomine_schemas.errors import InputError
from histomine_schemas.run_plan import PlannedSlide, RunPlan


def _optional(flag: str, path: Path | str | None) -> list[str | Path]:
    return [flag, Path(path).absolute()] if path else []


class Chain:
    def __init__(self, plan: RunPlan, inputs: Inputs, results: Path, executor: Executor) -> None:
        self._plan, self._inputs, self._results, self._executor = plan, inputs, results, executor

    def run(self) -> int:
        """Return the number of files that earlier runs left and this one set aside."""
        write_document(self._results / "plan.json", self._plan)
        for record in self._failure_records():
            record.unlink()
        features = [path.absolute() for path in self._inputs.features] or self._slide_features()
        if "cohort-build" in self._plan.steps:
            self._statistics(features)
        # Before the report, which shows whatever it finds.
        report = self._report_step()
        current = [*self._executor.finished, *self._executor.adopted, report]
        superseded = self._executor.ledger.retire_all_but(current)
        self._executor.require(report)
        return superseded

    def _failure_records(self) -> list[Path]:
        return sorted([*self._results.glob("*.failed.json"), *self._results.glob("slides/*.failed.json")])

    def _file(self, slide: PlannedSlide, suffix: str) -> Path:
        return self._results / "slides" / f"{slide.slide_id}.{suffix}"

    def _descriptors(self, slide: PlannedSlide) -> Path:
        return self._file(slide, "desc.h5")

    def _slide_step(
        self, tool: str, slide: PlannedSlide, argv: list[str | Path], outputs: dict[str, str]
    ) -> bool:
        """`outputs` has a file suffix per output flag."""
        files = {flag: self._file(slide, suffix) for flag, suffix in outputs.items()}
        step = Step(
            tool,
            [*argv, *(word for pair in files.items() for word in pair), *self._plan.steps[tool]],
            list(files.values()),
            self._file(slide, f"{tool}.failed.json"),
            slide.slide_id,
            tuple(Path(file) for file in slide.files if file != slide.path)
            if Path(slide.path) in argv
            else (),
        )
        return self._executor.attempt(step)

    def _cohort_step(self, tool: str, argv: list[str | Path], output: str, name: str = "") -> Step:
        path = self._results / output
        record = self._results / f"{name or tool}.failed.json"
        return Step(tool, [*argv, "-o", path, *self._plan.steps[tool]], [path], record)

    def _describe(self, slide: PlannedSlide) -> bool:
        if slide.is_descriptors:
            self._executor.adopt(Path(slide.path), self._descriptors(slide), link=True)
            return True
        prep = self._file(slide, "prep.h5")
        source: list[str | Path] = [Path(slide.path), *slide.arguments, *_optional("--roi", slide.roi)]
        if not self._slide_step("wsi-prep", slide, source, {"-o": "prep.h5"}):
            return False
        if not self._slide_step("gabor-desc", slide, [prep], {"-o": "desc.h5"}):
            return False
        if slide.is_analysed and "nuclei-desc" in self._plan.steps:
            outputs = {"-o": "nuclei.parquet", "--qc": "nuclei-qc.h5"}
            self._slide_step("nuclei-desc", slide, [*source, "--prep", prep], outputs)
        return True

    def _recode(self, slide: PlannedSlide) -> bool:
        argv: list[str | Path] = [self._descriptors(slide), "--codebook", self._results / "codebook.h5"]
        argv.append(f"--slide-id={slide.slide_id}")
        return self._slide_step("codebook-recode", slide, argv, {"-o": "features.parquet", "--map": "map.h5"})

    def _survivors(self, slides: list[PlannedSlide], passed: list[bool], what: str) -> list[PlannedSlide]:
        if not any(passed):
            first = min(self._executor.failures, key=lambda failure: failure.slide_id or "")
            cause = f"no slide could be {what}"
            raise InputError(self._inputs.slides or "", cause, f"{first.slide_id}, for one: {first.reason}")
        return [slide for slide, has_passed in zip(slides, passed, strict=True) if has_passed]

    def _slide_features(self) -> list[Path]:
        slides = self._plan.slides
        slides = self._survivors(
            slides, self._executor.each(self._describe, slides, "Reading slides"), "read"
        )
        if self._inputs.codebook:
            self._executor.adopt(self._inputs.codebook, self._results / "codebook.h5", link=False)
        else:
            self._survivors(slides, [slide.trains_codebook for slide in slides], "read for the codebook")
            training = [self._descriptors(slide) for slide in slides if slide.trains_codebook]
            argv = [*training, *_optional("--examples", self._inputs.examples)]
            fit = self._cohort_step("codebook-fit", argv, "codebook.h5")
            self._executor.each(self._executor.require, [fit], "Fitting the codebook")
        slides = self._survivors(slides, self._executor.each(self._recode, slides, "Recoding"), "recoded")
        made = {output for step in self._executor.finished for output in step.outputs}
        tables = (self._file(slide, f"{name}.parquet") for slide in slides for name in ("features", "nuclei"))
        return [table for table in tables if table in made]

    def _statistics(self, features: list[Path]) -> None:
        inputs, cohort = self._inputs, self._results / "cohort.h5"
        argv: list[str | Path] = ["--features", *features, *_optional("--clinical", inputs.clinical)]
        argv += _optional("--expression", inputs.expression)
        if self._plan.slides:
            sheet = self._results / ".ledger" / "slides.csv"
            write_bytes(sheet, sheet_text(self._plan).encode())
            argv += ["--slides", sheet]
        self._executor.require(self._cohort_step("cohort-build", argv, "cohort.h5"))
        signature = _optional("--signature", inputs.signature)
        steps = [self._cohort_step("assoc-stats", [cohort, *signature], "assoc")]
        if "survival-model" in self._plan.steps:
            steps.append(self._cohort_step("survival-model", ["fit", cohort, *signature], "survival"))
        if "cond-test" in self._plan.steps:
            for test in ("genes", "image"):
                output = f"conditional/{test}.parquet"
                steps.append(
                    self._cohort_step("cond-test", [cohort, "--test", test], output, f"cond-test-{test}")
                )
        # Backwards, because the last takes longest on a large cohort.
        self._executor.each(self._executor.attempt, steps[::-1], "Statistics")

    def _report_step(self) -> Step:
        page = self._results / "report.html"
        shown = sorted(output for step in self._executor.finished for output in step.outputs)
        return Step(
            "cohort-report",
            [str(self._results), "-o", page, *self._plan.steps["cohort-report"]],
            [page, self._results / "report"],
            self._results / "cohort-report.failed.json",
            unnamed_inputs=(self._results / "plan.json", *shown, *self._failure_records()),
        )
