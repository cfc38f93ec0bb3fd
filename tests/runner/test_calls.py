"""A call that is parsed by its shape equals the tool's own parse."""

from pathlib import Path

import pytest

from histomine.orchestration.calls import parse_call
from histomine.orchestration.planning.graph import tool_app
from histomine.shared.command.app import parse

FILES = [Path(f"in/{number} a.h5") for number in range(9)]


@pytest.mark.parametrize(
    ("tool", "words"),
    [
        ("codebook-fit", [*FILES, "-k", "3"]),
        ("codebook-fit", FILES[:2]),
        ("cohort-build", ["--features", *FILES, "--clinical", FILES[0]]),
        ("survival-model", ["apply", *FILES[:2]]),
        *(
            ("codebook-recode", [FILES[0], "--codebook", FILES[1], f"--slide-id={id}"])
            for id in ("-a b", "007")
        ),
    ],
)
def test_stand_ins_change_nothing(tool, words):
    words = [*words, "-o", Path("out")]
    assert parse_call(tool, words) == parse(tool_app(tool), list(map(str, words)))
