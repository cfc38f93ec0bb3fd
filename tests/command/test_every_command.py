"""What all the commands have in common."""

import subprocess
import sys
from importlib.metadata import distribution

import pytest

from histomine import __version__
from histomine.shared.command.app import typed_words

COMMANDS = sorted(entry.name for entry in distribution("histomine").entry_points)
MISSING_INPUT = {
    "codebook-recode": ["absent.h5", "--codebook", "absent.h5"],
    "cohort-build": ["--features", "absent.h5"],
    "cond-test": ["absent.h5", "--test", "genes"],
    "gallery-cut": ["absent.h5", "--map", "absent.h5", "--codebook", "absent.h5"],
    "label-model": ["fit", "absent.h5", "--label", "msi"],
    "histomine": ["run", "--slides", "absent.csv"],
    "survival-model": ["fit", "absent.h5"],
}


@pytest.mark.parametrize("tool", COMMANDS)
def test_help_and_version_go_to_stdout(cli, tool):
    shown = cli(tool, "--help")
    assert f"Example: {tool} " in shown.stdout
    assert not shown.stderr
    assert cli(tool, "--version").stdout.strip() == f"{tool} {__version__}"


@pytest.mark.parametrize("tool", COMMANDS)
@pytest.mark.parametrize("arguments", [[], ["--no-such-option"]])
def test_misuse_is_one_line_on_stderr(cli, tool, arguments):
    shown = cli(tool, *arguments, status=2)
    assert not shown.stdout
    assert len(shown.stderr.splitlines()) == 1


@pytest.mark.parametrize("tool", COMMANDS)
def test_a_missing_input_is_named_and_nothing_is_written(refusal, tool, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "absent" in refusal(
        tool, *MISSING_INPUT.get(tool, ["absent.h5"]), "-o", "out.html", "--threads", 1
    )
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("flags", [["-o", "./in.h5"], ["-o", "out", "--map", "in.h5"]])
def test_an_input_is_never_written_over(cli, flags):
    assert "written over" in cli("codebook-recode", "in.h5", "--codebook", "c.h5", *flags, status=2).stderr


def test_no_command_loads_a_numerical_library_before_its_threads_are_limited():
    modules = ", ".join(entry.module for entry in distribution("histomine").entry_points)
    script = f"import sys, {modules}; print(sorted({{'numpy', 'pydantic'}} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"


def test_wildcards_are_expanded_only_where_no_shell_does_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("b.h5", "a1.h5", "a[1].h5"):
        (tmp_path / name).touch()
    words = ["*.h5", "a[1].h5", "--layers", "blocks.*"]
    assert typed_words(words, "win32") == ["a1.h5", "a[1].h5", "b.h5", *words[1:]]
    assert typed_words(words, "linux") == words
