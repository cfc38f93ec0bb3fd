import html
import re
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from histomine.cohort_report.plots import style
from tests.cohort_report.study import write_results


@pytest.fixture(scope="session")
def results(tmp_path_factory):
    """Every stage, and the report. Not to be changed."""
    return write_results(tmp_path_factory.mktemp("results"))


@pytest.fixture
def part(results, tmp_path):
    """part("cohort.h5", "slides/0[01].*") copies these into a new results folder."""

    def copy(*patterns):
        folder = tmp_path / "part"
        folder.mkdir(exist_ok=True)
        for path in (path for pattern in patterns for path in results.glob(pattern)):
            target = folder / path.relative_to(results)
            target.parent.mkdir(exist_ok=True)
            (shutil.copytree if path.is_dir() else shutil.copy)(path, target)
        return folder

    return copy


@pytest.fixture
def report(cli, monkeypatch):
    """Build a folder's report, and return the words on the page. Charts, which are slow, only on request."""

    def build(folder, *options, charts=False):
        with monkeypatch.context() as patches:
            if not charts:
                patches.setattr(style, "_to_svg", lambda _: b"<svg/>")
            cli("cohort-report", folder, "-o", folder / "report.html", *options)
        page = re.sub(r"(?s)<(script|style).*?</\1>|</?span.*?>", "", (folder / "report.html").read_text())
        return " ".join(html.unescape(re.sub(r"<.*?>", " ", page)).split())

    return build


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="session")
def alone(results, tmp_path_factory):
    """The page, sent without its folder."""
    return Path(shutil.copy(results / "report.html", tmp_path_factory.mktemp("alone")))


@pytest.fixture(scope="module")
def tab(browser):
    page = browser.new_page(viewport={"width": 1280, "height": 800})
    page.set_default_timeout(60_000)
    yield page
    page.context.close()


@pytest.fixture
def page(tab, alone):
    """Freshly opened. It may raise no error and no dialog, and ask for nothing but its own folder's files."""
    trouble = []
    listeners = {
        "pageerror": lambda error: trouble.append(error),
        "dialog": lambda dialog: trouble.append(dialog),
        "request": lambda request: (
            request.url.startswith(("data:", "file:", "blob:")) or trouble.append(request)
        ),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)
    tab.set_viewport_size({"width": 1280, "height": 800})
    tab.goto(alone.as_uri())
    yield tab
    tab.evaluate("localStorage.clear()")
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert not trouble
