include { image } from '../../functions/images'

// It has no stub: a stub run follows the real plan.
process PLAN {
    container { image('histomine') }
    // It takes seconds, and the tools on the PATH may have changed since the last run.
    cache false

    input:
    tuple val(study), path(request, stageAs: 'request.json'), path(files, stageAs: 'staged/file?', arity: '0..*')

    output:
    tuple val(study), path('answer.json')

    script:
    """
    histomine workflow plan request.json --threads ${task.cpus} -o answer.json
    """
}
