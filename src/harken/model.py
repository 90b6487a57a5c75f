"""The public `Model`."""

import json
import os
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from harken.audio.clips import Audio, array_rate, load_clip
from harken.audio.read import read_blocks
from harken.decode.grammar import Grammar
from harken.errors import HarkenError
from harken.files import write_whole
from harken.methods.base import DEFAULT_SENSITIVITY, ListenOptions, Recognizer
from harken.modelfile import FORMAT_VERSION, ModelFile, read_model, write_model
from harken.results import Classification, Result, TrainingReport
from harken.stream import Stream

PathLike = str | os.PathLike[str]
METHODS = {
    "fewshot": "harken.methods.fewshot",
    "cnn": "harken.methods.cnn",
    "missing-data": "harken.methods.missing_data",
}


class Model:
    """Labels clips and finds words in recordings and streams. Threads can share one."""

    def __init__(
        self,
        method: str,
        recognizer: Recognizer,
        *,
        language: str | None = None,
        report: TrainingReport | None = None,
    ) -> None:
        self.method, self.recognizer, self.language, self.report = (
            method,
            recognizer,
            language,
            report,
        )

    def __repr__(self) -> str:
        return f"<harken.Model {self.method}, {len(self.labels)} labels>"

    @property
    def labels(self) -> list[str]:
        """The labels, in NFC."""
        return list(self.recognizer.labels)

    @property
    def sample_rate(self) -> int:
        """The rate that the model works at. Audio at other rates is converted."""
        return self.recognizer.sample_rate

    def info(self) -> dict[str, Any]:
        """Facts about the model, ready for JSON."""
        return {
            "method": self.method,
            "format": FORMAT_VERSION,
            "labels": self.labels,
            "language": self.language,
            "sample_rate": self.sample_rate,
            **self.recognizer.describe(),
        }

    def save(self, path: PathLike) -> None:
        """Write the model as one file. If that fails, what was at path stays whole."""
        stored = self.recognizer.store()
        write_model(
            Path(path), ModelFile(self.method, self.recognizer.labels, self.language, stored)
        )

    def export(self, path: PathLike) -> None:
        """Write one ONNX file from `audio` [1, samples] to `probabilities` [1, labels]."""
        import onnx

        graph = onnx.ModelProto.FromString(self.recognizer.export())
        facts = {"labels": json.dumps(self.labels), "sample_rate": str(self.sample_rate)}
        onnx.helper.set_model_props(graph, facts)
        write_whole(Path(path), graph.SerializeToString())

    def classify(
        self, audio: Audio, *, sample_rate: int | None = None, mask: Any = None
    ) -> Classification:
        """The best label for one clip: a path, or an array at sample_rate. It never rejects."""
        samples = load_clip(audio, self.sample_rate, sample_rate=sample_rate)
        probabilities = self._masked(mask).probabilities(samples)
        best = int(np.argmax(probabilities))
        by_label = dict(zip(self.labels, probabilities.tolist(), strict=True))
        return Classification(self.labels[best], float(probabilities[best]), by_label)

    def grammar(self, source: PathLike | Grammar) -> Grammar:
        """Compile a JSGF file, or JSGF text, for this model, so that many calls can share it."""
        from harken.decode.jsgf import load_grammar

        return load_grammar(source, self.recognizer.labels)

    def stream(
        self,
        sample_rate: int = 16_000,
        *,
        grammar: PathLike | Grammar | None = None,
        reject: bool = True,
        sensitivity: float = DEFAULT_SENSITIVITY,
        mask: Any = None,
    ) -> Stream:
        """A new stream. Sensitivity, from 0 to 1, trades misses for false alarms."""
        if not 0 <= sensitivity <= 1:
            raise HarkenError(f"sensitivity must be from 0 to 1, not {sensitivity}")
        compiled = None if grammar is None else self.grammar(grammar)
        return Stream(self._masked(mask), sample_rate, ListenOptions(compiled, reject, sensitivity))

    def results(
        self,
        audio: Audio,
        *,
        sample_rate: int | None = None,
        grammar: PathLike | Grammar | None = None,
        reject: bool = True,
        sensitivity: float = DEFAULT_SENSITIVITY,
        mask: Any = None,
    ) -> Iterator[Result]:
        """What a stream would give for a recording of any length, one result at a time."""
        is_path = isinstance(audio, str | os.PathLike)
        blocks = read_blocks(Path(audio)) if is_path else [(audio, array_rate(sample_rate))]  # type: ignore[arg-type]
        stream = None
        for block, rate in blocks:
            stream = stream or self.stream(
                rate, grammar=grammar, reject=reject, sensitivity=sensitivity, mask=mask
            )
            yield from stream.feed(block)
        if stream:
            yield from stream.flush()

    def recognize(
        self,
        audio: Audio,
        *,
        sample_rate: int | None = None,
        grammar: PathLike | Grammar | None = None,
        reject: bool = True,
        sensitivity: float = DEFAULT_SENSITIVITY,
        mask: Any = None,
    ) -> Result:
        """All the words in a recording of any length, as one result."""
        results = list(
            self.results(
                audio,
                sample_rate=sample_rate,
                grammar=grammar,
                reject=reject,
                sensitivity=sensitivity,
                mask=mask,
            )
        )
        return Result(
            tuple(word for result in results for word in result.words),
            tuple(tag for result in results for tag in result.tags),
            {name: value for result in results for name, value in result.slots.items()},
        )

    def _masked(self, mask: Any) -> Recognizer:
        return self.recognizer if mask is None else self.recognizer.with_mask(mask)


def load(path: PathLike) -> Model:
    """Open a model that `Model.save` or `harken train` wrote."""
    saved = read_model(Path(path))
    if saved.method not in METHODS:
        raise HarkenError(f"{path}: uses the method {saved.method!r}, which needs a newer harken")
    restore = import_module(f"{METHODS[saved.method]}.recognizer").restore
    try:
        recognizer = restore(saved.labels, saved.stored)
    except (LookupError, TypeError, ValueError, ArithmeticError) as error:
        raise HarkenError(f"{path}: the model is damaged: {error}") from error
    return Model(saved.method, recognizer, language=saved.language)
