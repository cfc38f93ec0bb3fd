"""The `histomine` command: it chains the tools, and does none of their work."""
