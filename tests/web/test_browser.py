"""The web wiki in headless Chromium. Screenshots go to .cache/screenshots."""

import shutil
from pathlib import Path

import pytest

from lorewell.memory.pages import additions, removal, updates
from lorewell.memory.search import reader
from support import write
from support.agents import Agent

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
VAULT_PAGE = """\
---
author: "[[Prices are integer cents|Ann]]"
rating: 7
a_header_key_of_forty_five_characters_in_all_: https://example.com/a/very/long/address/to/a/page
---
> [!tip] Pack ==light==
> One bag.[^bag] %%Or two.%%

> [!warning]- Customs
> Declare the tea.

![[map.svg|240]]

![[Prices are integer cents#Still to do]]

- [/] Book a room #travel/japan
- [ ] Press <kbd>Ctrl</kbd> and see [[#^fare]]

The fare is $a_1 + b$. ^fare

[^bag]: Under seven kilos.
"""
RUN = "document.title='ran'"
MAP = f"""<svg xmlns="http://www.w3.org/2000/svg" width="300" height="90" onload="{RUN}">
<script>{RUN}</script><rect width="300" height="90" fill="teal"/></svg>"""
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


@pytest.fixture(
    params=[("light", "light", 1360), ("dark", "dark", 1360), ("phone", "light", 375)],
    ids=lambda look: look[0],
)
def visit(request, browser, served):
    """A browser's page, and a function that awaits a screen, checks its width and saves it."""
    name, scheme, width = request.param
    with browser.new_context(
        color_scheme=scheme, viewport={"width": width, "height": 860}
    ) as context:
        page = context.new_page()

        def arrive(step, heading):
            page.get_by_role("heading", name=heading, level=1).wait_for()
            page.screenshot(
                path=SCREENSHOTS / f"{name}-{step}.png", caret="initial", full_page=True
            )
            assert page.evaluate("document.documentElement.scrollWidth") <= width

        yield page, arrive


def sign_in(page, token):
    page.get_by_label("Token").fill(token)
    page.keyboard.press("Enter")


def follow(page, place, name):
    page.locator(place).get_by_role("link", name=name).first.click()


def test_sign_in_search_and_follow_a_link(visit, served, pages):
    (page, arrive), complaints = visit, []
    page.goto(served.url)
    arrive("sign-in", "Sign in")
    page.on("console", lambda message: complaints.append(message.text))
    sign_in(page, served.token("ann", "read"))
    arrive("home", "What your agents know")
    page.get_by_role("searchbox").fill("prices")
    page.keyboard.press("Enter")
    arrive("search", "Results for")
    follow(page, ".rows", "Prices are integer cents")
    arrive("page", "Prices are integer cents")
    follow(page, ".prose", "coupon-rounding")
    arrive("linked", "Coupon rounding")
    assert "Prices are integer cents" in page.locator(".backlinks").inner_text()
    follow(page, ".crumbs", "shop")
    arrive("folder", "shop")
    assert page.evaluate("document.cookie") == ""
    page.get_by_role("button", name="Sign out").click()
    arrive("signed-out", "Sign in")
    assert complaints == []


def test_a_vaults_page_shows_its_picture_and_embed(visit, served, wiki, pages):
    page, arrive = visit
    write(wiki.root, {"Trips/Kyoto.md": VAULT_PAGE, "Attachments/map.svg": MAP})
    page.goto(f"{served.url}/web/pages/Trips/Kyoto.md")
    sign_in(page, served.token("ann", "read"))
    arrive("vault", "Kyoto")
    page.locator(".prose img").scroll_into_view_if_needed()
    assert (
        page.locator(".prose img").evaluate("async i => (await i.decode(), i.naturalWidth)") == 300
    )
    assert page.locator(".properties dd").last.bounding_box()["width"] > 150
    assert "Convert" in page.locator(".embed").inner_text()
    page.get_by_text("Customs").click()
    assert page.get_by_text("Declare the tea.").is_visible()
    follow(page, ".prose", "fare")
    assert page.locator(":target").inner_text().startswith("The fare")
    page.goto(f"{served.url}/web/files/Attachments/map.svg")
    assert page.title() != "ran"
    page.goto(f"{served.url}/web/pages/Kyoto.md")
    arrive("lost", "Nothing here")
    page.get_by_role("searchbox").fill("Kyoto")
    page.keyboard.press("Enter")
    arrive("found", "Results for")


