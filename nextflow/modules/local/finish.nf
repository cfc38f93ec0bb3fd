include { image } from '../../functions/images'

process FINISH {
    container { image('histomine') }
    cache false

    input:
    tuple val(folders), path(request, stageAs: 'request.json')

    output:
    tuple val(folders), path('answer.json')

    script:
    """
    histomine workflow finish request.json --threads ${task.cpus} -o answer.json
    """
}
