"""The web wiki in headless Chromium. Screenshots go to .cache/screenshots."""

import shutil
from pathlib import Path

import pytest

from lorewell.memory.pages import additions, updates
from support import write

pytestmark = pytest.mark.browser
SCREENSHOTS = Path(__file__).parents[2] / ".cache/screenshots"
QUIET = ("--disable-background-networking", "--disable-component-update", "--disable-sync")
CENTS = """\
Store and add prices as **integer cents**. Totals drifted by a cent once coupons were
applied as floats; see [[coupon-rounding]] and [[Tax tables]].

## How

```python
def total(lines: list[Line]) -> int:
    return sum(line.cents * line.quantity for line in lines if not line.is_gift_with_purchase)
```

| Currency | Unit | Digits |
|---|---|--:|
| EUR | cent | 2 |
| JPY | yen | 0 |

## Still to do

- [x] Convert `orders.total`
- [ ] Convert the [export](https://example.com/export)

> Format for display only at the edge.
"""
RUN = "document.title='ran'"
SCRIPTS = f"""\
---
title: '<img src=x onerror="document.title=1">'
description: </p><script>document.title=1</script>
tags: ['"><script>document.title=1</script>']
'<svg onload="document.title=1">': '[[a"onmouseover="document.title=1]]'
---
trap <script>{RUN}</script> <img src=x onerror="{RUN}"> <iframe srcdoc="<script>{RUN}</script>">

[one](javascript:{RUN}) [two](data:text/html,x) [[javascript:{RUN}|three]] ![four](/web/beacon)

<style>body {{ display: none }}</style> <meta http-equiv="refresh" content="0;url=/web/beacon">
"""


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    names = ("chromium", "chromium-browser", "google-chrome")
    program = next(filter(None, map(shutil.which, names)), None)
    assert program, "Install Chromium, and put it on the PATH."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def pages(memory):
    about = {"type": "decision", "description": "Never store or add prices as floats"}
    about |= {"tags": ["checkout", "money"], "files": ["src/pricing/**"], "pinned": "true"}
    additions.add(memory, "Prices are integer cents", CENTS, fields=about | {"basis": "human"})
    for title, kind, body, project in (
        (
            "Coupon rounding",
            "gotcha",
            "Round once, on the total: [[prices-are-integer-cents]].",
            "",
        ),
        ("Release steps", "procedure", "Tag, wait for CI, then check prices on staging.", ""),
        ("Drafts need a date", "rule", "The feed skips a post that has none.", "blog"),
    ):
        fields = {"type": kind, "description": body.partition(": [[")[0]}
        additions.add(memory, title, body, fields=fields, project=project)
    additions.add(memory, "Prefer small commits", "One change each.", scope="global")
    updates.edit(memory, "projects/shop/_project.md", append="Run `make test` before each commit.")


@pytest.mark.parametrize(
    ("name", "scheme", "width"),
    [("light", "light", 1360), ("dark", "dark", 1360), ("phone", "light", 375)],
)
def test_sign_in_search_and_follow_a_link(browser, served, pages, name, scheme, width):
    with browser.new_context(
        color_scheme=scheme, viewport={"width": width, "height": 860}
    ) as context:
        page, complaints = context.new_page(), []

        def arrive(step, heading):
            page.get_by_role("heading", name=heading, level=1).wait_for()
            page.screenshot(
                path=SCREENSHOTS / f"{name}-{step}.png", caret="initial", full_page=True
            )
            assert page.evaluate("document.documentElement.scrollWidth") <= width

        page.goto(served.url)
        arrive("sign-in", "Sign in")
        page.on("console", lambda message: complaints.append(message.text))
        page.get_by_label("Token").fill(served.token("ann", "read"))
        page.keyboard.press("Enter")
        arrive("home", "What your agents know")
        page.get_by_role("searchbox").fill("prices")
        page.keyboard.press("Enter")
        arrive("search", "Results for")
        page.locator(".rows").get_by_role("link", name="Prices are integer cents").click()
        arrive("page", "Prices are integer cents")
        page.locator(".prose").get_by_role("link", name="coupon-rounding").click()
        arrive("linked", "Coupon rounding")
        assert "Prices are integer cents" in page.locator(".backlinks").inner_text()
        page.locator(".crumbs").get_by_role("link", name="shop").click()
        arrive("folder", "shop")
        assert page.evaluate("document.cookie") == ""
        page.get_by_role("button", name="Sign out").click()
        arrive("signed-out", "Sign in")
        assert complaints == []


@pytest.mark.parametrize("without_policy", [False, True])
def test_a_page_full_of_script_does_nothing(browser, served, wiki, without_policy):
    write(wiki.root, {"global/trap.md": SCRIPTS})
    wiki.refresh()
    with browser.new_context(bypass_csp=without_policy) as context:
        page, requested = context.new_page(), []
        page.goto(f"{served.url}/web/sign-in?code={served.hosted.sign_ins.new_code()}")
        page.on("request", lambda request: requested.append(request.url.rpartition("/")[2]))
        for path in ("", "search?q=trap+%22%3E%3Cscript%3E", "pages/global/trap.md"):
            page.goto(f"{served.url}/web/{path}")
            assert "<img src=x" in page.locator("main").inner_text()
            assert page.locator("script, iframe, style, svg, main img, [onmouseover]").count() == 0
        for link in page.locator(".prose a, aside a").all():
            link.click()
        assert page.title().endswith("Lorewell") and page.url.endswith("trap.md")
        assert not {"x", "beacon"} & set(requested)
