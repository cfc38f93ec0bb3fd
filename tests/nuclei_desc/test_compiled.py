import os
import subprocess
import sys

import pytest

from histomine.nuclei_desc.warm_up import warm_up
from tests.nuclei_desc.drawing import describe, draw, lattice, save

# The installation's folder is moved to the first argument. Any second argument makes every folder read-only.
PROGRAM = """
import os, pathlib, sys
from histomine.shared.command import compiled
compiled._INSTALLED = pathlib.Path(sys.argv[1])
if sys.argv[2:]:
    def refuse(*_, **__):
        raise OSError(30, "Read-only file system")
    os.mkdir = refuse
compiled.use_cache()
import numba

@numba.njit(cache=True)
def double(x):
    return 2 * x

with compiled.compiling("a test"):
    assert double(2) == 4
"""


@pytest.fixture
def start(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)

    def run(*arguments):
        command = [sys.executable, tmp_path / "program.py", tmp_path / "installed", *arguments]
        environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path / "user"), "NUMBA_CACHE_DIR": ""}
        return subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True)

    return run


def said(process):
    _, stderr = process.communicate()
    assert process.returncode == 0, stderr
    return stderr


def test_the_compile_is_paid_once_unless_others_could_have_written_it(start, tmp_path):
    assert "Compiling a test" in "".join(map(said, [start(), start()]))
    assert said(start("read-only")) == ""
    next((tmp_path / "installed").rglob("*.nbc")).chmod(0o666)
    assert str(tmp_path / "user") in said(start())
    assert said(start()) == ""


def test_nothing_is_left_to_compile_after_the_warm_up(tmp_path):
    from numba.core import event

    warm_up()
    image = save(tmp_path / "tile.png", draw(300, 70, lattice(100, 70)))
    with event.install_recorder("numba:compile") as recorder:
        describe(image, "--tile-px", 100, "--radial-bins", 3, "--zernike-degree", 4)
    assert not recorder.buffer
