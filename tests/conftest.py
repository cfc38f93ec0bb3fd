import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

import pytest
from hypothesis import settings

from histomine.shared.command import threads
from histomine.shared.command.app import run_app

threads.limit(1)
settings.register_profile("quick", max_examples=40, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")

ROOT = Path(__file__).parent.parent
os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"nothing may skip in CI: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def data():
    """The folder of real slides and tables."""
    folder = os.environ.get("HISTOMINE_TEST_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("HISTOMINE_TEST_DATA does not name the folder of real test data")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def rscript():
    """Run an R script with arguments, and return what it prints."""
    program = shutil.which("Rscript", path=f"{ROOT}/.tools/r/bin{os.pathsep}{os.environ['PATH']}")
    if not program:
        pytest.skip("R is not installed; `make r` installs it")

    def run(script, *arguments):
        done = subprocess.run([program, script, *map(str, arguments)], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@dataclass
class Finished:
    status: int
    stdout: str
    stderr: str


def call(tool, *arguments):
    """Run a command in this process, which spares its start-up, and return the exit status."""
    package = "orchestration" if tool == "histomine" else tool.replace("-", "_")
    return run_app(import_module(f"histomine.{package}.cli").app, [str(argument) for argument in arguments])


@pytest.fixture
def cli(capfd):
    """cli("wsi-prep", slide, "-o", out) runs a command and asserts its exit status, 0 unless given."""

    def run(tool, *arguments, status=0):
        capfd.readouterr()
        finished = Finished(call(tool, *arguments), *capfd.readouterr())
        assert finished.status == status, finished.stderr
        return finished

    return run


@pytest.fixture
def refusal(cli):
    """Run a command that must refuse its input, and return its one line."""

    def run(tool, *arguments):
        (line,) = cli(tool, *arguments, "--quiet", status=65).stderr.splitlines()
        return line

    return run
