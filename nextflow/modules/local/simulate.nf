include { image } from '../../functions/images'

// The simulated study of the test profile.
process SIMULATE {
    container { image('histomine') }

    input:
    val patients

    output:
    path 'study'

    script:
    """
    histomine workflow simulate ${patients} --threads ${task.cpus} -o study
    """
}
