// Made by `make workflow` from the tools' stage.py files.
// Example: codebook-fit slides/*.desc.h5 -o codebook.h5 -k 70
// `jobs` lists the command lines; docs/clusters.md shows how to write one for another pipeline.

include { image } from '../../functions/images'

process CODEBOOK_FIT {
    tag "${task_name}"
    label 'whole_cohort'
    container { image('codebook-fit') }

    input:
    tuple val(task_name), path(jobs, stageAs: 'jobs.json'), path(earlier, stageAs: 'earlier/results?', arity: '0..*'), path(files, stageAs: 'staged/file?', arity: '0..*')

    output:
    tuple val(task_name), path('results')

    script:
    """
    histomine workflow perform jobs.json --threads ${task.cpus} -o results
    """

    stub:
    """
    mkdir results
    """
}
