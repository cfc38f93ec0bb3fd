"""The manual's study, on the files that it downloads."""

import re
import shlex
import shutil

import pytest

from histomine.results import open_results
from tests.conftest import ROOT


def test_the_commands_give_the_figures_on_the_page(cli, data, tmp_path, monkeypatch):
    page = (ROOT / "docs/worked-study.md").read_text(encoding="utf-8")
    shutil.copyfile(data / "cohorts/luad/interpretable_features.csv", tmp_path / "luad.hifs.csv")
    shutil.copyfile(data / "tables/TCGA-CDR-SupplementalTableS1.xlsx", tmp_path / "TCGA-CDR.xlsx")
    monkeypatch.chdir(tmp_path)
    run, export = map(shlex.split, re.findall(r"^histomine .*", page.replace("\\\n", ""), re.MULTILINE))
    run.remove("PFI")  # the table is of the first endpoint
    said = cli(*run, "--permutations", 19, "--threads", 1).stderr
    assert re.search(r"437 patients, 154 events, 607 image features", said)
    assert "437 patients" in cli(*export).stderr
    stated = re.findall(r"\| (0\.\d\d) \| (0\.\d\d) to (0\.\d\d) \|", page)
    for model, figures in zip(open_results("luad").summary("survival")["models"], stated, strict=True):
        found = [model[name] for name in ("c_index", "c_index_low", "c_index_high")]
        assert found == pytest.approx(list(map(float, figures)), abs=0.015)
