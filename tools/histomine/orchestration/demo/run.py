"""`histomine demo`."""

from pathlib import Path

from histomine.orchestration.demo.cohort import PLANTED_GENE, write_study
from histomine.orchestration.runner.run import run_study
from histomine.shared.command import messages
from histomine_schemas.atomic import write_bytes
from histomine_schemas.errors import OutputError

_MARKER = "SIMULATED.txt"
_TRUTH = (
    f"Simulated cohort: immune tissue lengthens survival, the gene {PLANTED_GENE} and the PROLIF signature "
    "shorten it, the IMM and TCELL genes only follow the image, the label `mutation` goes with fat, "
    "and the NULL genes and the label `coin` are noise."
)


def run_demo(results: Path, patients: int, seed: int) -> None:
    folder = results / "input"
    if results.is_dir() and any(results.iterdir()) and not (folder / _MARKER).exists():
        raise OutputError(results, "holds files that the demo did not make", "choose a new folder")
    write_bytes(folder / _MARKER, f"{_TRUTH}\n".encode(), vouched_for=True)
    messages.say(_TRUTH)
    write_study(folder, patients, seed)
    files = {name: folder / f"{name}.csv" for name in ("slides", "clinical", "expression")}
    options = {
        "signature": folder / "signature.txt",
        "gene_sets": folder / "pathways.gmt",
        "labels": ("mutation", "coin"),
        # The slides are 2 mm wide and hold four kinds of tissue, so few codewords and tiles will do.
        "k": 5,
        "tiles": 1,
        "cohort_report_args": "--title 'Simulated cohort: tissue patterns, genes and outcome'",
    }
    run_study(files | options, results)
