"""Installed as users do, outside the checkout, histomine takes the real slides to valid features."""

import subprocess
import sys

import pytest

from tests.conftest import ROOT


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stderr


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_a_fresh_installation_runs_the_real_slides(data, tmp_path, source):
    requirement = f"git+file://{ROOT}"
    if source == "wheel":
        run(sys.executable, "-m", "build", "--outdir", tmp_path, ROOT, cwd=tmp_path)
        (requirement,) = tmp_path.glob("*.whl")
    run(sys.executable, "-m", "venv", "venv", cwd=tmp_path)
    run("venv/bin/pip", "install", "--constraint", ROOT / "requirements.lock", requirement, cwd=tmp_path)
    printed = run("venv/bin/histomine", "run", "--slides", data / "slides", "-o", "out", cwd=tmp_path)
    assert "9 of 9 slides have features" in printed
    features = list(tmp_path.glob("out/slides/*.features.parquet"))
    assert run("venv/bin/histomine", "validate", *features, cwd=tmp_path).count("valid slide_features") == 9
    assert (tmp_path / "out/report.html").exists()
