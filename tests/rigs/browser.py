"""Real Chromium, through Playwright."""

import contextlib
import shutil

from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=30_000)


def chromium():
    return shutil.which("chromium") or shutil.which("chromium-browser")


@contextlib.contextmanager
def browsing():
    """Its pages share the lists `errors`, of the console, and `requests`."""
    with sync_playwright() as playwright:
        flags = ["--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        context = playwright.chromium.launch(executable_path=chromium(), args=flags).new_context()
        context.errors, context.requests = [], []
        context.on("console", lambda said: said.type in ("error", "warning") and context.errors.append(said.text))
        context.on("weberror", lambda error: context.errors.append(str(error.error)))
        context.on("request", lambda request: context.requests.append(request.url))
        yield context
