// Made by `make workflow` from the tools' stage.py files.
// Example: neural-desc S.svs --prep S.prep.h5 -o S.desc.h5
// `jobs` lists the command lines; docs/clusters.md shows how to write one for another pipeline.

include { image } from '../../functions/images'

process NEURAL_FETCH {
    tag "${task_name}"
    label 'whole_cohort'
    label 'needs_network'
    container { image('neural-desc') }

    input:
    tuple val(task_name), path(jobs, stageAs: 'jobs.json'), path(earlier, stageAs: 'earlier/results?', arity: '0..*'), path(files, stageAs: 'staged/file?', arity: '0..*')

    output:
    tuple val(task_name), path('results')

    script:
    """
    [ -w "\${HF_HOME:-\${HOME:-}}" ] || export HF_HOME="\$PWD/downloads"
    histomine workflow perform jobs.json --threads ${task.cpus} -o results
    """

    stub:
    """
    mkdir results
    """
}
