"""The workflow's generated files: `python -m histomine.orchestration.workflow.modules nextflow`."""

import sys
from pathlib import Path

from histomine.orchestration.folder.record import RECORDS
from histomine.orchestration.planning.graph import stages, tool_app, upstream
from histomine.orchestration.planning.options import HINTS, names_files
from histomine.shared.command.stage import Stage

_NOTICE = "// Made by `make workflow` from the tools' stage.py files."
_PROCESS = """\
{notice}
// {example}
// `jobs` lists the command lines; docs/clusters.md shows how to write one for another pipeline.

include {{ image }} from '../../functions/images'

process {name} {{
    tag "${{task_name}}"
{labels}    container {{ image('{tool}') }}

    input:
    tuple val(task_name), \
path(jobs, stageAs: 'jobs.json'), \
path(earlier, stageAs: 'earlier/results?', arity: '0..*'), \
path(files, stageAs: 'staged/file?', arity: '0..*')

    output:
    tuple val(task_name), path('results')

    script:
    \"""
{cache}    histomine workflow perform jobs.json --threads ${{task.cpus}} -o results
    \"""

    stub:
    \"""
    mkdir results
    \"""
}}
"""
_CACHE_WITHOUT_HOME = '    [ -w "\\${HF_HOME:-\\${HOME:-}}" ] || export HF_HOME="\\$PWD/downloads"\n'
_GRAPH = """\
{notice}

{includes}
include {{ ready }} from '../../functions/tasks'

// Each task starts when those that it reads from have finished.
workflow TOOLS {{
    take:
    plans

    main:
{calls}

    done = {everything}

    emit:
    done
}}
"""
_NAMES = """\
{notice}

// The options that name files, which the engine must stage.
def fileOptions() {{
    {options}
}}

// The files that say what earlier runs wrote in a results folder.
def recordNames() {{
    {records}
}}
"""


def _process(stage: Stage) -> str:
    return stage.name.upper().replace("-", "_")


def _path(stage: Stage) -> str:
    return f"modules/local/{_process(stage).lower()}"


def _outputs(of: list[Stage]) -> str:
    first, *others = [f"{_process(stage)}.out" for stage in of] or ["channel.empty()"]
    return f"{first}.mix({', '.join(others)})" if others else first


def _module(stage: Stage) -> str:
    labels = ["whole_cohort"] * (stage.scope != "slide") + ["needs_network"] * stage.needs_network
    return _PROCESS.format(
        notice=_NOTICE,
        example=tool_app(stage.tool).help_epilogue,
        name=_process(stage),
        tool=stage.tool,
        cache=_CACHE_WITHOUT_HOME * stage.needs_network,
        labels="".join(f"    label '{label}'\n" for label in labels),
    )


def generated_files() -> dict[str, str]:
    ordered = list(stages().values())
    graph = _GRAPH.format(
        notice=_NOTICE,
        includes="\n".join(f"include {{ {_process(each)} }} from '../../{_path(each)}'" for each in ordered),
        calls="\n".join(
            f"    {_process(each)}(ready(plans, '{each.name}', {_outputs(upstream(each))}))"
            for each in ordered
        ),
        everything=_outputs(ordered),
    )
    options = [name for name, hint in HINTS.items() if names_files(hint)]
    return {
        "subworkflows/local/tools.nf": graph,
        "functions/names.nf": _NAMES.format(notice=_NOTICE, options=options, records=list(RECORDS)),
        **{f"{_path(stage)}.nf": _module(stage) for stage in ordered},
    }


if __name__ == "__main__":
    for name, text in generated_files().items():
        Path(sys.argv[1], name).write_text(text, encoding="utf-8")
