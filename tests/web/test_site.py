"""The web wiki, as HTML. test_browser.py has it in a browser."""

import re
from urllib.parse import quote

import pytest

from lorewell.memory.admin import tokens
from lorewell.memory.search.linked import Linked
from lorewell.web.site.rendering import Renderer
from support import write
from support.serving import Served

OTHER = "## Two Words\nFirst. ^one\n\n## A: b\n### Two Words\nSecond.\n\n## Loop\n![[other#Loop]]\n"


@pytest.fixture
def html(memory):
    write(memory.wiki.root, {"other.md": OTHER, "a b.md": "", "img/pic.png": "", "key.pem": ""})
    memory.wiki.refresh()

    def url(kind, path="", tag=""):
        return f"/web/{kind}/{quote(path)}{tag}"

    return lambda markdown: str(Renderer(Linked(memory), url).body("here.md", markdown).html)


@pytest.mark.parametrize(
    ("markdown", "wanted"),
    [
        ("[[other]]", '<a href="/web/pages/other.md">other</a>'),
        ("[[other#Two Words|<b>]]", '<a href="/web/pages/other.md#two-words">&lt;b&gt;</a>'),
        ("## Here\n[[#Here]]", '<a href="#here">Here</a>'),
        ("[x](a%20b.md)", '<a href="/web/pages/a%20b.md">x</a>'),
        (
            "| a |\n|--:|\n| [[other\\|x]] |",
            '<td class="right"><a href="/web/pages/other.md">x</a>',
        ),
        ("[[nowhere]]", 'class="missing"'),
        ("`[[other]]`", "<code>[[other]]</code>"),
        ("## Two Words\n## Two Words", '<h2 id="two-words-1">'),
        ("- [x] done", '<span class="box">✓</span>done'),
        ("[[other#A b#Two Words]]", 'other.md#two-words-1"'),
        ("[x](other.md#two-words-1)", 'other.md#two-words-1"'),
        ("[[other#^one]]", 'other.md#%5Eone">other › one'),
        ("Text ^one", '<p id="^one">Text</p>'),
        ("![[other#^one]]", "</p><p>First.</p></div>"),
        ("![[other#A b]]", "<h3>Two Words</h3>\n<p>Second.</p></div>"),
        ("![[other#Loop]]", '<h2>Loop</h2>\n<p><a href="/web/pages/other.md#loop">'),
        ("![[pic.png|200]]", '<img src="/web/files/img/pic.png" alt="pic.png" width="200"'),
        ("[![A](img/pic.png)](other.md)", 'other.md"><img src="/web/files/img/pic.png" alt="A"'),
        ("[[foam]]\n\n[foam]: other.md 'Other'", '<a href="/web/pages/other.md">foam</a>'),
        ("[[key.pem]]", 'class="inert"'),
        ("> [!bug]- It *fails*\n> Here", 'bad"><summary class="title">It <em>fails</em></summary>'),
        ("a[^n]\n\n[^n]: Note\n\nb", '<p>b</p>\n<div class="footnote" id="fn:1">'),
        ("==a== %%b%%<!-- c -->$d_1 * e_2$", '<mark>a</mark> <span class="maths">$d_1 * e_2$<'),
        ("a\nb<br><kbd>c</kbd>", "a<br>\nb<br>\n<kbd>c</kbd>"),
        ("See www.example.com.", '<a href="http://www.example.com"'),
        ("#a/b", '<a class="tag" href="/web/search/a/b">#a/b</a>'),
        ("![chart](https://example.com/a.png)", 'class="external">▣ chart</a>'),
    ],
)
def test_markdown(html, markdown, wanted):
    assert wanted in html(markdown)


@pytest.mark.parametrize(
    "markdown",
    [
        *("<script>x()</script>", "<img src=x onerror=x()>", "[x](javascript:x())"),
        *("[x](JaVa&#83;cript:x())", "<javascript:x()>", "[x](data:image/png;base64,AA)"),
        *("[x](//example.com)", "[x](/\\example.com)", "[[javascript:x()]]", "[x](app:open)"),
        *("![x](data:image/png;base64,AA)", '```"><script>\nx\n```', "[x]\n\n[x]: vbscript:x"),
        *("<kbd><script></kbd>", "> [!a] <script>", "$<script>$", "$$\n<script>\n$$", "- [<] <img"),
    ],
)
def test_text_stays_text(html, markdown):
    assert not re.search(r"<script|<img|href=", html(markdown))


