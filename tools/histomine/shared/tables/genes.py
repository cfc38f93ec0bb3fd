"""Gene names as expression tables give them."""

import re
from collections import Counter

from histomine.shared.phrases import counted, listing
from histomine.shared.tables.account import Account
from histomine.shared.tables.cells import is_missing, kept_apart
from histomine.shared.tables.columns import Column, columns_named

# As `name_key` gives them, the most readable first.
GENE_COLUMNS = (
    *("hugosymbol", "genesymbol", "hgncsymbol", "symbol", "genename", "featurename"),
    *("gene", "genes", "geneid", "name"),
    *("ensemblid", "ensemblgeneid", "ensembl", "entrezgeneid", "entrezid", "entrez", "probeid", "idref"),
)
# featureCounts and BED-like tables put these numbers beside each gene.
ANNOTATION_COLUMNS = ("chr", "chrom", "chromosome", "start", "end", "strand", "length", "genelength")

COUNTER = re.compile(r"__[a-z_]+|N_(unmapped|multimapping|noFeature|ambiguous)")  # HTSeq's and STAR's
_WITH_ENTREZ = re.compile(r"([^?|]+)\|\d+")
_MONTH = "(feb|mar|apr|sep|oct|nov|dec)"
_DATE = re.compile(rf"\d\d?[-. ]+{_MONTH}([-. ]\d+)?|{_MONTH}-\d\d|\d+[-/]\d\d?[-/]\d+", re.IGNORECASE)


def gene_labels(labels: list[Column]) -> list[str]:
    """Each row's symbol or, where that is blank, its next best label."""
    named = columns_named(labels, GENE_COLUMNS)
    text = [column for column in labels if not all(cell.isdigit() or not cell for cell in column.cells)]
    columns = [column for column in named if column in text] + text[:1] + named + (labels if not text else [])
    if columns and columns[0].cells[0].startswith("ENS"):  # GTEx has the symbols as descriptions
        described = columns_named(labels, ["description"])
        columns = [each for each in described if not any(" " in cell for cell in each.cells)] + columns
    names = []
    for cells in zip(*(column.cells for column in columns), strict=True):
        names.append(next((cell for cell in cells if len(cell) > 4 or not is_missing(cell)), ""))
    return names


def unique_gene_names(names: list[str], account: Account) -> list[str]:
    """Odd names are reported and kept apart, never merged or mended."""
    if any(map(_WITH_ENTREZ.fullmatch, names)):
        account.choose("Gene names such as `TP53|7157` were shortened to their symbol.")
        names = [found[1] if (found := _WITH_ENTREZ.fullmatch(name)) else name for name in names]
    names = [name or "unnamed" for name in names]
    oddities = {
        "with no symbol, kept under an id or as `unnamed`": [
            n for n in names if n == "unnamed" or n.isdigit()
        ],
        "turned into dates by a spreadsheet, kept as they are": list(filter(_DATE.fullmatch, names)),
        "given more than once, kept apart as NAME#1, NAME#2": [
            n for n, count in Counter(names).items() if count > 1
        ],
    }
    for oddity, found_names in oddities.items():
        if found_names:
            account.choose(f"{counted(len(found_names), 'gene name')} {oddity}: {listing(found_names, 12)}.")
    return kept_apart(names)