def test_an_admin_keeps_a_proposal_and_finds_it_in_history(visit, served, memory, pages):
    page, arrive = visit
    removal.archive(memory, ["Release steps"])
    additions.add(
        memory, "Commit often", "Daily.", scope="global", supersedes=["Prefer small commits"]
    )
    write(memory.wiki.home, {"config.toml": 'approval = "review"'})
    old = reader.read(memory, "Prices are integer cents")
    agent, body = memory.acting(kind="agent", name="codex"), old.body.replace("a cent", "two cents")
    updates.edit(agent, old.path, body=body, revision=old.revision, reason="Measured it again")
    page.goto(f"{served.url}/web/review")
    sign_in(page, served.token("root", "admin"))
    arrive("review", "Waiting for review")
    follow(page, ".rows", "Edit")
    arrive("proposal", "Edit")
    assert "two" in page.locator("ins mark").all_inner_texts()
    page.get_by_role("button", name="Keep").click()
    arrive("kept", "Waiting for review")
    assert reader.read(memory, old.path).body == body
    page.goto(f"{served.url}/web/pages/{old.path}")
    follow(page, "article", "History")
    arrive("history", "History of")
    follow(page, ".rows", "Keep")
    arrive("change", "Keep")
    for name, text in (
        ("Recent changes", "root"),
        ("Archive", "Release"),
        ("Superseded", "Prefer"),
    ):
        follow(page, ".screens", name)
        arrive(name.split()[-1].lower(), name)
        assert text in page.locator(".rows").inner_text()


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


def test_sessions_read_as_conversations_for_an_admin_alone(visit, served, memory, repo, pages):
    page, arrive = visit
    agent = Agent(memory, session="0a1b2c3d")
    agent.start()
    agent.prompt("Prepare a release with the coupon fix")
    agent.edit(repo / "src/cart.py", "total = 1\n")
    agent.run("npm version minor")
    agent.stop("The checks pass, and the version is now 0.5.0.")
    agent.prompt("No, not minor. We only do patch releases, because the warehouse pins 0.4.")
    agent.stop("The release is now <b>0.4.8</b>.")
    agent.end()
    page.goto(f"{served.url}/web/sessions")
    sign_in(page, served.token("root", "admin"))
    arrive("sessions", "Sessions")
    assert "claude-code" in page.locator(".rows").inner_text()
    follow(page, ".rows", "Prepare a release")
    arrive("conversation", "Prepare a release")
    assert "decision" in page.locator(".users").last.inner_text()
    assert "<b>0.4.8</b>" in page.locator(".agents").last.inner_text()
    assert page.locator(".resume code").inner_text() == "claude --resume 0a1b2c3d"
    command = page.locator(".turn").get_by_text("npm version minor")
    assert not command.is_visible()
    page.get_by_text("ran 1 command").click()
    assert command.is_visible()
    assert "Prepare" not in served.client(served.token("ann")).get("/web/sessions").text


def test_a_transparent_picture_has_paper_behind_it(visit, served, wiki):
    write(wiki.root, {"a.md": "![[map.svg]]", "map.svg": MAP})
    page, _ = visit
    page.goto(f"{served.url}/web/pages/a.md")
    sign_in(page, served.token("ann", "read"))
    colour = page.locator(".prose img").evaluate("i => getComputedStyle(i).backgroundColor")
    assert colour == "rgb(255, 255, 255)"
