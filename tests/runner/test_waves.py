from histomine.orchestration.planning.graph import waves
from histomine_schemas.jobs import File, Job


def job(output, *inputs):
    return Job(output, (*(File("needed", name) for name in inputs), File("output", output)))


def test_a_job_waits_only_for_what_it_reads():
    jobs = [
        job("cohort.h5", "slides/adopted.parquet"),
        job("survival", "cohort.h5"),
        job("applied", "survival/model.json"),
        job("assoc", "cohort.h5"),
    ]
    found = [[each.tool for each in wave] for wave in waves(jobs)]
    assert found == [["cohort.h5"], ["survival", "assoc"], ["applied"]]
