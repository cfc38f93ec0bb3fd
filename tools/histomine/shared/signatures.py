"""A gene signature: the mean expression of a list of genes, or a ready column."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from histomine.shared.phrases import listing
from histomine.shared.statistics.covariates import find_column, numbers
from histomine_schemas.cohort import Block, Cohort
from histomine_schemas.errors import InputError, UsageError
from histomine_schemas.header import require_file

_LARGEST_BYTES = 1 << 22
_HEADING = re.compile(r"((hugo|hgnc|gene)[ _.-]?)?(genes?|symbols?|names?|ids?|list)|signature|x", re.I)
_BULLET = re.compile(r"^\s*(\d+[.)]|[-*•])\s+")
_WEIGHT = re.compile(r"[-+−]\S*|\d*\.\d+|[01]|up|down", re.I)
_SET_DESCRIPTION = re.compile(r"https?://.*|n/?a|", re.I)
_ENSEMBL_VERSION = re.compile(r"(?<=\d{11})\.\d+$")
_ONE_PER_LINE = "give one gene per line"


@dataclass(frozen=True)
class Signature:
    name: str
    values: NDArray[np.float64]
    """One per patient. Only a ready column can have NaN, where its cell is empty."""
    genes: list[str]
    """As the cohort spells them; empty for a ready column."""
    missing_genes: list[str]

    @property
    def notes(self) -> list[str]:
        if not self.missing_genes:
            return []
        shown = listing(self.missing_genes, 10)
        listed = len(self.genes) + len(self.missing_genes)
        return [f"The signature uses {len(self.genes)} of its {listed} genes; the cohort lacks {shown}."]


def _without_set_name(path: Path, lines: list[str]) -> list[str]:
    """A line of a GMT file holds a set's name, its description and its genes, apart by tabs."""
    sets = [line.rstrip().split("\t") for line in lines if line.strip() and not line.startswith("#")]
    shaped = all(len(cells) > 2 for cells in sets) and any(
        _SET_DESCRIPTION.fullmatch(cells[1]) or " " in cells[1].strip() or "_" in cells[0] for cells in sets
    )
    if not sets or not (shaped or (path.suffix.lower() == ".gmt" and len(sets[0]) > 2)):
        return lines
    if len(sets) > 1:
        cause = f"holds {len(sets)} gene sets ({listing((cells[0] for cells in sets), 3)}), not one signature"
        raise InputError(path, cause, "keep the line of one set, or give all to assoc-stats --gene-sets")
    return sets[0][2:]


def read_gene_list(path: Path) -> list[str]:
    """Names apart by lines, commas, semicolons or spaces. Headings, bullets and `#` comments are skipped.

    A GMT file of one set gives its genes.
    """
    require_file(path)
    if path.stat().st_size > _LARGEST_BYTES:
        raise InputError(path, "is over 4 MB, too large for a gene list", _ONE_PER_LINE)
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(path, "is not UTF-8 text", "save it as UTF-8 text, one gene per line") from error
    names: list[str] = []
    for line in _without_set_name(path, text.splitlines()):
        entry = _BULLET.sub("", line.partition("#")[0])
        words = re.findall(r"[^\s,;\"'\u2018-\u201d\ufeff]+", entry)
        if not names and _HEADING.fullmatch(" ".join(words)):
            continue
        if weight := next(filter(_WEIGHT.fullmatch, words), None):
            remedy = f"{_ONE_PER_LINE}, or a weighted score as a clinical column with --signature-column"
            raise InputError(path, f"`{weight}` looks like a weight or a direction, not a gene", remedy)
        names += words
    if not names:
        raise InputError(path, "lists no genes", _ONE_PER_LINE)
    return list(dict.fromkeys(names))


def _loosely(gene: str) -> str:
    return _ENSEMBL_VERSION.sub("", gene.casefold())


def mean_expression(name: str, listed: Sequence[str], expression: Block) -> Signature:
    """A gene is found by its exact name, or else by the one that differs only in case or Ensembl version."""
    exact = {gene: index for index, gene in enumerate(expression.names)}
    loose = defaultdict(list)
    for gene, index in exact.items():
        loose[_loosely(gene)].append(index)
    matches = {gene: [exact[gene]] if gene in exact else loose[_loosely(gene)] for gene in listed}
    found = sorted({match[0] for match in matches.values() if len(match) == 1})
    return Signature(
        name,
        expression.values[:, found].sum(axis=1) / max(len(found), 1),
        genes=[expression.names[index] for index in found],
        missing_genes=[gene for gene, match in matches.items() if len(match) != 1],
    )


def from_gene_list(path: Path, cohort: Cohort, source: Path) -> Signature:
    listed = read_gene_list(path)
    if cohort.expression is None:
        raise InputError(source, "has no expression for the signature", "build it with --expression")
    signature = mean_expression(path.stem, listed, cohort.expression)
    if len(signature.genes) < len(signature.missing_genes):
        cause = f"the cohort lacks most of these genes, such as {', '.join(signature.missing_genes[:3])}"
        raise InputError(
            path, cause, f"name genes as the expression table does ({cohort.expression.names[0]})"
        )
    return signature


def from_column(name: str, cohort: Cohort, source: Path) -> Signature:
    """A clinical column or, failing that, a variable of the expression table."""
    if cohort.expression and name.casefold() not in map(str.casefold, cohort.clinical):
        gene = mean_expression(name, [name], cohort.expression)
        if gene.genes:
            return Signature(gene.genes[0], gene.values, [], [])
    column = find_column(cohort.clinical, name, source)
    values = numbers(cohort.clinical[column])
    if values is None:
        raise InputError(source, f"the signature column `{column}` holds text", "choose a column of numbers")
    return Signature(column, values, [], [])


def load_signature(cohort: Cohort, source: Path, genes: Path | None, column: str | None) -> Signature | None:
    """What `--signature` or `--signature-column` asks for. `source` is the cohort's path, for messages."""
    if genes and column:
        raise UsageError("Give --signature or --signature-column, not both.")
    if genes:
        return from_gene_list(genes, cohort, source)
    return from_column(column, cohort, source) if column else None
