from hypothesis import given
from hypothesis import strategies as st

from differential.grouping.graph import arrange, components

NODES = range(9)
GRAPHS = st.dictionaries(st.sampled_from(NODES), st.dictionaries(st.sampled_from(NODES), st.integers(1, 5), max_size=3))


def reached(node, needs):
    found = {node}
    while more := {other for known in found for other in needs.get(known, ())} - found:
        found |= more
    return found


@given(GRAPHS, st.permutations(NODES))
def test_every_need_outside_a_cycle_is_met(needs, nodes):
    found = list(components(nodes, needs))
    arranged = [node for component in found for node in component]
    assert sorted(arranged) == list(NODES)
    for component in found:
        for node in component:
            assert set(component) == {other for other in reached(node, needs) if node in reached(other, needs)}
            for needed in set(needs.get(node, ())) - set(component):
                assert arranged.index(needed) < arranged.index(node)


def test_only_what_is_needed_moves():
    assert arrange([3, 1, 2, 0], {1: {0: 1}}) == [3, 0, 1, 2]


def test_a_cycle_is_broken_at_its_weakest_need():
    assert arrange([0, 1, 2], {0: {1: 9}, 1: {2: 9}, 2: {0: 1}}) == [2, 1, 0]


def test_a_chain_longer_than_the_call_stack():
    assert arrange(range(5000), {node: {node + 1: 1} for node in range(4999)}) == list(range(4999, -1, -1))
