import shutil

import pytest
from playwright.sync_api import sync_playwright

import distbn

BROWSERS = ("chromium", "chromium-browser", "google-chrome")
OFFLINE_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]


# Module scope: Playwright's event loop must stop before a later test starts Ray's.
@pytest.fixture(scope="module")
def browser():
    executable = next(filter(None, map(shutil.which, BROWSERS)), None)
    if executable is None:
        pytest.skip(f"the report is tested in a browser, and PATH has none of {BROWSERS}")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=OFFLINE_FLAGS)


@pytest.fixture
def open_report(browser):
    """Write and open a run's report. Any other request, error or dialog fails the test."""
    context = browser.new_context(viewport={"width": 1280, "height": 800})
    errors = []

    def open_report(run_directory, **options):
        url = distbn.report(run_directory, **options).resolve().as_uri()
        page = context.new_page()
        page.on("request", lambda request: request.url == url or errors.append(request.url))
        page.on("console", lambda message: errors.append(message.text))
        page.on("pageerror", lambda error: errors.append(error.message))
        page.on("dialog", lambda dialog: (errors.append(dialog.message), dialog.accept()))
        page.goto(url)
        return page

    yield open_report
    context.close()
    assert not errors
