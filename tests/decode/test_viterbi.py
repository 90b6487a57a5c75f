import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harken.decode.grammar import any_word, transcript, word_loop
from harken.decode.graph import Chain, Endless, build_graph
from harken.decode.search import Search
from harken.decode.viterbi import Decoder, align

CHAINS = [
    Chain([1, 2], -0.1, -0.7),
    Chain([3, 4, 5], -0.2, -0.5, skip=-2),
    Chain([6, 7, 8, 9], pause=-1),
]
GAPS = [Chain([0])]
seeds = st.integers(0, 2**32 - 1)


def planted(words, rng, *, gap=3):
    """Random scores with a cheap path that says the words, and each word's span."""
    columns, spans = [0] * 2, []
    for word in words:
        said = np.repeat(CHAINS[word].columns, rng.integers(1, 5, len(CHAINS[word].columns)))
        spans.append((word, len(columns), len(columns) + len(said)))
        columns += [*said, *[0] * rng.integers(0, gap + 1)]
    scores = rng.uniform(-12, -10, (len(columns), 10)).astype(np.float32)
    scores[np.arange(len(columns)), columns] = 0
    return scores, spans


def full_viterbi(graph, scores):
    states, nodes = len(graph.column), len(graph.first) - 1
    weights = np.full((nodes, nodes), -np.inf)
    np.maximum.at(
        weights, (np.repeat(np.arange(nodes), np.diff(graph.first)), graph.target), graph.weight
    )
    best, paths = np.full(nodes, -np.inf), [[] for _ in range(nodes)]
    best[graph.start] = 0
    for frame in scores:
        steps = best[:, None] + weights[:, :states]
        best[:states] = steps.max(0) + frame[graph.column]
        paths = [[*paths[n], graph.column[s]] for s, n in enumerate(steps.argmax(0))]
        leaving = best[:states, None] + weights[:states, states:]
        best[states:] = leaving.max(0)
        paths += [paths[n] for n in leaving.argmax(0)]
    return best[states:], paths[states + int((best[states:] + graph.final).argmax())]


@given(seeds, st.lists(st.integers(0, 2), min_size=1, max_size=8))
def test_a_planted_path_comes_back(seed, words):
    scores, spans = planted(words, np.random.default_rng(seed))
    for grammar in (word_loop(3), transcript(words)):
        found = align(build_graph(grammar, CHAINS, GAPS), scores)
        assert [(s.label, s.start, s.end) for s in found if s.label >= 0] == spans


@given(seeds, st.sampled_from([word_loop(3), any_word(3), transcript([2, 0, 0])]))
def test_an_unbounded_beam_is_full_viterbi(seed, grammar):
    scores = np.random.default_rng(seed).normal(0, 3, (30, 10)).astype(np.float32)
    graph = build_graph(grammar, CHAINS, GAPS, word_weight=-1)
    decoder = Decoder(graph, history=2)
    decoder.feed(scores)
    expected, columns = full_viterbi(graph, scores)
    assert decoder.junction_scores() == pytest.approx(expected, abs=1e-3)
    assert np.concatenate([s.columns for s in align(graph, scores)]).tolist() == columns


def test_too_few_frames_have_no_alignment():
    assert align(build_graph(transcript([2]), CHAINS, GAPS), np.zeros((3, 10), np.float32)) is None


def search_in_blocks(scores, sizes, **options):
    graph = build_graph(word_loop(3), CHAINS, [], endless=Endless(GAPS))
    search = Search(graph, beam=30, delay=12, quiet=2, step=4, by_word=True, **options)
    blocks = np.split(scores, np.cumsum(sizes, dtype=int))
    sentences = [s for block in blocks for s in search.feed(block)] + search.flush()
    return [(word.label, word.start, word.end) for (word,) in sentences]


@given(seeds, st.lists(st.integers(0, 2), min_size=1, max_size=40), st.sampled_from([3, 100]))
def test_a_stream_longer_than_its_history_keeps_every_word(seed, words, max_live):
    scores, spans = planted(words, np.random.default_rng(seed))
    assert search_in_blocks(scores, [], max_live=max_live) == spans


@given(seeds, st.lists(st.integers(0, 17), max_size=30))
def test_blocks_change_nothing(seed, sizes):
    scores = np.random.default_rng(seed).normal(0, 3, (150, 10)).astype(np.float32)
    assert search_in_blocks(scores, sizes) == search_in_blocks(scores, [])


def test_a_long_gap_ends_a_sentence_and_a_short_one_does_not():
    rng = np.random.default_rng(0)
    silence = np.tile(np.array([0, *[-10] * 9], np.float32), (30, 1))
    parts = [planted([0], rng)[0], silence[:2], planted([1], rng)[0], silence, planted([2], rng)[0]]
    endless = Endless(GAPS, entry=-2, gap_frame=-0.2)
    search = Search(
        build_graph(word_loop(3), CHAINS, GAPS, endless=endless), beam=50, delay=40, quiet=5, step=4
    )
    assert [[word.label for word in s] for s in search.feed(np.concatenate(parts))] == [[0, 1]]
    assert [[word.label for word in s] for s in search.flush()] == [[2]]
