"""BM25 over whole pages and over passages, in two Tantivy indexes."""

import contextlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import tantivy
from tantivy import Occur
from tantivy import Query as Clause

from lorewell_indexer.search.query import Term, Terms
from lorewell_indexer.search.vocabulary import Vocabulary

_WRITER_BYTES = 40_000_000
_COMPLETIONS = 12
_NAME_WEIGHT = 0.5
_NEARNESS_WEIGHT = 0.15
_NEARNESS_SLOP = 2
_MAX_NEIGHBOURS = 8
_RAREST_WORDS = 8


class Damaged(Exception):
    """The stored index cannot be used, and must be built again."""


@dataclass(frozen=True, slots=True)
class Document:
    """A page to index. Each text is its tokens: the parts, a tab, and the wholes."""

    id: int
    folder: str
    title: str
    names: str
    passages: list[str]


@contextlib.contextmanager
def _guarded() -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        # A Rust panic is no Exception.
        if isinstance(error, ValueError) or type(error).__name__ == "PanicException":
            raise Damaged(str(error)) from None
        raise


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_integer_field("page", indexed=True, fast=True)
    builder.add_integer_field("number", fast=True)
    builder.add_text_field("folder", tokenizer_name="raw", index_option="basic")
    builder.add_text_field("text", tokenizer_name="whitespace")
    builder.add_text_field("names", tokenizer_name="whitespace", index_option="freq")
    return builder.build()


