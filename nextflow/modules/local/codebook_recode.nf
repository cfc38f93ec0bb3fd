// Made by `make workflow` from the tools' stage.py files.
// Example: codebook-recode S.desc.h5 --codebook codebook.h5 -o S.features.parquet --geojson S.geojson
// `jobs` lists the command lines; docs/clusters.md shows how to write one for another pipeline.

include { image } from '../../functions/images'

process CODEBOOK_RECODE {
    tag "${task_name}"
    container { image('codebook-recode') }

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
