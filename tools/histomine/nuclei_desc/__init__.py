"""nuclei-desc: CellProfiler-style features of a slide's nuclei, cells and cytoplasm."""

from histomine.shared.command.compiled import use_cache

use_cache()