def test_signing_in_by_form_lasts_until_the_token_is_revoked(served, wiki):
    browser = served.client()
    assert 'value="/web/search?q=a"' in browser.get("/web/search?q=a").text
    assert browser.post("/web/sign-in", data={"token": "lwt_wrong"}).status_code == 401
    form = {"token": f" {served.token('ann')}\n", "next": "//other.example/web/"}
    answer = browser.post("/web/sign-in", data=form)
    assert answer.headers["location"] == "/web/"
    assert {"HttpOnly", "SameSite=lax", "Path=/web"} < set(answer.headers["set-cookie"].split("; "))
    home = browser.get("/web/")
    assert (
        home.status_code == 200 and "default-src 'none'" in home.headers["content-security-policy"]
    )
    cookie = {"Cookie": answer.headers["set-cookie"].partition(";")[0]}
    assert browser.get("/api/pages", headers=cookie).status_code == 401
    tokens.revoke(wiki, "ann")
    assert browser.get("/web/").status_code == 401


def test_a_link_works_once_and_expires(served, clock):
    link, late, old = (f"/web/sign-in?code={served.hosted.sign_ins.new_code()}" for _ in range(3))
    first, second = served.client(), served.client()
    assert "set-cookie" not in second.head(link).headers
    assert first.get(link, follow_redirects=True).status_code == 200
    assert second.get(link).status_code == 401
    cookie = {"Cookie": "=".join(next(iter(first.cookies.items())))}
    first.post("/web/sign-out")
    assert second.get("/web/", headers=cookie).status_code == 401
    clock.advance(seconds=3540)
    assert second.get(late).status_code == 303
    clock.advance(seconds=120)
    assert first.get(old).status_code == 401


def test_a_sign_in_leads_to_the_page_and_lasts_thirty_days(served, wiki, clock):
    write(wiki.root, {"sign-in-uses-magic-links.md": "Text"})
    browser, page = served.client(), "/web/pages/sign-in-uses-magic-links.md"
    assert f'name="next" value="{page}"' in browser.get(page).text
    answer = browser.post("/web/sign-in", data={"token": served.token(), "next": page})
    assert answer.headers["location"] == page and "Max-Age=2592000" in answer.headers["set-cookie"]
    clock.advance(days=29, hours=23)
    assert browser.get(page).status_code == 200
    clock.advance(hours=2)
    assert browser.get(page).status_code == 401


def test_every_link_works_under_a_base_path(wiki):
    files = {
        "projects/shop/_project.md": "---\nformat: 1\n---\nRead [[50% off?]] first.\n",
        "projects/shop/notes/50% off?.md": "---\ntags: a&b\nrelated: '[[日本語]]'\n---\nText\n",
        "projects/shop/notes/日本語.md": "\ufeff# 日本語\r\n\r\n[back](50%25%20off%3F.md)\r\n",
        "broken.md": "---\ntitle: a: b\n---\nText\n",
    }
    write(wiki.root, files)
    wiki.refresh()
    with Served(wiki, base_path="/team/memory") as server:
        client, seen, origin = server.client(server.token()), {}, server.url.partition("/team")[0]
        links = ["/team/memory/web/"]
        for link in links:
            answer = client.get(origin + link.replace("&amp;", "&"))
            assert answer.status_code == 200 and link.startswith("/team/memory/web/"), link
            seen[link] = answer.text
            links += set(re.findall(r'(?:href|src)="(/[^"#]*)', answer.text)) - set(links)
        assert client.get(f"{origin}/web/").status_code == 200  # For a proxy that strips it.
    pages = [text for link, text in seen.items() if "/pages/" in link]
    assert len(pages) == 5 and sum("Linked from" in text for text in pages) == 2
