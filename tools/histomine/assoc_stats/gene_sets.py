"""Gene sets from a GMT file, matched to a cohort's genes and scored in each patient."""

import csv
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

from histomine.assoc_stats.variables import Variables
from histomine.shared.phrases import listing
from histomine.shared.statistics.arrays import in_pieces, standardise
from histomine.shared.statistics.ranks import normal_scores
from histomine.shared.tables.account import Account
from histomine.shared.tables.cells import kept_apart
from histomine.shared.tables.options import TableOptions
from histomine.shared.tables.reading import read_table
from histomine_schemas.errors import InputError
from histomine_schemas.header import require_file

_LARGEST_MB = 200
_LEAST_OVERLAP = 0.1
_GMT = "give a GMT file: on each line a name, a description and the genes, with tabs between them"
_ID_KINDS = {
    "Ensembl transcript or protein ids": r"ens[a-z]*[tp]\d{11}",
    "Ensembl ids of another species": r"ens[a-z]+g\d{11}",
    "Ensembl ids": r"ensg\d+",
    "Entrez ids": r"\d+",
    "probe ids": r".*_at|ilmn_\d+|a_\d+_p\d+",
    "symbols": r".*",
}


@dataclass(frozen=True)
class GeneSet:
    name: str
    listed: int
    found: int
    rows: list[int]
    """Of the cohort's genes. One listed gene can have several, as with probes."""


def _key(gene: str) -> str:
    """Without case, an Ensembl version, or the number that keeps a repeated name apart."""
    return re.sub(r"#\d+$|(?<=\d{11})\.\d+(_par_y)?(#\d+)?$", "", gene.strip().casefold())


def _lines(path: Path) -> Iterator[list[str]]:
    require_file(path)
    if path.stat().st_size > _LARGEST_MB * 1e6:
        raise InputError(path, f"is over {_LARGEST_MB} MB, too large for gene sets", _GMT)
    try:
        with path.open(encoding="utf-8-sig", newline="") as stream:
            for line in stream:
                yield [cell.strip() for cell in next(csv.reader([line.rstrip()], "excel-tab"))]
    except (UnicodeDecodeError, csv.Error) as error:
        raise InputError(
            path, "is not UTF-8 text in columns", f"unpack it or save it as UTF-8; {_GMT}"
        ) from error


def read_gmt(path: Path) -> dict[str, frozenset[str]]:
    """Each set's genes, as keys. Enrichr's weights, as in `TP53,1.0`, are passed over."""
    sets = sorted(
        {
            (cells[0] or "unnamed", genes)
            for cells in _lines(path)
            if (genes := tuple(sorted(filter(None, {cell.partition(",")[0] for cell in cells[2:]}))))
            and not cells[0].startswith("#")
        }
    )
    if not sets:
        raise InputError(path, "holds no gene set", _GMT)
    keys = {gene: _key(gene) for gene in set[str]().union(*(genes for _, genes in sets))}
    names = kept_apart([name for name, _ in sets])
    return {
        name: frozenset(map(keys.__getitem__, genes)) for name, (_, genes) in zip(names, sets, strict=True)
    }


def _read_gene_map(path: Path, in_cohort: set[str], in_sets: set[str]) -> Iterator[tuple[str, str]]:
    """Pairs from the two columns that best match the cohort and the sets. A header may be a pair too."""
    columns = read_table(path, TableOptions(), Account()).columns
    keys = [[_key(cell) for cell in (column.name, *column.cells)] for column in columns]
    chosen = []
    for whose, genes in (("the cohort's", in_cohort), ("the sets'", in_sets)):
        best = max(keys, key=lambda column: len(genes.intersection(column)), default=[])
        if genes.isdisjoint(best):
            cause = f"has no column of {whose} gene names, such as {listing(_examples(genes), 3)}"
            raise InputError(path, cause, "give a table with a column for each of the two kinds of name")
        keys = [column for column in keys if column is not best]
        chosen.append(best)
    return zip(*chosen, strict=True)


def _examples(keys: Collection[str]) -> list[str]:
    return [key.upper() for key in sorted(keys)[len(keys) // 2 :][:2]]


def _kind(keys: Iterable[str]) -> str:
    kinds = Counter(
        next(kind for kind, form in _ID_KINDS.items() if re.fullmatch(form, key, re.S)) for key in keys
    )
    return max(sorted(kinds), key=kinds.__getitem__)


def _mismatch(path: Path, matched: int, in_sets: set[str], in_cohort: set[str], mapped: bool) -> InputError:
    theirs, ours = (f"{_kind(keys)} ({', '.join(_examples(keys))})" for keys in (in_sets, in_cohort))
    cause = f"only {matched:,} of its {len(in_sets):,} genes are among the cohort's {len(in_cohort):,}"
    if mapped:
        return InputError(path, f"{cause}, with the gene map", "give a map of all genes, for this species")
    if _kind(in_sets) != _kind(in_cohort):
        remedy = "give sets that use the cohort's ids, or a table of both kinds as --gene-map"
        return InputError(path, f"{cause}: it uses {theirs} and the cohort {ours}", remedy)
    remedy = "give sets for this species, and a cohort with the whole expression table"
    return InputError(path, f"{cause}: its {theirs} may be of another species or panel", remedy)


def match_gene_sets(path: Path, gene_map: Path | None, genes: Iterable[str]) -> list[GeneSet]:
    sets, rows_of = read_gmt(path), defaultdict[str, set[int]](set)
    for row, gene in enumerate(genes):
        for part in gene.split("|"):
            rows_of[_key(part)].add(row)
    in_sets, in_cohort = set[str]().union(*sets.values()), set(rows_of)
    for ours, theirs in _read_gene_map(gene_map, in_cohort, in_sets) if gene_map else ():
        if ours in in_cohort and theirs in in_sets and theirs not in in_cohort:
            rows_of[theirs] |= rows_of[ours]
    matched = in_sets & rows_of.keys()
    if len(matched) < _LEAST_OVERLAP * min(len(in_sets), len(in_cohort)):
        raise _mismatch(path, len(matched), in_sets, in_cohort, bool(gene_map))
    return [
        GeneSet(name, len(listed), len(found), sorted(set[int]().union(*(rows_of[key] for key in found))))
        for name, listed in sets.items()
        for found in [listed & matched]
    ]


def set_scores(sets: list[GeneSet], genes: Variables) -> Variables:
    """The mean of each set's standardised normal scores, so that no gene and no extreme value rules it."""
    used, columns = np.unique(np.concatenate([each.rows for each in sets]), return_inverse=True)
    sizes = np.array([len(each.rows) for each in sets])
    weights = csr_array((np.repeat(1 / sizes, sizes), columns, np.cumsum([0, *sizes])))
    scores = in_pieces(lambda at: standardise(normal_scores(genes.values[used[at]])), len(used))
    return Variables(weights @ np.vstack(scores), np.array([each.name for each in sets], object))
