import json
import os
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors.numpy import save

import harken
from harken import HarkenError, modelfile
from harken.methods.base import Stored
from harken.modelfile import ModelFile, read_model, write_model
from tests import tone_method

ARRAYS = {
    "matrix": np.arange(6, dtype=np.float32).reshape(2, 3).T,
    "scalar": np.array(3),
    "none": np.zeros((0, 4), np.uint8),
}
SAVED = ModelFile("fewshot", ("įjunk", "قف"), "lt", Stored({"a": [1.5, None]}, ARRAYS))
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner),
    max_leaves=4,
)


@pytest.fixture
def path(tmp_path, monkeypatch):
    tone_method.install(monkeypatch.setitem)
    return tmp_path / "m.harken"


def check_same(read):
    assert replace(read, stored=None) == replace(SAVED, stored=None)
    assert read.stored.settings == SAVED.stored.settings
    np.testing.assert_equal(read.stored.arrays, ARRAYS)


@pytest.mark.parametrize("name", ["m.harken", os.fsdecode(b"caf\xe9: 1")])
def test_round_trip(tmp_path, name):
    write_model(tmp_path / name, SAVED)
    check_same(read_model(tmp_path / name))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"<!DOCTYPE html><html>Not found</html>", "is not a harken model"),
        (save({"weights": np.zeros(3)}), "is not a harken model"),
        (save({}, {"harken": json.dumps({"format": 2})}), "format 2, which is newer.*upgrade"),
        (save({}, {"harken": "[" * 100_000}), "is not a harken model"),
    ],
    ids=range(5),
)
def test_what_is_no_model_is_named(path, content, message):
    path.write_bytes(content)
    with pytest.raises(HarkenError, match=rf"m\.harken: .*{message}"):
        harken.load(path)


def test_the_size_limit_holds_both_ways(path, monkeypatch):
    write_model(path, SAVED)
    monkeypatch.setattr(modelfile, "MAX_MODEL_BYTES", 100)
    for action in (lambda: read_model(path), lambda: write_model(path, SAVED)):
        with pytest.raises(HarkenError, match="limit"):
            action()


def test_no_cut_or_changed_byte_gives_another_model(path):
    write_model(path, SAVED)
    whole = path.read_bytes()
    for place in range(len(whole)):
        changed = (
            whole[:place] + bytes([whole[place] ^ bit]) + whole[place + 1 :] for bit in (1, 4)
        )
        for content in (whole[:place], *changed):
            path.write_bytes(content)
            try:
                read = read_model(path)
            except HarkenError:
                continue
            check_same(read)


@pytest.mark.parametrize("shape", [[0, 1 << 62, 1 << 62], [0] * 70, [1 << 40], [0, 1 << 63]])
@pytest.mark.parametrize("kind", ["F32", "BF16", "F8_E4M3"])
def test_odd_arrays_are_refused(path, shape, kind):
    array = {"dtype": kind, "shape": shape, "data_offsets": [0, 0]}
    header = json.dumps({"__metadata__": {"harken": '{"format": 1}'}, "a": array}).encode()
    path.write_bytes(len(header).to_bytes(8, "little") + header)
    with pytest.raises(HarkenError, match="not a harken model"):
        read_model(path)


@settings(max_examples=60)
@given(st.sampled_from(["method", "labels", "language"]), JSON)
def test_any_header_with_a_right_checksum_gives_a_model_or_our_error(path, field, value):
    write_model(path, replace(tone_method.model("on").stored(), **{field: value}))
    try:
        model = harken.load(path)
    except HarkenError as error:
        assert str(path) in str(error)
    else:
        assert isinstance(model.classify(np.ones(9), sample_rate=16_000).label, str)
        assert model.language is None or isinstance(model.language, str)


@pytest.mark.parametrize("arrays", [{}, {"pitches": np.zeros(9, np.int64)}])
def test_arrays_that_do_not_fit_are_damage(path, arrays):
    write_model(path, replace(SAVED, stored=Stored({}, arrays)))
    with pytest.raises(HarkenError, match=r"damaged.*pitches"):
        harken.load(path)
