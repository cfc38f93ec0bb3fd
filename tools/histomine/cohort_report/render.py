"""Blocks to HTML, and to the files that stand for them."""

import re
from base64 import b64encode
from collections.abc import Iterable

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape
from markupsafe import Markup, escape

from histomine.cohort_report import tables, wording
from histomine.cohort_report.blocks import Block, Chart, Plate, Table, Text
from histomine.shared import phrases


def _data_url(content: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{b64encode(content).decode()}"


def _unbroken(text: str) -> Markup:
    """Keep "p = 0.01" on one line."""
    return Markup(
        re.sub(r"\S+ (=|&lt;|≥) -?[\d.]+", r'<span class="unbroken">\g<0></span>', str(escape(text)))
    )


TEMPLATES = Environment(
    loader=PackageLoader("histomine.cohort_report"),
    autoescape=select_autoescape(("html", "svg")),
    undefined=StrictUndefined,
    finalize=lambda value: wording.printable(value) if type(value) is str else value,
)
TEMPLATES.filters |= {
    "count_of": phrases.counted,
    "data_url": _data_url,
    "to_page": tables.to_page,
    "unbroken": _unbroken,
    "kind": lambda block: type(block).__name__,
}
TEMPLATES.globals["csv_rows"] = tables.CSV_ROWS
TEMPLATES.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}


def files_of(blocks: Iterable[Block]) -> dict[str, bytes]:
    files = {}
    for block in blocks:
        match block:
            case Chart():
                files[f"{block.name}.svg"] = block.svg
            case Plate():
                files[f"{block.name}.svg"] = TEMPLATES.get_template("plate.svg").render(plate=block).encode()
            case Table():
                files[f"{block.name}.csv"] = tables.to_csv(block)
            case Text(style="paste"):
                files["methods.txt"] = "\n".join([block.text, "", *block.items, ""]).encode()
    return files
