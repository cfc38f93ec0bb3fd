"""`histomine demo`."""

from pathlib import Path

from histomine.orchestration.demo.cohort import PLANTED_GENE, write_study
from histomine.orchestration.runner.options import ImageOptions, Inputs, Study, ToolFlags
from histomine.orchestration.runner.run import run_study
from histomine.shared.command import messages
from histomine_schemas.atomic import write_bytes
from histomine_schemas.errors import OutputError

_MARKER = "SIMULATED.txt"
_TRUTH = (
    f"Simulated cohort: immune tissue lengthens survival, the gene {PLANTED_GENE} and the PROLIF signature "
    "shorten it, the IMM genes only follow the image, and the NULL genes are noise."
)


def run_demo(results: Path, patients: int, seed: int) -> int:
    folder = results / "input"
    if results.is_dir() and any(results.iterdir()) and not (folder / _MARKER).exists():
        raise OutputError(results, "holds files that the demo did not make", "choose a new folder")
    write_bytes(folder / _MARKER, f"{_TRUTH}\n".encode())
    messages.say(_TRUTH)
    write_study(folder, patients, seed)
    inputs = Inputs(
        slides=folder / "slides.csv",
        clinical=folder / "clinical.csv",
        expression=folder / "expression.csv",
        signature=folder / "signature.txt",
    )
    # The slides are 2 mm wide and hold four kinds of tissue, so few codewords and tiles will do.
    images = ImageOptions(k=5, tiles=1)
    title = ToolFlags(cohort_report_args="--title 'Simulated cohort: tissue patterns, genes and outcome'")
    study = Study(inputs, images=images, tool_flags=title)
    return run_study(study, results)
