"""Run the workflow, and read what it did from its trace."""

import csv
import os
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]
PLATFORM = ROOT / "tests" / "workflow" / "platform"
REGISTRY = "localhost/histomine-test"
SIFS = ROOT / ".tools" / "sif"

# Engines newer than these pass every parameter as text, which the strict runs imitate.
STRICT = {"NXF_VER": "25.04.4", "NXF_SYNTAX_PARSER": "v2", "NXF_DISABLE_PARAMS_TYPE_DETECTION": "true"}
OLD = {"NXF_VER": "24.10.0"}

TOOLS = str(Path(sys.executable).parent)
NO_TOOLS = f"/usr/sbin:/usr/bin:/sbin:/bin:{ROOT}/.tools/apptainer/bin"

_CONFIG = f"""
includeConfig '{ROOT}/nextflow/nextflow.config'
trace {{
    enabled = true
    overwrite = true
    raw = true
    file = 'trace.tsv'
    fields = 'process,tag,status,exit,attempt,container,native_id,workdir,realtime,peak_rss'
}}
executor.pollInterval = '200ms'
executor.queueStatInterval = '5s'
apptainer.runOptions = '--no-privs'
"""


@dataclass(frozen=True)
class Run:
    status: int
    output: str
    tasks: list[dict[str, str]]
    results: Path

    def executed(self):
        """How many tasks of each process really ran."""
        return Counter(task["process"] for task in self.tasks if task["status"] != "CACHED")

    def of(self, process):
        return [task for task in self.tasks if task["process"] == process]


def nextflow(folder, *arguments, engine, path=NO_TOOLS, slurm=False):
    """The engine's own command line, launched in `folder`."""
    environment = {"PATH": path, "LC_ALL": "C.UTF-8", "NXF_ANSI_LOG": "false", **engine}
    environment |= {
        name: value
        for name, value in os.environ.items()
        if name.startswith(("HOME", "OPENBLAS_", "HF_", "SSL_"))
    }
    environment["CONTAINERS_CONF"] = str(PLATFORM / "containers.conf")
    command = [*([PLATFORM / "with-slurm"] if slurm else []), PLATFORM / "nextflow", *map(str, arguments)]
    return subprocess.run(
        command, cwd=folder, env=environment, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )


def run_workflow(folder, *arguments, fails=False, path=f"{TOOLS}:{NO_TOOLS}", **how):
    folder.mkdir(exist_ok=True)
    (folder / "test.config").write_text(_CONFIG)
    trace = folder / "trace.tsv"
    trace.unlink(missing_ok=True)
    launch = ["-C", "test.config", "run", ROOT / "nextflow" / "main.nf"]
    done = nextflow(folder, *launch, *arguments, path=path, **how)
    assert bool(done.returncode) == fails, done.stdout
    rows = csv.DictReader(trace.read_text().splitlines(), delimiter="\t") if trace.exists() else []
    tasks = [row | {"process": row["process"].rpartition(":")[2]} for row in rows]
    return Run(done.returncode, done.stdout, tasks, folder / "results")
