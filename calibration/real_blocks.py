"""Conditioning blocks, real and simulated, as variables x patients."""

from functools import cache

import h5py
import numpy as np
import pandas as pd
from scipy.signal import lfilter
from scipy.special import softmax

from benchmarks.harness import data_folder
from histomine.shared.statistics.arrays import standardise

CANCERS = "kirc", "luad", "stad", "lihc"
CODEWORDS = 70


@cache
def lung(name):
    table = pd.read_csv(data_folder() / "tables" / "lung" / f"{name}.csv", index_col=0).sort_index()
    return table.fillna(table.median()).to_numpy().T


def _image_features(windows):
    """Hard shares, soft shares and pooled descriptors, with random windows as the codewords."""
    every = np.vstack(windows)
    mean, sd = every.mean(axis=0), every.std(axis=0)
    centres = (np.random.default_rng(0).choice(every, CODEWORDS, replace=False) - mean) / sd
    rows = []
    for own in windows:
        own = (own - mean) / sd
        nearness = 2 * own @ centres.T - np.sum(centres**2, axis=1)
        hard = np.bincount(nearness.argmax(axis=1), minlength=CODEWORDS) / len(own)
        rows.append([*hard, *softmax(nearness / (len(mean) / 4), axis=1).mean(axis=0), *own.mean(axis=0)])
    return np.array(rows).T


@cache
def _tables(cancer):
    """Clinical, expression and each patient's window embeddings, for the patients who have all three."""
    folder, windows = data_folder() / "cohorts" / cancer, {}
    clinical, genes = (
        pd.read_csv(folder / name, index_col=0) for name in ("clinical.csv", "expression.csv.gz")
    )
    with h5py.File(folder / "embeddings.h5") as file:
        for slide, values in file.items():
            windows.setdefault(slide[:12], values[()].astype(np.float32))
    patients = sorted(set(windows) & set(genes.index) & set(clinical.index[clinical.os_months > 0]))
    genes = genes.loc[patients]
    return clinical.loc[patients], genes.fillna(genes.median()), [windows[patient] for patient in patients]


@cache
def tcga(*cancers):
    """The clinical table, and the blocks by name."""
    clinical, genes, windows = zip(*map(_tables, cancers), strict=True)
    blocks = {
        "RNA": pd.concat(genes, join="inner").to_numpy().T,
        "embeddings": _image_features([own for cohort in windows for own in cohort]),
    }
    return pd.concat(clinical), blocks


def _simulated(rng, count, patients):
    """Six latent factors, and a correlation of 0.5 between neighbours' noise."""
    noise = lfilter([0.75**0.5], [1, -0.5], rng.normal(size=(count, patients)), axis=0)
    return 0.25 * rng.normal(size=(count, 6)) @ rng.normal(size=(6, patients)) + noise


def _draw(rng, name, patients):
    if isinstance(name, int):
        return [_simulated(rng, name, patients)]
    if name == "lung features":
        block = lung("imaging_features")
    else:
        block = tcga(str(rng.choice(CANCERS)))[1][name]
        block = block if block.shape[1] >= patients else tcga(*CANCERS)[1][name]
    return named_parts(name, block[:, rng.choice(block.shape[1], patients, replace=False)])


def named_parts(name, block):
    return np.split(block, [CODEWORDS, 2 * CODEWORDS]) if name == "embeddings" else [block]


def joined(parts):
    """The standardised variables that vary, and the number of each one's part."""
    rows = standardise(np.vstack(parts))
    varies = rows.any(axis=1)
    return rows[varies], np.repeat(range(len(parts)), list(map(len, parts)))[varies]


def draw_block(rng, names, patients):
    """A name is `lung features`, `RNA`, `embeddings`, or a number of variables to simulate; or give a tuple.

    Real patients come from one cancer or, when no cancer has enough, from all four.
    """
    names = names if isinstance(names, tuple) else (names,)
    return joined([part for name in names for part in _draw(rng, name, patients)])
