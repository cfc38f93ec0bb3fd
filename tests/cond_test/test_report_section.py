import shutil
from dataclasses import replace
from pathlib import Path

from histomine.cohort_report.blocks import Chart, Text
from histomine.cohort_report.results import read_results
from histomine.cohort_report.sections.conditional import sections
from histomine_schemas.cohort import FurtherEndpoint, write_cohort
from tests.cond_test.cohorts import cohort_of, planted

RELEASED = Path(__file__).parents[1] / "contracts" / "released" / "0.1.0" / "conditional.parquet"


def steps_of(section):
    lists = [block.items for block in section.blocks if isinstance(block, Text) and block.items]
    return [[item.split(" at q")[0] for item in items] for items in lists]


def test_each_endpoint_gets_three_steps_and_the_first_a_headline(cli, tmp_path):
    cohort = cohort_of(*planted(genes=5), age=range(200))
    header = cohort.header.model_copy(update={"further_endpoints": [FurtherEndpoint(name="PFS")]})
    write_cohort(tmp_path / "cohort.h5", replace(cohort, header=header, further_outcomes=[cohort.outcome]))
    for folder, options in (("", ["--covariates", "age"]), ("endpoints/PFS", ["--endpoint", "PFS"])):
        output = tmp_path / folder / "conditional" / "genes.parquet"
        cli("cond-test", tmp_path / "cohort.h5", "--test", "genes", *options, "-o", output)
    [section] = sections(read_results(tmp_path))
    assert steps_of(section) == 2 * [
        ["Alone: 2 of 5", "Given the main axes: 1 of 5", "Given everything: 1 of 5"]
    ]
    assert [(finding.claim, finding.headline) for finding in section.findings] == [
        ("1 gene adds to what the slides and age predict.", True),
        ("1 gene adds to what the slides predict of PFS.", False),
    ]
    assert len({block.name for block in section.blocks if isinstance(block, Chart)}) == 2


def test_a_released_file_has_two_steps_and_a_caution(tmp_path):
    (tmp_path / "conditional").mkdir()
    shutil.copy(RELEASED, tmp_path / "conditional")
    [section] = sections(read_results(tmp_path))
    assert list(map(len, steps_of(section))) == [2]
    assert "Run cond-test again" in section.cautions[0]
