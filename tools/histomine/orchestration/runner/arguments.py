"""Which tools a study needs, and the flags that each gets."""

import shlex
from dataclasses import asdict

from histomine.orchestration.runner.options import Study
from histomine.orchestration.runner.tools import tool_app
from histomine.shared.command.app import parse
from histomine_schemas.errors import UsageError

_OPTIONS_BY_TOOL = {
    "wsi-prep": ["stain_vectors"],
    "gabor-desc": [],
    "codebook-fit": ["k", "k_range", "seed", "skip_damaged"],
    "codebook-recode": [],
    "nuclei-desc": ["stain_vectors", "tiles", "seed"],
    "cohort-build": [],
    "assoc-stats": ["signature_column", "groups", "seed"],
    "survival-model": [
        *("signature_column", "covariates", "strata", "site", "batch"),
        *("horizon_years", "permutations", "seed"),
    ],
    "cond-test": ["method", "covariates"],
    "cohort-report": [],
}
# What a tool's parser demands besides the flags under check.
_PLACEHOLDERS = {
    "codebook-recode": ["input", "--codebook", "codebook"],
    "cohort-build": ["--features", "input", "--clinical", "clinical"],
    "survival-model": ["fit", "input"],
    "cond-test": ["input", "--test", "genes"],
}


def flag(name: str, value: object) -> list[str]:
    """Text is joined to its flag by `=`, so that a leading dash stays text."""
    spelled = "-k" if name == "k" else f"--{name.replace('_', '-')}"
    if value is None or value is False:
        return []
    if value is True:
        return [spelled]
    if isinstance(value, str):
        return [f"{spelled}={value}"]
    values = list(value) if isinstance(value, tuple | list) else [value]
    if all(isinstance(item, str) for item in values):
        return [f"{spelled}={item}" for item in values]
    return [spelled, *map(str, values)]


def _tools_needed(study: Study, *, has_images: bool) -> list[str]:
    inputs = study.inputs
    from_slides = not inputs.features
    needed = {
        "wsi-prep": from_slides and has_images,
        "gabor-desc": from_slides and has_images,
        "codebook-fit": from_slides and not inputs.codebook,
        "codebook-recode": from_slides,
        "nuclei-desc": from_slides and has_images and not study.images.no_nuclei,
        "cohort-build": inputs.clinical,
        "assoc-stats": inputs.clinical,
        "survival-model": inputs.clinical and not study.tables.no_outcome,
        "cond-test": inputs.clinical and inputs.expression and not study.tables.no_outcome,
        "cohort-report": True,
    }
    return [tool for tool, is_needed in needed.items() if is_needed]


def tool_arguments(study: Study, *, has_images: bool, has_descriptors: bool) -> dict[str, list[str]]:
    """Each tool's own parser checks its flags here, before any work."""
    given = asdict(study.images) | asdict(study.statistics)
    # Nothing has read another program's descriptors before the fit. Recoding then lists a damaged file.
    given["skip_damaged"] = has_descriptors
    arguments = {}
    for tool in _tools_needed(study, has_images=has_images):
        options = {name: given[name] for name in _OPTIONS_BY_TOOL[tool]}
        if tool == "cohort-build":
            defaults = asdict(type(study.tables)())
            options = {name: value for name, value in asdict(study.tables).items() if value != defaults[name]}
        try:
            extra = shlex.split(getattr(study.tool_flags, f"{tool.replace('-', '_')}_args"))
        except ValueError as error:
            raise UsageError(f"--{tool}-args: {error}.") from error
        arguments[tool] = [word for name, value in options.items() for word in flag(name, value)] + extra
        parse(tool_app(tool), [*_PLACEHOLDERS.get(tool, ["input"]), "-o", "output", *arguments[tool]])
    return arguments
