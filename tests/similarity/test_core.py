from itertools import pairwise
from operator import eq

import pytest

from differential.similarity.hashing import canonical_hash
from differential.similarity.minhash import HASHES, cluster, likeness, sketch
from differential.similarity.tiers import Corpus, merge_equal


def test_the_canonical_hash_is_blake2_of_a_tagged_encoding():
    from hashlib import blake2b

    assert canonical_hash(("a", 1, None)) == blake2b(b"l15:s1:ai1:1c4:None", digest_size=16).hexdigest()


@pytest.mark.parametrize(
    ("first", "second"),
    [(None, "None"), (("ab", "c"), ("a", "bc")), (1, True), (1, 1.0), ("a", b"a"), ([], ""), ({"a": 1}, [["a", 1]])],
)
def test_values_that_print_alike_hash_apart(first, second):
    assert canonical_hash(first) != canonical_hash(second)


def test_a_mapping_is_unordered_but_its_values_stay_with_their_keys():
    assert canonical_hash({"a": 1, "b": 2}) == canonical_hash({"b": 2, "a": 1}) != canonical_hash({"a": 2, "b": 1})


def words(prefix, count):
    return [b"%b%d" % (prefix, n) for n in range(count)]


def test_a_sketch_estimates_the_share_of_shingles():
    assert likeness(sketch(words(b"a", 101)), sketch(words(b"a", 76))) == pytest.approx(0.75, abs=0.15)
    assert likeness(sketch([b"a", b"b"]), sketch([b"b", b"a"])) == 0
    assert likeness(sketch([b"a"]), sketch([b"a"])) == 1
    assert likeness(sketch([]), sketch([])) == 0


@pytest.mark.parametrize("length", [2, 3, 30])
def test_a_sketch_holds_the_least_value_of_each_hash(length):
    def values(tokens):
        return [sketch(tokens) >> 40 * at & (1 << 40) - 1 for at in range(HASHES)]

    tokens = words(b"a", length)
    assert values(tokens) == [min(each) for each in zip(*map(values, pairwise(tokens)), strict=True)]
    equal = sum(map(eq, values(tokens), values(tokens[:2])))
    assert likeness(sketch(tokens), sketch(tokens[:2])) == equal / HASHES


def test_clusters_form_round_the_heaviest_seed_without_singletons():
    lists = [words(b"a", 20), words(b"a", 19), words(b"b", 20), [], [], words(b"c", 9), words(b"c", 9)]
    assert cluster([sketch(tokens) for tokens in lists], [1, 5, 9, 1, 1, 7, 1]) == [[5, 6], [1, 0]]


def test_a_cluster_can_be_larger_than_the_sample_of_a_bucket():
    assert cluster([sketch([b"a", b"b"])] * 500, [1] * 500) == [list(range(500))]


def test_equal_keys_merge_but_empty_ones_never_do():
    assert merge_equal(["a", "", "A", "a", ""], str) == [["a", "a"], [""], ["A"], [""]]


def test_a_rare_token_vetoes_however_alike():
    common = ["deploy", "the", "billing", "service", "to", "the", "cluster", "in", "the", "region"]
    corpus = Corpus([[*common, "api"]] * 20 + [[*common, "worker"]])
    assert corpus.compare([*common, "api"], [*common, "worker"]) == (True, {"worker"})
    assert corpus.compare([*common, "api"], common) == (True, set())
    assert not corpus.compare(["api"], common).nominated


def test_with_too_few_documents_nothing_is_nominated():
    assert not Corpus([["a"], ["a"]]).compare(["a"], ["a"]).nominated
