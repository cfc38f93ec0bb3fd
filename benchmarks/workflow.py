"""The Nextflow workflow as a whole against `histomine run`, and what each kind of task uses.

    python -m benchmarks.workflow

It uses the engine that `make test-workflow` installs, and the tools on the PATH.
"""

import shutil
import time
from pathlib import Path

from benchmarks.cohort_build import clinical_table, expression_table, patient_ids, slide_files
from benchmarks.harness import CACHE, measure, show_cost, show_figure
from benchmarks.many_slides import slide_sheet
from histomine.orchestration.demo.cohort import write_study
from tests.workflow.engine import NO_TOOLS, OLD, TOOLS, run_workflow

FOLDER = CACHE / "workflow"
RUNS = FOLDER / "runs"
GENES = 25_000


def timed_path():
    """Every task calls `histomine`. The engine only samples memory, and misses the peak of a short task."""
    program = FOLDER / "bin" / "histomine"
    program.parent.mkdir(parents=True, exist_ok=True)
    program.write_text(f'#!/bin/sh\nexec /usr/bin/time -f "%U %S %M" -o usage {TOOLS}/histomine "$@"\n')
    program.chmod(0o755)
    return f"{program.parent}:{TOOLS}:{NO_TOOLS}"


def show_tasks(run):
    for process in run.executed():
        usages = [Path(task["workdir"], "usage").read_text().split() for task in run.of(process)]
        cpu_s = sum(float(user_s) + float(system_s) for user_s, system_s, _ in usages)
        peak_mb = max(int(peak_kb) for *_, peak_kb in usages) / 1024
        print(
            f"    {process:<16} {len(usages):3} task(s) {cpu_s:7.1f} s CPU in all {peak_mb:6.0f} MB at most"
        )


def compare(label, *options, batch_size=40):
    shutil.rmtree(RUNS, ignore_errors=True)
    alone = measure("histomine", "run", *options, "-o", RUNS / "alone", "--quiet", repeats=1)
    show_cost(f"histomine run: {label}", alone)
    start = time.perf_counter()
    run = run_workflow(RUNS / "workflow", *options, "--batch-size", batch_size, engine=OLD, path=timed_path())
    wall_s = time.perf_counter() - start
    show_figure(f"  the workflow, {len(run.tasks)} tasks: seconds", wall_s)
    show_figure("  its time against histomine run's", wall_s / alone.wall_s)
    show_tasks(run)
    shutil.rmtree(RUNS)


def large_slides(count):
    return slide_sheet(FOLDER / f"slides-{count}", patient_ids(count), [""] * count)


def main():
    tiny = FOLDER / "tiny"
    if not (tiny / "signature.txt").exists():
        write_study(tiny, 30, 0)
    tables = ["--clinical", tiny / "clinical.csv", "--expression", tiny / "expression.csv"]
    options = ["--slides", tiny / "slides.csv", *tables, "--k", 6, "--tiles", 1]
    compare("30 simulated slides of 2 mm", *options, batch_size=20)

    # Batches small enough to keep two cores busy to the end.
    compare("8 slides of 150,000 x 100,000", "--slides", large_slides(8), batch_size=5)

    for patients in (358, 3580):
        tables = [
            "--clinical",
            clinical_table(patients),
            "--expression",
            expression_table(patients, GENES, "rows"),
        ]
        compare(
            f"features of {patients:,} patients, {GENES:,} genes",
            "--features",
            *slide_files(patients),
            *tables,
        )


if __name__ == "__main__":
    main()
