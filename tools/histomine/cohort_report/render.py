"""Blocks to HTML, and to the files that stand for them."""

import re
import zlib
from base64 import b64encode
from collections.abc import Iterable

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape
from markupsafe import Markup, escape

from histomine.cohort_report import tables, wording
from histomine.cohort_report.blocks import Block, Chart, Plate, Table, Text
from histomine.cohort_report.larger import data_url
from histomine.shared import phrases


def _unbroken(text: str) -> Markup:
    """Keep "p = 0.01" on one line."""
    return Markup(
        re.sub(r"\b\w (=|&lt;|≥) -?[\d.]+", r'<span class="unbroken">\g<0></span>', str(escape(text)))
    )


def _plate_svg(plate: Plate, sources: Iterable[str]) -> bytes:
    return TEMPLATES.get_template("plate.svg").render(plate=plate, sources=list(sources)).encode()


def _methods_text(block: Text) -> bytes:
    return "\n".join([block.text, "", *block.items, ""]).encode()


def files_of(blocks: Iterable[Block]) -> dict[str, bytes]:
    files = {}
    for block in blocks:
        match block:
            case Chart():
                files[f"{block.name}.svg"] = block.svg
            case Plate():
                files[f"{block.name}.svg"] = _plate_svg(
                    block, (data_url(each.jpeg) for each in block.pictures)
                )
            case Table():
                files[f"{block.name}.csv"] = tables.to_csv(block)
            case Text(style="paste"):
                files["methods.txt"] = _methods_text(block)
    return files


def _packed(block: Plate | Table | Text, files: dict[str, bytes]) -> str:
    """The block's file, for a page that was sent alone. A plate takes its pictures from the page."""
    match block:
        case Plate():
            content = _plate_svg(block, (f"picture:{place}" for place in range(len(block.pictures))))
        case Table() if block.rows > block.page_rows:
            content = tables.to_csv(block, block.page_rows)
        case Table():
            content = files[f"{block.name}.csv"]
        case Text():
            content = _methods_text(block)
    return b64encode(zlib.compress(content, 3)).decode()


TEMPLATES = Environment(
    loader=PackageLoader("histomine.cohort_report"),
    autoescape=select_autoescape(("html", "svg")),
    undefined=StrictUndefined,
    finalize=lambda value: wording.printable(value) if type(value) is str else value,
)
TEMPLATES.filters |= {
    "count_of": phrases.counted,
    "data_url": data_url,
    "packed": _packed,
    "to_page": tables.to_page,
    "unbroken": _unbroken,
    "kind": lambda block: type(block).__name__,
}
TEMPLATES.globals["csv_rows"] = tables.CSV_ROWS
TEMPLATES.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
