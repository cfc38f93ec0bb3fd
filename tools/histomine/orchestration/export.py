"""A study as one AnnData file, for scanpy."""

import io
from pathlib import Path

import anndata
import h5py
import numpy as np
import pandas as pd

from histomine.results import Results, open_results
from histomine.shared.command.provenance import provenance
from histomine.shared.phrases import counted, listing
from histomine.shared.tables.cells import kept_apart
from histomine_schemas.atomic import write_bytes
from histomine_schemas.header import HEADER_KEY, Header
from histomine_schemas.identity import identify


def _observations(sets: dict[str, Results]) -> pd.DataFrame:
    tables = [each.patients() for each in sets.values()]
    obs = pd.concat([table.dropna(axis=1, how="all") for table in tables])
    obs = obs.reindex(columns=list(dict.fromkeys(name for table in tables for name in table)))
    if len(sets) > 1:
        obs = obs.rename(columns={"set": "clinical_set"})
        obs["set"] = np.repeat(list(sets), list(map(len, tables)))
    for name in obs.select_dtypes(object):  # the two sets had different levels
        obs[name] = obs[name].map(str, na_action="ignore").astype("category")
    # Each column becomes an HDF5 dataset of its name.
    return obs.set_axis(
        kept_apart([name.replace("/", "_").strip(".") or "_" for name in obs.columns.astype(str)]), axis=1
    )


def to_anndata(sets: dict[str, Results]) -> anndata.AnnData:
    """The first set names the features. One that a later set lacks is NaN there."""
    first = next(iter(sets.values()))
    header = first.cohort.header
    features = pd.concat(
        [each.features().reindex(columns=first.cohort.image.names) for each in sets.values()]
    )
    study = anndata.AnnData(features.to_numpy(), _observations(sets), first.feature_info())
    if first.cohort.expression:
        genes = first.cohort.expression.names
        study.obsm["expression"] = np.vstack(
            [each.expression().reindex(columns=genes) for each in sets.values()]
        )
        study.uns["genes"] = np.array(genes, object)
    units = [header.time_unit, *(each.time_unit for each in header.further_endpoints)]
    study.uns["endpoints"] = np.array(first.cohort.endpoints, object)
    study.uns["time_units"] = np.array([unit or "" for unit in units[: len(first.cohort.endpoints)]], object)
    return study


def export_study(results: Path, output: Path) -> str:
    """Write the file, and return the line that tells the user what it holds."""
    sets = {"discovery": open_results(results)}
    if validation := sets["discovery"].validation():
        sets["validation"] = validation
    study, image = to_anndata(sets), io.BytesIO()
    cohorts = (identify(each.root / "cohort.h5") for each in sets.values())
    with h5py.File(image, "w") as file:
        anndata.io.write_elem(file, "/", study)
        file.attrs[HEADER_KEY] = Header(
            kind="study", **provenance("histomine", {}, cohorts)
        ).model_dump_json()
    write_bytes(output, image.getbuffer())
    line = f"Wrote {output}: {counted(study.n_obs, 'patient')}, {counted(study.n_vars, 'image feature')}, "
    line += f"{counted(study.obs.shape[1], 'column')} in obs."
    if stale := [name for each in sets.values() for name in each.stale()]:
        line += f" Left out, as made from another cohort: {listing(stale, 3)}."
    return line
