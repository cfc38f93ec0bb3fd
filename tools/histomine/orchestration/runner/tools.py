"""The runner's one way to a tool: its command line."""

from importlib import import_module

from cyclopts import App


def tool_app(tool: str) -> App:
    app: App = import_module(f"histomine.{tool.replace('-', '_')}.cli").app
    return app
