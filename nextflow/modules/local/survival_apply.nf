// Made by `make workflow` from the tools' stage.py files.
// Example: survival-model fit cohort.h5 -o survival --signature genes.txt --covariates age stage
// `jobs` lists the command lines; docs/clusters.md shows how to write one for another pipeline.

include { image } from '../../functions/images'

process SURVIVAL_APPLY {
    tag "${task_name}"
    label 'whole_cohort'
    container { image('survival-model') }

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
