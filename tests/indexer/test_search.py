import dataclasses

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lorewell.memory.core.models import pinned_model
from lorewell_indexer.errors import Invalid
from lorewell_indexer.index.lookup import Filter
from lorewell_indexer.search.encoder import Encoder
from lorewell_indexer.search.models import ModelFiles
from lorewell_indexer.search.passages import MAX_PASSAGE_CHARS, passage_spans
from lorewell_indexer.search.query import MAX_QUERY_CHARS, Query
from lorewell_indexer.search.snippets import matches, snippet

CASES = {
    "The gateway calls parseHttpRequest before routing.": [
        *("parseHttpRequest", "http request", "parse_http_request", '"gateway routing'),
        *("gateway: routing", "gateway AND (", "gatewya"),
        "what does the gateway do before routing?",
    ],
    "Retry once on ERR_CONN_RESET from the proxy.": ["ERR_CONN_RESET", "CONN_RESET"],
    "Never commit with --no-verify in this repository.": ["--no-verify"],
    "The engine is written in C++ with cmake.": ["C++"],
    "我们决定使用数据库连接池来降低延迟。": ["数据库连接池", "连接"],
    "Deploys use host db.internal:5432 and don't retry.": ["db.internal:5432", "don't retry"],
    "The worker retries failed migrations nightly.": ["migrating"],
    "Plan C is a cache written in C with no extras; verify it.": [],
}
SHA = "3f786850e387550fdab836ed7e6dc881de23001b"


def test_words_in_neighbouring_passages_beat_the_same_words_far_apart(folder):
    rounding, coupons, other = (f"{w} {'filler ' * 50}\n\n" for w in ("round", "coupon", "other"))
    folder.save({"apart.md": rounding + other + coupons, "beside.md": rounding + coupons + other})
    assert folder.find("coupon round") == ["beside.md", "apart.md"]


@pytest.mark.parametrize("mode", ["keyword", "hybrid"])
def test_hard_queries_rank_their_page_first(folder, mode, request):
    encoder = request.getfixturevalue("encoder") if mode == "hybrid" else None
    folder.save({f"p{number}.md": text for number, text in enumerate(CASES)})
    if encoder:
        folder.embed(encoder)
    wanted = {query: f"p{n}.md" for n, queries in enumerate(CASES.values()) for query in queries}
    assert len(wanted) == 17
    assert {query: folder.find(query, encoder)[0] for query in wanted} == wanted


@pytest.mark.parametrize(
    ("text", "query"),
    [
        *((f"see {word} here", word) for word in ("ADR-0007", "std::vec", "2.4.1", SHA, "C#")),
        (f"commit {SHA}", SHA[:8]),
        ("数据库迁移需要先备份", "迁移"),
        ("データベースの移行について", "移行"),
        ("데이터베이스를 백업합니다", "백업"),
        ("Le café est fermé", "cafe ferme"),
        ("cafe", "cafe\u0301"),
        ("Die Straße", "STRASSE"),
        ("Миграция базы", "миграция"),
        ("Миграция базы", "мигарция"),
        ("डेटाबेस का बैकअप", "बैकअप"),
        ("GitHub actions", "github"),
        ("github actions", "GitHub"),
        ("kubernetes", "kuber"),
        ("migrations", "migrati"),
        ("database", "databse"),
        ("the websocket", "web socket"),
        ("a timeout", "time out"),
        ("in utf8", "utf 8"),
        ("the web socket", "websocket"),
        ("normalisation", "normalize"),
        ("analyzed", "analysing"),
        ("init", "initialise"),
        ("colors", "colour"),
        ("three replicas", "3"),
        ("remove it", "delete"),
        ("To be or not to be", "to be or not"),
        ("---\nauthor: '[[Ada Lovelace]]'\n---\n", "lovelace"),
        ("---\naliases: [Nickname]\ntitle: Other\n---\n", "nickname"),
        ("---\ntitle: Other\n---\n", "wanted"),
    ],
)
def test_words_are_found_however_they_are_written(folder, text, query):
    folder.save({"wanted.md": text, "decoy.md": "Step 1 of 4 in plan 2 for C, a standard note."})
    assert folder.find(query)[0] == "wanted.md"


