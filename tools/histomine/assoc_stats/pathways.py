"""Gene sets against every image feature, and against the validated image score."""

from pathlib import Path

import numpy as np
import pandas as pd

from histomine.assoc_stats.correlation import FEWEST_DIMENSIONS, Partners
from histomine.assoc_stats.gene_sets import match_gene_sets, set_scores
from histomine.assoc_stats.options import AssocOptions, Inputs
from histomine.assoc_stats.screen import by_strength, strongest_pairs, survey
from histomine.assoc_stats.variables import Variables
from histomine.shared.statistics.adjustment import Adjustment
from histomine_schemas.assoc import IMAGE_SCORE, GeneSets
from histomine_schemas.errors import InputError
from histomine_schemas.header import InputIdentity
from histomine_schemas.parquet import read_table
from histomine_schemas.survival_tables import ScoresHeader


def read_image_score(path: Path, patients: list[str], cohort: InputIdentity) -> Variables:
    """NaN for a patient who has none."""
    header, columns = read_table(path, ScoresHeader)
    score = dict(zip(columns["patient_id"], columns["image"], strict=True))
    digests = {each.digest for each in header.inputs}
    if (digests and cohort.digest not in digests) or score.keys().isdisjoint(patients):
        raise InputError(path, f"was not made from {cohort.name}", "run survival-model on this cohort first")
    return Variables(
        np.array([[score.get(each, np.nan) for each in patients]]), np.array([IMAGE_SCORE], object)
    )


def against_sets(
    features: Variables, sets: Variables, adjustment: Adjustment, most: int, seed: int
) -> pd.DataFrame:
    """One family of tests, strongest first."""
    partners = Partners(sets.values, adjustment)
    ranks = survey(partners.of_ranks(features.values, seed), len(sets))
    pooled = partners.pooled.of_ranks(features.values, seed) if partners.pooled else None
    pairs = by_strength(strongest_pairs({"": (ranks, most)}, pooled), "r", most)
    return pairs.assign(feature=features.names[pairs["feature"]], gene_set=sets.names[pairs["gene"]])


def find_pathways(
    image: Variables,
    score: Variables | None,
    genes: Variables,
    adjustment: Adjustment,
    inputs: Inputs,
    options: AssocOptions,
    notes: list[str],
) -> tuple[GeneSets, pd.DataFrame]:
    assert inputs.gene_sets
    matched = match_gene_sets(inputs.gene_sets, inputs.gene_map, genes.names)
    if not (large := [each for each in matched if each.found >= options.min_set_genes]):
        most = max(each.found for each in matched)
        cause = f"no set has {options.min_set_genes} genes that vary in the cohort; the most is {most}"
        raise InputError(inputs.gene_sets, cause, f"give larger sets, or --min-set-genes {most}")
    if not len(sets := set_scores(large, genes).testable(adjustment)):
        raise InputError(inputs.gene_sets, "no set's score differs between patients", "give other sets")
    tables = [against_sets(image, sets, adjustment, options.max_pairs, options.seed)]
    scored = 0
    if score:
        known = ~np.isnan(score.values[0])
        given = adjustment.subset(known)
        if given.dimensions >= FEWEST_DIMENSIONS and len(score := score.among(known).testable(given)):
            tables.insert(0, against_sets(score, sets.among(known), given, len(sets), options.seed))
            scored = int(known.sum())
        else:
            notes.append("The image score was not tested: it is constant, or too few patients have it.")
    sizes = pd.DataFrame(
        {"genes_found": [each.found for each in large], "genes_listed": [each.listed for each in large]},
        index=[each.name for each in large],
    )
    tested = set(sets.names)
    summary = GeneSets(
        sets=len(sets),
        features=len(image),
        listed=len(tables[-1]),
        scored_patients=scored,
        min_genes=options.min_set_genes,
        untested={each.name: (each.found, each.listed) for each in matched if each.name not in tested},
    )
    if summary.untested:
        notes.append(
            f"{len(summary.untested):,} of {len(matched):,} gene sets were not tested: "
            f"fewer than {options.min_set_genes} of their genes vary in the cohort."
        )
    if summary.listed < len(image) * len(sets):
        notes.append(
            f"Of {len(image) * len(sets):,} tests of gene sets, the strongest {summary.listed:,} are listed."
        )
    return summary, pd.concat(tables, ignore_index=True).join(sizes, on="gene_set")
