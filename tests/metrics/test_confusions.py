from harken.metrics.confusions import Confusion, confusions


def test_counts_and_worst_pairs():
    table = confusions(list("aaaabbc"), list("abbcbbd"))
    assert table.labels == list("abcd")
    assert table.matrix == [[1, 2, 1, 0], [0, 2, 0, 0], [0, 0, 0, 1], [0, 0, 0, 0]]
    assert table.accuracy.value == 3 / 7
    assert table.worst(2) == [Confusion("a", "b", 2, 4), Confusion("a", "c", 1, 4)]
