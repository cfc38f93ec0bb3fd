"""Code that several tools need. It imports no tool."""
