"""Statistics that several tools need."""
