"""The options of `histomine run` and of the workflow, gathered from the stages and the tools' own parsers."""

from collections.abc import Callable, Iterator
from dataclasses import make_dataclass
from pathlib import Path
from typing import Annotated, Any, get_args, get_origin

from cyclopts import Group, Parameter

from histomine.orchestration.planning.graph import stages, tool_app
from histomine.shared.command.stage import Option, Stage

_SLIDES = Option("slides", Path, "A slide sheet, or a folder of slides.")
_FILES = Group("Inputs", sort_key=0)
_ARGS = Group("Any other option of a tool, as one quoted string", sort_key=len(stages()) + 1)


def spelled(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def args_option(stage: Stage) -> str:
    return f"{stage.name.replace('-', '_')}_args"


def names_files(hint: Any) -> bool:
    return hint is Path or any(map(names_files, get_args(hint)))


def _if_given(validators: Any) -> Callable[[Any, Any], object]:
    return lambda kind, value: value is None or [validator(kind, value) for validator in validators]


def _offered(stage: Stage) -> Iterator[tuple[str, Any, Parameter]]:
    for option in stage.options:
        yield option.name, option.hint, Parameter(help=option.help)
    if not stage.passes:
        return
    app = tool_app(stage.tool)
    app = app[stage.command[0]] if stage.command else app
    arguments = {
        each.field_info.name: each for each in app.assemble_argument_collection(parse_docstring=True)
    }
    for name in stage.passes:
        field, own = arguments[name].field_info, arguments[name].parameter
        default = "" if field.default in (None, False, (), field.empty) else f" Default: {field.default}."
        yield (
            name,
            field.annotation,
            Parameter(help=f"{own.help}{default}", validator=_if_given(own.validator)),
        )


def _optional(hint: Any, *parameters: Parameter) -> Any:
    bare, *own = get_args(hint) if get_origin(hint) is Annotated else (hint,)
    return Annotated[bare | None, *own, *parameters]


def _hints() -> dict[str, Any]:
    """Where several tools take an option, the first describes it."""
    hints = {_SLIDES.name: _optional(_SLIDES.hint, Parameter(help=_SLIDES.help, group=_FILES))}
    for place, stage in enumerate(stages().values(), 1):
        group = Group(stage.name, sort_key=place)
        for name, hint, parameter in _offered(stage):
            names = [f"-{name}"] * (len(name) == 1) + [spelled(name)]
            shown = Parameter(name=names, group=_FILES if names_files(hint) else group, show_default=False)
            hints.setdefault(name, _optional(hint, parameter, shown))
        if stage.takes_args:
            flags = Parameter(allow_leading_hyphen=True, show_default=False, group=_ARGS)
            hints[args_option(stage)] = _optional(str, flags)
    return hints


HINTS = _hints()
_DOC = "An option that was not given is None, and the tool's own default applies."
_FIELDS = [(name, hint, None) for name, hint in HINTS.items()]
Study: Any = make_dataclass(
    "Study", _FIELDS, frozen=True, namespace={"__module__": __name__, "__doc__": _DOC}
)
Parameter(name="*")(Study)
NOTHING_GIVEN = Study()


def given_options(study: Study) -> dict[str, Any]:
    return {name: value for name, value in vars(study).items() if value is not None and value != ()}
