import pytest

from lorewell_indexer.index.lookup import Filter
from lorewell_indexer.search.query import Query
from lorewell_indexer.search.ranking import Evidence, rank

ASKED = "How is money represented?"
LONG = f"Our team moved to another office last spring. Lunch is served on the roof. {ASKED}"


def evidence(folder, encoder, query):
    [match] = folder.index.search(query, Filter(), 10, encoder).found
    return match.evidence


def test_one_sentence_of_a_long_query_counts_and_the_raw_cosine_stays(folder, encoder):
    folder.save({"a.md": "Money is stored as integer cents."})
    folder.embed(encoder)
    alone, whole, by_sentences = (
        evidence(folder, encoder, query)
        for query in (Query(ASKED), Query(LONG, exact=True), Query(LONG))
    )
    assert by_sentences.sentence_cosine == pytest.approx(alone.cosine)
    assert by_sentences.cosine == whole.cosine < alone.cosine
    assert whole.parts["meaning"] < by_sentences.parts["meaning"]


def test_only_the_first_few_sentences_cost_a_call_of_the_model():
    assert Query("Use v1.2 now, e.g. here").sentences() == []
    assert len(Query("Why does it fail?\r\n" * 400).sentences()) == 8


@pytest.mark.parametrize(("term_count", "best"), [(3, 1), (20, 2)])
def test_words_count_for_more_in_a_long_query(term_count, best):
    pages = {1: Evidence(6, 6, cosine=0.65), 2: Evidence(10, 10, cosine=0.25)}
    assert rank(pages, term_count)[0] == best
