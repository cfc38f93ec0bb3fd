"""A simulated cohort with known effects."""
