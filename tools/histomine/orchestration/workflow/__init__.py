"""The Python side of the Nextflow workflow: the engine looks and moves files, and this code decides."""
