include { image } from '../../functions/task'

// The simulated study of the test profile.
process SIMULATE {
    container { image('histomine') }

    input:
    val patients

    output:
    path 'study'

    script:
    """
    PATH=\$(dirname "\$(realpath "\$(command -v histomine)")"):\$PATH
    python3 -c 'import pathlib, histomine.orchestration.demo.cohort as demo; demo.write_study(pathlib.Path("study"), ${patients}, 0)'
    """
}