@pytest.mark.parametrize(
    ("short", "long", "unrelated"),
    [
        ("auth", "authorisation", "author"),
        ("prod", "production", "products"),
        ("spec", "specifications", "specific"),
        ("expr", "expression", "express"),
        ("resp", "responses", "responsible"),
    ],
)
def test_an_abbreviation_stands_for_its_word_alone(folder, short, long, unrelated):
    folder.save({"1.md": short, "2.md": long, "3.md": unrelated})
    assert folder.find(short) == ["1.md", "2.md"]
    assert folder.find(long) == ["2.md", "1.md"]
    assert folder.find(unrelated) == ["3.md"]


def test_a_tie_goes_by_path_whichever_page_came_first(folder):
    for name in "fedcba":
        folder.save({f"{name}.md": "cache"})
    assert folder.find("cache", limit=2) == ["a.md", "b.md"]


def test_scores_in_a_small_wiki_do_not_depend_on_past_edits(folder):
    def scores():
        found = folder.index.search(Query("warm cache"), Filter(), 10).found
        return [(m.entry.path, m.evidence.page_bm25, m.evidence.passage_bm25) for m in found]

    folder.save({"a.md": "warm cache", "b.md": "cold cache", "c.md": "other words"})
    fresh = scores()
    folder.save({"a.md": "warm cache, and more"})
    folder.save({"a.md": "warm cache"})
    assert scores() == fresh


def test_no_input_is_a_syntax_error(folder):
    folder.save({"a.md": "alpha beta gamma"})
    pieces = [*'"“”()[]{}*~^:\\/+-!&|\0 \n\ud800\u0301ﷺ字', "AND", "alpha", "beta", "2026-13-45"]

    @given(st.lists(st.sampled_from(pieces) | st.text(max_size=4)), st.booleans(), st.booleans())
    def check(parts, typing, all_words):
        assert folder.find("".join(parts), typing=typing, all_words=all_words) in ([], ["a.md"])

    check()
    with pytest.raises(Invalid, match="10,000"):
        folder.find("x" * (MAX_QUERY_CHARS + 1))


def test_phrases_and_all_words(folder):
    folder.save({"a.md": "the cache is warm", "b.md": "warm the cache", "c.md": "cache"})
    assert folder.find('"cache is warm"') == ["a.md"]
    assert sorted(folder.find("warm cache", all_words=True)) == ["a.md", "b.md"]
    assert len(folder.find("warm cache")) == 3


def test_quotes_that_no_page_matches_do_not_hide_the_rest_of_a_pasted_error(folder):
    folder.save({"a.md": "A prepared statement already exists behind the pooler", "b.md": "s4 x"})
    error = 'prepared statement "s9" already exists'
    assert folder.find(error) == ["a.md"]
    assert folder.find(error, all_words=True) == folder.find('"statement prepared"') == []
    assert folder.find('prepared statement "s4"') == ["b.md"]


def test_the_typed_word_beats_its_synonym_however_rare_that_is(folder):
    typed = {f"{n}.md": "delete the branch" for n in range(8)}
    folder.save(typed | {"synonym.md": "erase the branch", "neither.md": "keep the branch"})
    assert folder.find("delete")[8:] == ["synonym.md"]
    assert sorted(folder.find("delete", all_words=True)) == sorted(typed)
    assert sorted(folder.find("delete", exact=True)) == sorted(typed)


def test_a_word_is_parted_only_where_one_page_holds_both_halves(folder):
    folder.save({"a.md": "car", "b.md": "pet"})
    assert folder.find("petcar") == []


def test_the_word_being_typed_is_completed(folder):
    folder.save({"a.md": "car", "b.md": "carpet"})
    assert folder.find("car") == ["a.md"]
    assert folder.find("car", typing=True) == ["a.md", "b.md"]


def test_a_date_in_the_query_decides_between_equal_pages(folder):
    text = "---\ncreated: 2026-{}\n---\nRelease meeting"
    folder.save({f"{n}.md": text.format(d) for n, d in enumerate(("01-09", "03-14", "07-02"))})
    for query in ("release on 14 March 2026", "release 2026-03-14", "release in March, 2026"):
        assert folder.find(query)[0] == "1.md"


