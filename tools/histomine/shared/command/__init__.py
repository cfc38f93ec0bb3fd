"""What every command shares: parsing, errors, threads, messages and provenance."""
