"""The whole of assoc-stats against a vectorised script that makes the two screens alone."""

import sys

import numpy as np

from benchmarks.harness import CACHE, data_folder, measure, show_cost, show_figure
from histomine_schemas.cohort import Block, Cohort, CohortHeader, write_cohort

PEER = """
import sys, h5py, numpy as np, pandas as pd
from scipy import stats
with h5py.File(sys.argv[1]) as file:
    blocks = [file[f"{name}/values"][()] for name in ("image", "expression")]
    sites = pd.get_dummies([each[5:7] for each in file["patient_id"][()]]).to_numpy(float)
basis, df = np.linalg.qr(sites).Q, len(sites) - sites.shape[1] - 1
found = {}
for name, (x, y) in {"": blocks, "rank_": [stats.rankdata(each, axis=0) for each in blocks]}.items():
    x, y = (stats.zscore(each - basis @ (basis.T @ each)) for each in (x, y))
    r = x.T @ y / len(x)
    p = 2 * stats.t.sf(np.abs(r) * np.sqrt(df / (1 - r * r)), df)
    q = stats.false_discovery_control(p, axis=None).reshape(p.shape)
    hits = hits if name else np.nonzero((p < 0.05) & (np.abs(r) >= 0.5))
    found |= {name + "r": r[hits], name + "p": p[hits], name + "q": q[hits]}
pd.DataFrame(dict(feature=hits[0], gene=hits[1], **found)).to_parquet(sys.argv[2])
"""


def reactome():
    return data_folder() / "gene-sets" / "reactome.gmt"


def simulated_cohort(patients, features, genes):
    """A twentieth of each block follows one factor. There are 30 hospitals, and Reactome's genes."""
    path = CACHE / f"hospitals-{patients}-{features}-{genes}.h5"
    if not path.exists():
        random = np.random.default_rng(0)
        factor = random.normal(size=(patients, 1))

        def block(names):
            values = random.normal(size=(patients, len(names)))
            values[:, ::20] += factor * random.normal(size=len(names[::20]))
            return Block(values, names)

        image = block([f"C{i:02}_freq" if i <= 70 else f"F{i}" for i in range(1, features + 1)])
        symbols = sorted(
            {gene for line in reactome().read_text().splitlines() for gene in line.split("\t")[2:]}
        )
        expression = block([*symbols, *(f"G{i}" for i in range(genes))][:genes])
        clinical = {"grade": random.choice(["G1", "G2", "G3"], patients).tolist()}
        clinical["mutated"] = (factor[:, 0] + 2 * random.normal(size=patients) > 1).astype(str).tolist()
        header = CohortHeader(tool="benchmark", tool_version="0")
        ids = sorted(f"TCGA-{i % 30:02}-{i:04}" for i in range(patients))
        write_cohort(path, Cohort(header, ids, image, None, expression, clinical))
    return path


def ours(size, *options, threads=1, most_mb=30):
    out = CACHE / "association-out"
    arguments = simulated_cohort(*size), "-o", out, *options, "--threads", threads, "--quiet"
    cost = measure("assoc-stats", *arguments, repeats=1)
    what = "{:,} patients, {:,} x {:,}".format(*size) + ", Reactome" * bool(options)
    show_cost(f"assoc-stats, {what}, {threads} thread(s)", cost)
    show_figure(
        "  files written, MB", sum(path.stat().st_size for path in out.iterdir()) / 1e6, at_most=most_mb
    )
    return cost


def against_peer(size):
    cost = ours(size)
    peer = measure(sys.executable, "-c", PEER, simulated_cohort(*size), CACHE / "peer.parquet", repeats=1)
    show_cost("numpy and scipy, the two screens alone", peer)
    show_figure("  times faster", peer.wall_s / cost.wall_s, at_least=2)
    show_figure("  times less memory", peer.peak_mb / cost.peak_mb)


def with_reactome():
    cost = ours((1000, 1200, 20_000), "--gene-sets", reactome(), threads=2, most_mb=60)
    show_figure("  seconds, with all other tests", cost.wall_s, at_most=10)


def main():
    ours((65, 420, 50))
    for size in [(358, 420, 20_000), (358, 1200, 25_000)]:
        against_peer(size)
    with_reactome()
    one, two = (ours((3580, 1200, 25_000), threads=threads) for threads in (1, 2))
    show_figure("  two threads against one", one.wall_s / two.wall_s)


if __name__ == "__main__":
    main()
