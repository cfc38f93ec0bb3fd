"""Time whole processes, and print ratios taken within one run."""

import atexit
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parent.parent
CACHE = ROOT / ".cache" / "bench"
RSCRIPT = ROOT / ".tools" / "r" / "bin" / "Rscript"
ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"], "1"
)
_lost = []


@dataclass(frozen=True)
class Cost:
    wall_s: float
    cpu_s: float
    peak_mb: float
    stdout: str


def data_folder():
    folder = os.environ.get("HISTOMINE_TEST_DATA")
    if not folder:
        sys.exit("Set HISTOMINE_TEST_DATA to the folder of real test data.")
    return Path(folder).resolve()


def _run_once(command, environment):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    with tempfile.NamedTemporaryFile("r") as usage:
        # GNU time, because a child forked from here would count this process's memory as its own.
        timed = ["/usr/bin/time", "-f", "%U %S %M", "-o", usage.name, *map(str, command)]
        start = time.perf_counter()
        done = subprocess.run(
            timed,
            env=os.environ | {"PATH": path} | environment,
            stdout=subprocess.PIPE,
            text=True,
            check=True,
        )
        wall_s = time.perf_counter() - start
        user_s, system_s, peak_kb = map(float, usage.read().split())
    return Cost(wall_s, user_s + system_s, peak_kb / 1024, done.stdout)


def measure(*command, repeats=3, environment=ONE_THREAD):
    """The fastest of a few runs."""
    return min((_run_once(command, environment) for _ in range(repeats)), key=lambda cost: cost.wall_s)


def show_cost(label, cost):
    print(f"{label:<68} {cost.wall_s:8.2f} s wall {cost.cpu_s:8.2f} s CPU {cost.peak_mb:6.0f} MB", flush=True)


def show_figure(label, value, *, at_least=None, at_most=None, aim=False):
    """Print a ratio or other figure beside its goal. A missed goal fails the benchmark when it ends.

    An `aim` is a goal that has never been met, and fails nothing.
    """
    goal = ""
    if at_least is not None or at_most is not None:
        is_met = value >= at_least if at_most is None else value <= at_most
        bound = f">= {at_least:g}" if at_most is None else f"<= {at_most:g}"
        goal = f"{'aim' if aim else 'goal'} {bound}: {'met' if is_met else 'MISSED'}"
        if not is_met and not aim:
            _lost.append(label.strip())
    print(f"{label:<68} {value:8.4g}   {goal}", flush=True)


@atexit.register
def _fail_if_a_goal_was_lost():
    if _lost:
        print(f"Goals lost: {'; '.join(_lost)}", file=sys.stderr, flush=True)
        os._exit(1)
