import csv

import numpy as np

from histomine_schemas import assoc
from histomine_schemas.cohort import Block, Cohort, CohortHeader, write_cohort
from histomine_schemas.document import read_document
from histomine_schemas.parquet import read_table

TABLES = {
    "ttests": assoc.GroupTestsHeader,
    "heatmap": assoc.CorrelationGridHeader,
    "gene_sets": assoc.GeneSetsHeader,
    "cca_loadings": assoc.LoadingsHeader,
}


def save_cohort(path, image, expression=None, clinical=None, features=None, genes=None, ids=None):
    features = features or [f"C{index + 1:02}_freq" for index in range(image.shape[1])]
    if expression is not None:
        expression = Block(expression, genes or [f"G{index}" for index in range(expression.shape[1])])
    header = CohortHeader(tool="test", tool_version="0")
    ids = ids or [f"P{index:05}" for index in range(len(image))]
    write_cohort(path, Cohort(header, ids, Block(image, features), None, expression, clinical or {}))
    return path


def read_csv(path):
    """Column names and rows, without the id column; rows in the order of the ids."""
    with path.open(newline="") as stream:
        names, *rows = csv.reader(stream)
    return names[1:], np.array(sorted(rows))[:, 1:]


def table(folder, name):
    return read_table(folder / f"{name}.parquet", TABLES.get(name, assoc.CorrelationsHeader))[1]


def summary(folder):
    return read_document(folder / "summary.json", assoc.AssocSummary)
