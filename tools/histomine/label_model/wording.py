"""A labels folder in a few lines, for the terminal. It is light to import."""

from collections.abc import Iterator
from pathlib import Path

from histomine.shared.command.stage import verdict
from histomine.shared.phrases import listing


def closing_lines(folder: Path) -> Iterator[str]:
    from histomine_schemas.document import read_document
    from histomine_schemas.labels import LabelSummary

    summary = read_document(folder / "summary.json", LabelSummary)
    for each in summary.labels:
        figures = f"validated AUROC {each.auroc:.2f}"
        if each.auroc_low is not None:
            figures += f", {each.auroc_low:.2f} to {each.auroc_high:.2f}"
        if each.pooled:
            figures += f", within sites; pooled {each.pooled.auroc:.2f}"
        figures += f"; p = {each.p:.2g}" + f", q = {each.q:.2g}" * (len(summary.labels) > 1)
        beyond = f" beyond {listing(each.gain.covariates)}" if each.gain else ""
        answer = "no, the score runs the wrong way" if each.wrong_way else verdict(each.q, each.spans_chance)
        yield f"The image predicts {each.label}{beyond}: {answer} ({figures})."
        if gain := each.gain:
            interval = "" if gain.gain_low is None else f" ({gain.gain_low:+.2f} to {gain.gain_high:+.2f})"
            yield f"The image's gain in AUROC over {listing(gain.covariates)}: {gain.gain:+.2f}{interval}."
    for label, reason in summary.untested.items():
        yield f"{label} was not tested: {reason}."
