from harken.decode.grammar import Arc, Grammar, Step, any_word, transcript, word_loop


def test_the_ready_made_graphs():
    assert any_word(2).arcs == (Arc(0, 1, 0), Arc(0, 2, 1))
    assert any_word(2).finals == {1, 2}
    assert word_loop(2).arcs == (Arc(0, 0, 0), Arc(0, 0, 1))
    assert transcript([4, 4]).arcs == (Arc(0, 1, 4), Arc(1, 2, 4))
    assert transcript([4, 4]).finals == {2}


def test_free_loops_and_dead_ends_are_dropped():
    steps = [[Step(2), Step(4, 1)], [], [Step(3)], [Step(2), Step(1, 0, -1.0)], []]
    grammar = Grammar("g", ("a", "b"), steps)
    assert grammar.graph.arcs == (Arc(0, 1, 0, -1.0),)
    assert [grammar.accepts(words) for words in ("", "a", "b", "aa")] == [False, True, False, False]
