"""`histomine demo`."""

from pathlib import Path

from histomine.orchestration.demo.cohort import PLANTED_GENE, write_study
from histomine.orchestration.runner.run import run_study
from histomine.shared.command import messages
from histomine_schemas.atomic import write_bytes
from histomine_schemas.errors import OutputError
from histomine_schemas.identity import identify

_MARKER = "SIMULATED.txt"
_TRUTH = (
    f"Simulated cohort: immune tissue lengthens survival, the gene {PLANTED_GENE} and the PROLIF signature "
    "shorten it, the IMM and TCELL genes only follow the image, the label `mutation` goes with tumour, "
    "and the NULL genes and the label `coin` are noise."
)


def _digests(folder: Path) -> list[str]:
    tables = sorted(file for file in folder.glob("*") if file.is_file() and file.name != _MARKER)
    return [f"{identify(file).digest} {file.name}" for file in tables]


def _require_untouched(folder: Path) -> None:
    """The tables serve as templates, so they may have become someone's own."""
    noted = (folder / _MARKER).read_text("utf-8", "replace").splitlines()[1:]
    for line in set(noted) - set(_digests(folder)):
        if (file := folder / line.partition(" ")[2]).exists():
            raise OutputError(file, "has been changed since the demo wrote it", "choose a new folder")


def run_demo(results: Path, patients: int, seed: int) -> None:
    folder = results / "input"
    if results.is_dir() and any(results.iterdir()) and not (folder / _MARKER).exists():
        raise OutputError(results, "holds files that the demo did not make", "choose a new folder")
    if folder.is_dir():
        _require_untouched(folder)
    write_bytes(folder / _MARKER, f"{_TRUTH}\n".encode(), vouched_for=True)
    messages.say(_TRUTH)
    write_study(folder, patients, seed)
    write_bytes(folder / _MARKER, "\n".join([_TRUTH, *_digests(folder), ""]).encode(), vouched_for=True)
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
