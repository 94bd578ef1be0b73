import os
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest
from playwright.sync_api import Browser, BrowserContext, Page, Route, ViewportSize, expect, sync_playwright
from site_under_test import PATIENCE, Site

WINDOWS: dict[str, ViewportSize] = {"desktop": {"width": 1000, "height": 560}, "phone": {"width": 360, "height": 740}}

expect.set_options(timeout=PATIENCE * 1000)


@pytest.fixture(scope="session")
def browser() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=os.environ["TEST_CHROMIUM"], args=["--disable-quic"])


@pytest.fixture
def site(tmp_path: Path) -> Iterator[Site]:
    made = Site(tmp_path)
    yield made
    made.stop()


@pytest.fixture
def visitor(browser: Browser) -> Iterator[Callable[..., Page]]:
    """Gives each person a browser of their own, in which no script may fail and nothing may come from elsewhere."""
    contexts: list[BrowserContext] = []
    faults: list[str] = []

    def foreign(route: Route) -> None:
        faults.append(route.request.url)
        route.abort()

    def new(window: str = "desktop", **options: bool) -> Page:
        contexts.append(browser.new_context(viewport=WINDOWS[window], **options))
        contexts[-1].set_default_timeout(PATIENCE * 1000)
        contexts[-1].route(lambda url: not url.startswith("http://127.0.0.1:"), foreign)
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on("console", lambda line: faults.append(line.text) if "Content Security" in line.text else None)
        return page

    yield new
    for context in contexts:
        context.close()
    assert [fault for fault in faults if "pico" not in fault] == []  # the identity provider's own style sheet


@pytest.fixture(params=list(WINDOWS))
def page(request: pytest.FixtureRequest, visitor: Callable[..., Page]) -> Page:
    return visitor(request.param)
