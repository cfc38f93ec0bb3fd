"""nuclei-desc: CellProfiler-style features of a slide's nuclei, cells and cytoplasm."""
