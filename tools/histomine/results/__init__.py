"""A results folder as pandas tables. See docs/python.md."""

from histomine.results.folder import Results, open_results
from histomine_schemas.errors import InputError

__all__ = ["InputError", "Results", "open_results"]
