import pytest
from hypothesis import given
from hypothesis import strategies as st

from differential.similarity.search import MOST_SUB_QUERIES, Document, RankedIndex, fuse, sub_queries, terms_of
from differential.similarity.words import split_name, stems


def ranked(query, *texts):
    return [texts[match.document] for match in RankedIndex(map(Document, texts)).search(query)]


def split(query):
    """The sub-queries as text, with longer words taken to be rarer."""
    return [" ".join("_".join(term) for term in found) for found in sub_queries(query, lambda term: len(term[0]))]


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("retryTimeout", "retry timeout"),
        ("RETRY_TIMEOUT", "retry timeout"),
        ("parseHTTPHeader2", "parse http header 2"),
        ("allURLsSeen", "all urls seen"),
        ("größe_ändern", "größe ändern"),
        ("Таймаут", "таймаут"),
    ],
)
def test_names_split_into_words(name, words):
    assert split_name(name) == words.split()


@pytest.mark.parametrize(
    "forms",
    [
        "retry retries retried retrying",
        "handle handles handled handling",
        "skip skips skipped skipping",
        "class classes",
        "add adds added",
        "call called",
        "use uses used",
        "key keys",
        "string strings",
    ],
)
def test_inflections_share_a_stem(forms):
    assert len(set(stems(forms))) == 1


def test_a_short_query_is_searched_as_it_is_without_stop_words():
    assert split("where is the red fox or cat dog") == ["red fox cat dog"]


def test_five_to_eight_words_are_also_searched_by_their_core():
    assert split("red timeout fox and backoff socket") == ["red timeout fox backoff socket", "timeout backoff socket"]
    assert len(split("a1 b1 c1 d1, e1 f1 and g1 h1")) == 2


def test_nine_words_are_split_at_connectors():
    whole, *clauses = split("red fox den and blu cat mat, when old dog run")
    assert clauses == ["red fox den", "blu cat mat", "old dog run"]
    assert whole == " ".join(clauses)


@given(st.lists(st.sampled_from([*(f"w{n}" for n in range(30)), "and", ",", "but", "the"]), max_size=60))
def test_no_word_is_lost_and_there_are_at_most_four_sub_queries(words):
    query = " ".join(words)
    found = sub_queries(query, len)
    assert len(found) <= MOST_SUB_QUERIES
    assert found[:1] == [terms_of(query)] or not terms_of(query)
    if len(found) > 2:
        assert {term for clause in found[1:] for term in clause} == set(found[0])


def test_compound_terms_stay_whole():
    assert split('billing-api fetch_user os.path "red and fox"') == ["bill_api fetch_user os_path red_and_fox"]
    assert ranked("fetch_user", "user = fetch(url)", "fetchUser()") == ["fetchUser()"]


def test_a_compound_that_stands_nowhere_is_searched_by_its_words():
    assert ranked("fetch_user", "user = fetch(url)", "other") == ["user = fetch(url)"]


def test_stop_words_are_searched_when_there_is_nothing_else():
    assert ranked("while", "for x in y", "while x") == ["while x"]


def test_neighbouring_words_rank_a_name_first():
    assert ranked("retry timeout", "timeout x retry", "x retryTimeout")[0] == "x retryTimeout"


def test_a_rare_word_outweighs_a_common_one():
    assert ranked("user token", "user a", "user b", "user c", "token d")[0] == "token d"


def test_an_abbreviation_matches_but_less_than_the_word():
    assert ranked("authentication", "auth", "automatic", "authentication") == ["authentication", "auth"]


def test_a_heading_matches_but_a_lone_brace_under_it_does_not_win():
    documents = [Document("}", "stack.c compact"), Document("compact(stack, first, last);" + " more" * 30, "other.c")]
    assert [match.document for match in RankedIndex(documents).search("compact stack")] == [1, 0]


def test_fusion_sums_reciprocal_ranks_from_sixty():
    assert fuse([[1, 2], [3, 2]]) == [(2, 2 / 62), (1, 1 / 61), (3, 1 / 61)]


@given(st.text(), st.lists(st.text(), max_size=4))
def test_any_query_gives_distinct_documents(query, texts):
    found = [match.document for match in RankedIndex(map(Document, texts)).search(query)]
    assert len(set(found)) == len(found) <= len(texts)
