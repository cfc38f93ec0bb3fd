"""A methods paragraph for this run, its references, and every parameter."""

import json
from collections import defaultdict
from collections.abc import Sequence

from histomine import __version__
from histomine.cohort_report.blocks import Section, Table, Text
from histomine.cohort_report.results import Results

_REMARK = (
    "McShane LM, Altman DG, Sauerbrei W, et al. Reporting recommendations for tumor marker "
    "prognostic studies (REMARK). J Natl Cancer Inst 2005;97:1180."
)
_MOST_VALUES = 6
_YOURS_TO_ADD = (
    "The patients' source, eligibility and treatment (items 2 and 3).",
    "Specimens, staining, scanner and the expression assay (items 4 and 5).",
    "The study's design, dates and the definition of the endpoint (items 6 and 7).",
    "The variables that were considered, and the reason for the sample size (items 8 and 9).",
)

Methods = Sequence[tuple[str, tuple[str, ...]]]
Settings = dict[tuple[str, str], dict[str, None]]


def _settings(results: Results) -> Settings:
    """The distinct values of each tool's version and parameters."""
    settings: Settings = defaultdict(dict)
    for header in results.sources.headers:
        for name, value in {"version": header.tool_version, **header.parameters}.items():
            settings[header.tool, name][
                value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            ] = None
    for branch in results.branches:
        recipe = branch.codebook.header.recipe
        for name, value in recipe.settings.items():
            settings[f"{recipe.method} descriptors", name][json.dumps(value)] = None
    settings["cohort-report", "version"][__version__] = None
    return settings


def _text(paragraphs: Sequence[Methods]) -> Text:
    """No sentence is given twice."""
    cited, said, texts = list[str](), set[str](), []
    for methods in paragraphs:
        sentences = []
        for sentence, works in methods:
            if sentence not in said:
                said.add(sentence)
                cited += [work for work in works if work not in cited]
                marks = "".join(f"[{cited.index(work) + 1}]" for work in works)
                sentences.append(f"{sentence.removesuffix('.')} {marks}." if works else sentence)
        texts.append(" ".join(sentences))
    references = [f"[{place}] {work}" for place, work in enumerate(cited, 1)]
    return Text("\n\n".join(filter(None, texts)), items=references, style="paste")


def methods_section(results: Results, described: Sequence[Section]) -> Section:
    section, settings = Section("methods", "Methods"), _settings(results)
    versions = sorted(
        {version for (_, name), values in settings.items() if name == "version" for version in values}
    )
    section.describe(f"Data were analysed with histomine (version {' and '.join(versions)}).")
    if any(finding.significant is not None for each in described for finding in each.findings):
        section.describe("Significance was judged at p < 0.05 for single tests and q < 0.05 for screens.")
    if has_outcome := bool(results.cohort and results.cohort.outcome):
        section.describe("This description follows REMARK.", _REMARK)
    paragraphs = [*(each.methods for each in described), section.methods]
    if results.cohort and (choices := results.cohort.header.choices):
        paragraphs.append([(f"The tables were prepared as follows. {' '.join(choices)}", ())])
    columns = {
        "tool": [tool for tool, _ in settings],
        "parameter": [name for _, name in settings],
        "value": [
            " or ".join(values) if len(values) <= _MOST_VALUES else "differs by slide"
            for values in settings.values()
        ],
    }
    section.add(
        _text(paragraphs),
        Text(heading="What REMARK also asks, and only you know", items=_YOURS_TO_ADD)
        if has_outcome
        else None,
        Table("parameters", "Every parameter of this run", "", columns, folded=True),
    )
    return section
