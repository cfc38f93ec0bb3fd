"""Small studies, written as text and read through `join_study`."""

from histomine.shared.tables.account import Account
from histomine.shared.tables.options import TableOptions
from histomine.shared.tables.study import join_study

PATIENTS = ["A", "B", "C", "D"]


def save(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def join(folder, *, clinical=None, expression=None, patients=PATIENTS, **options):
    """Return the study and its account. A table is a path, or the content of a file."""
    clinical, expression = (
        save(folder / name, given) if isinstance(given, str | bytes) else given
        for name, given in (("clinical.csv", clinical), ("expression.csv", expression))
    )
    account = Account()
    return join_study(patients, {}, clinical, expression, TableOptions(**options), account), account


def left_out(account, reason):
    """The ids excluded for a reason that contains these words, in a account or a cohort header."""
    return [name for exclusion in account.exclusions if reason in exclusion.reason for name in exclusion.ids]


def table(**columns):
    """CSV text for patients A, B, C... Each column is given as its cells, separated by `|`."""
    cells = [column.split("|") for column in columns.values()]
    rows = [["patient_id", *columns], *zip("ABCDEFGH", *cells, strict=False)]
    return "".join(",".join(f'"{cell}"' if "," in cell else cell for cell in row) + "\n" for row in rows)