def test_a_link_from_the_best_page_decides_between_equal_ones(folder):
    folder.save({"a.md": "cache", "b.md": "cache", "best.md": "warm cache [[b]]", "c.md": "cache"})
    assert folder.find("warm cache")[:2] == ["best.md", "b.md"]


@pytest.mark.slow
def test_a_small_folder_is_searched_whole_beside_a_large_one(folder, encoder):
    folder.save(
        {f"big/{n}.md": "cache cache" for n in range(300)} | {"small/a.md": "one cache, and more"}
    )
    folder.embed(encoder)
    assert folder.find("cache", encoder, within=Filter(frozenset(["small"]))) == ["small/a.md"]
    assert folder.find("cache", encoder, within=Filter(only=frozenset(["big/7.md"]))) == [
        "big/7.md"
    ]


def test_meaning_finds_what_words_cannot_and_nonsense_finds_nothing(folder, encoder):
    folder.save({"a.md": "Store prices as integer cents.", "b.md": "The proxy drops idle sockets."})
    folder.embed(encoder)
    assert folder.find("how is money represented") == []
    assert folder.find("how is money represented", encoder) == ["a.md"]
    assert folder.find("baking sourdough bread", encoder) == []


def test_a_page_waiting_for_vectors_is_not_ranked_down(folder, encoder):
    folder.save({f"{n}.md": f"Connection pools and database tuning, part {n}" for n in range(5)})
    folder.embed(encoder)
    folder.save({"new.md": "Database connection pools: the pool limit"})
    assert folder.find("database connection pool limit", encoder)[0] == "new.md"


def test_a_move_or_a_small_edit_embeds_nothing_else(folder, encoder):
    paragraphs = [f"Paragraph {n}. " + "Some words about caching. " * 11 for n in range(6)]
    folder.save({"a.md": "# Title\n\n" + "\n\n".join(paragraphs)})
    assert folder.embed(encoder) == 6
    (folder.root / "a.md").rename(folder.root / "b.md")
    folder.index.refresh()
    assert folder.embed(encoder) == 0
    paragraphs[2] += "One more sentence."
    folder.save({"b.md": "# Title\n\n" + "\n\n".join(paragraphs)})
    assert folder.embed(encoder) == 1


@pytest.mark.slow
def test_old_vectors_do_not_pile_up(folder, encoder):
    for number in range(100):
        folder.save({"a.md": f"Version {number}"})
        folder.embed(encoder)
    assert len(folder.index.meaning(encoder).store.matrix().records) < 40


def test_damaged_vectors_are_made_again(folder, encoder):
    folder.save({"a.md": "Store prices as integer cents."})
    folder.embed(encoder)
    file = folder.index.meaning(encoder).store.file
    size = file.stat().st_size
    file.unlink()
    file.write_bytes(b"\xff" * (size + 7))
    folder.index = type(folder.index)(folder.root, folder.cache)
    assert folder.embed(encoder) == 1
    assert folder.find("how is money represented", encoder) == ["a.md"]


def test_another_model_embeds_everything_again(folder, encoder, model_dir):
    folder.save({"a.md": "Store prices as integer cents."})
    folder.embed(encoder)
    spec = dataclasses.replace(pinned_model(), pooling="cls", passage_prefix="passage: ")
    other = Encoder(ModelFiles.under(spec, model_dir))
    assert folder.embed(other) == 1
    assert len(list((folder.cache / "vectors").iterdir())) == 1


@given(st.lists(st.sampled_from(["word ", "\n", "\n\n", "# H\n", "字" * 150, "x" * 500, ". "])))
def test_passages_are_short_and_cover_the_text(pieces):
    text = "".join(pieces)
    spans = passage_spans(text)
    assert all(end - start <= MAX_PASSAGE_CHARS for start, end in spans)
    assert "".join("".join(text[a:b] for a, b in spans).split()) == "".join(text.split())


def test_a_snippet_shows_the_match():
    extract = snippet("é " * 150 + "the parseHttpRequest call " + "x " * 40, {"http"})
    assert [extract[a:b] for a, b in matches(extract, {"http"})] == ["parseHttpRequest"]
