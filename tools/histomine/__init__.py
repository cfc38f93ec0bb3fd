"""Find the tissue patterns in H&E slides that track genes and outcome."""

__version__ = "0.2.0"