class KeywordIndex:
    def __init__(self, folder: Path) -> None:
        self.schema = _schema()
        with _guarded():
            self._pages, self._passages = (self._open(folder / n) for n in ("pages", "passages"))

    def _open(self, folder: Path) -> tantivy.Index:
        folder.mkdir(exist_ok=True)
        index = tantivy.Index(self.schema, str(folder))
        index.config_reader("manual")
        return index

    def reload(self) -> None:
        with _guarded():
            self._pages.reload()
            self._passages.reload()

    def counts(self) -> tuple[int, int]:
        return self._pages.searcher().num_docs, self._passages.searcher().num_docs

    def update(self, removed: Collection[int], after: int, added: Iterable[Document]) -> None:
        """Remove and add pages. Ids above `after` are deleted first, so that a retry is safe."""
        with _guarded():
            writers = [index.writer(_WRITER_BYTES, 1) for index in (self._pages, self._passages)]
            try:
                newer = Clause.range_query(
                    self.schema, "page", tantivy.FieldType.Integer, after + 1, 2**62
                )
                for writer in writers:
                    writer.delete_documents_by_query(newer)
                    if removed:
                        writer.delete_documents_by_query(self.among("page", removed))
                for document in added:
                    _add(writers[0], writers[1], document)
                for writer in writers:
                    writer.commit()
            finally:
                for writer in writers:
                    writer.wait_merging_threads()
        self.reload()

    def among(self, field: str, values: Collection[int] | Collection[str]) -> Clause:
        return Clause.term_set_query(self.schema, field, list(values))

    def count_outside(self, folders: Collection[str], token: str = "") -> int:
        """Count the pages outside these folders, or only those of them that hold the token."""
        wanted = self._phrase([token]) if token else Clause.all_query()
        clauses = [(Occur.Must, wanted), (Occur.MustNot, self.among("folder", folders))]
        with _guarded():
            found = self._pages.searcher().search(Clause.boolean_query(clauses), 1)
        return int(found.count)  # type: ignore[attr-defined]

    def vocabulary(self) -> Vocabulary:
        searcher = self._pages.searcher()

        @cache
        def frequency(token: str) -> int:
            with _guarded():
                return searcher.doc_freq("text", token)

        def starting(prefix: str) -> list[str]:
            with _guarded():
                found = searcher.terms_with_prefix("text", prefix, limit=_COMPLETIONS)
            return [token for token, _ in found]

        def together(tokens: list[str]) -> bool:
            every = Clause.boolean_query([(Occur.Must, self._phrase([t])) for t in tokens])
            with _guarded():
                return bool(searcher.search(every, 1, count=False).hits)

        return Vocabulary(frequency, starting, together, searcher.num_docs)

    def pages(
        self, terms: Terms, limits: list[tuple[Occur, Clause]], count: int
    ) -> list[tuple[int, int, float]]:
        """The best pages as (page, 0, score)."""
        required = [(Occur.Must, self._phrase(phrase)) for phrase in terms.phrases]
        if terms.all_words:
            required += [(Occur.Must, self._term("text", t)) for t in terms.terms if not t.whole]
        scored = [self._term("text", term) for term in terms.terms]
        scored += [self._term("names", term, _NAME_WEIGHT) for term in terms.terms]
        if not scored:
            return []
        query = Clause.boolean_query([(Occur.Should, clause) for clause in scored])
        if unscored := [(occur, _unscored(limit)) for occur, limit in (*limits, *required)]:
            query = Clause.boolean_query([(Occur.Must, query), *unscored])
        return _top(self._pages, query, count)

    def sharing_rarest(
        self, words: Sequence[Sequence[str]], limits: list[tuple[Occur, Clause]], count: int
    ) -> dict[int, float]:
        """The best pages' scores, for the rarest of the words that more than one page holds."""
        frequency = self.vocabulary().frequency
        held = sorted((sum(map(frequency, word)), word) for word in words)
        rarest = [word for holders, word in held if holders > 1][:_RAREST_WORDS]
        terms = Terms([Term(dict.fromkeys(word, 1.0), 1.0) for word in rarest], [], [], False)
        return {page: score for page, _, score in self.pages(terms, limits, count)}

    def passages(
        self, terms: Terms, pages: Collection[int], count: int
    ) -> list[tuple[int, int, float]]:
        """The best passages of these pages as (page, number, score)."""
        scored = [self._term("text", term) for term in terms.terms]
        for pair in terms.neighbours[:_MAX_NEIGHBOURS]:
            near = Clause.phrase_query(self.schema, "text", list(pair), _NEARNESS_SLOP)
            scored.append(Clause.boost_query(near, _NEARNESS_WEIGHT))
        # A flat union scores thousands of passages around each wanted one. Nested, each clause
        # skips straight to it.
        each = (Clause.term_query(self.schema, "page", page, "basic") for page in pages)
        query = _unscored(Clause.boolean_query([(Occur.Should, page) for page in each]))
        for clause in scored:
            query = Clause.boolean_query([(Occur.Must, query), (Occur.Should, clause)])
        return [hit for hit in _top(self._passages, query, count) if hit[2]]

    def _term(self, field: str, term: Term, weight: float = 1.0) -> Clause:
        options = [
            Clause.boost_query(Clause.term_query(self.schema, field, token, "freq"), worth * weight)
            for token, worth in term.options.items()
        ]
        return options[0] if len(options) == 1 else Clause.disjunction_max_query(options)

    def _phrase(self, tokens: list[str]) -> Clause:
        if len(tokens) == 1:
            return Clause.term_query(self.schema, "text", tokens[0])
        return Clause.phrase_query(self.schema, "text", list(tokens))


def _add(pages: tantivy.IndexWriter, passages: tantivy.IndexWriter, document: Document) -> None:
    names = f"{document.title} {document.names}"
    for number, text in enumerate(document.passages):
        passage = tantivy.Document()
        passage.add_integer("page", document.id)
        passage.add_integer("number", number)
        passage.add_text("text", f"{document.title} {text}")
        passages.add_document(passage)
    page = tantivy.Document()
    page.add_integer("page", document.id)
    page.add_integer("number", 0)
    page.add_text("folder", document.folder)
    page.add_text("names", names)
    texts = [passage.partition("\t") for passage in document.passages]
    # Wholes go last, where they do not break a phrase.
    page.add_text("text", " ".join([names, *(t[0] for t in texts), *(t[2] for t in texts)]))
    pages.add_document(page)


def _unscored(limit: Clause) -> Clause:
    return Clause.const_score_query(limit, 0.0)


def _top(index: tantivy.Index, query: Clause, count: int) -> list[tuple[int, int, float]]:
    with _guarded():
        searcher = index.searcher()
        hits = searcher.search(query, count, count=False).hits
        addresses = [address for _, address in hits]
        pages = searcher.fast_field_values("page", addresses)
        numbers = searcher.fast_field_values("number", addresses)
    found = zip(pages, numbers, hits, strict=True)
    return [(int(page or 0), int(number or 0), hit[0]) for page, number, hit in found]
