import os
import subprocess
import sys

import pytest

from histomine.nuclei_desc.warm_up import warm_up
from tests.nuclei_desc.drawing import describe, draw, lattice, save

# With an argument, nothing can be written, as in a read-only container or installation.
PROGRAM = """
import sys, tempfile
from histomine.shared.command.compiled import compiling, kernel
if sys.argv[1:]:
    def refuse(*_, **__):
        raise OSError(30, "Read-only file system")
    tempfile.TemporaryFile = refuse

@kernel
def double(x):
    return 2 * x

with compiling("a test"):
    assert double(2) == 4
"""
IN_AN_IMAGE = {"NUMBA_CACHE_LOCATOR_CLASSES": "histomine.shared.command.compiled.ReadOnlyLocator"}


@pytest.fixture
def said(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)

    def run(*arguments, **variables):
        command = [sys.executable, tmp_path / "program.py", *arguments]
        environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path), "NUMBA_CACHE_DIR": ""} | variables
        return subprocess.run(command, env=environment, capture_output=True, text=True).stderr

    return run


def test_a_read_only_image_uses_the_code_compiled_at_its_build(said):
    assert said(**IN_AN_IMAGE).count("Compiling a test") == 1
    assert said("read-only", **IN_AN_IMAGE) == ""


def test_with_nowhere_to_keep_code_the_remedy_is_named(said):
    assert "NUMBA_CACHE_DIR" in said("read-only").splitlines()[-1]


def test_importing_the_tools_leaves_numba_as_it_was():
    script = "import os, histomine.nuclei_desc.warm_up, histomine.cond_test.warm_up; print(*os.environ)"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert {name for name in done.stdout.split() if name.startswith("NUMBA")} <= set(os.environ)


def test_nothing_is_left_to_compile_after_the_warm_up(tmp_path):
    from numba.core import event

    warm_up()
    image = save(tmp_path / "tile.png", draw(300, 70, lattice(100, 70)))
    with event.install_recorder("numba:compile") as recorder:
        describe(image, "--tile-px", 100, "--radial-bins", 3, "--zernike-degree", 4)
    assert not recorder.buffer
