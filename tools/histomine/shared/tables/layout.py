"""Where the table is in a file: its header among titles and comments, and its rows of data."""

from collections import Counter

from histomine.shared.tables.cells import clean, readings, words

TOTALS = r"(?i:(?:grand )?totals?|sum|mean|average|median):?"
_ID_WORDS = {"id", "patient", "sample", "slide", "barcode", "gene", "symbol", "path"}
SAMPLED_COLUMNS = 200


def header_position(rows: list[list[str]]) -> int | None:
    """The first row that names most of the columns in use. Titles and group names fill too few."""
    data = [row for row in rows if not row[0].startswith("#")]
    data = [row for row in data if len(row) - row.count("") > 1] or data
    filled = Counter(at for row in data for at, cell in enumerate(row[:SAMPLED_COLUMNS]) if cell)
    in_use = sorted(at for at, count in filled.items() if 2 * count > len(data))

    def spans(row: list[str]) -> bool:
        # Row names have no name of their own: their header cell is empty or, from R, absent.
        named = [at for at in in_use if row[at]]
        row_names = bool(named) and (named[0] != in_use[0] or named[-1] + 1 == in_use[-1] > 1)
        return len(in_use) - len(named) - row_names <= len(in_use) // 4

    spanning = [at for at, row in enumerate(rows) if spans(row)]
    first = next((at for at in spanning if not rows[at][0].startswith("#")), None)
    if first is not None and spanning.index(first) == 1 and any(map(readings, rows[first])):
        return spanning[0]  # a header that begins with #
    return first


def column_names(header: list[str], below: list[list[str]], rows_are_longer: bool) -> list[str]:
    """R writes no header cell above row names. But ids under `patient_id` are where they belong."""
    names = [clean(name) for name in header]
    if names[0] != "#":
        names[0] = names[0].lstrip("# ")
    if not (rows_are_longer and any(row[len(names)] for row in below)):
        return names
    names_ids = not _ID_WORDS.isdisjoint(words(names[0])[-1:])
    return (
        ["", *names] if not names_ids or all(row[0].isdigit() or row[0] == row[1] for row in below) else names
    )
