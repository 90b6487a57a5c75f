"""The public `Model`."""

import json
import os
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from harken.audio.clips import Audio, audio_blocks, load_clip
from harken.decode.grammar import Grammar
from harken.errors import HarkenError
from harken.files import write_whole
from harken.methods.base import DEFAULT_SENSITIVITY, ListenOptions, Recognizer
from harken.modelfile import FORMAT_VERSION, ModelFile, read_model, write_model
from harken.results import Classification, Progress, Result, TrainingReport, no_progress
from harken.stream import Stream, joined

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
        self.method, self.recognizer = method, recognizer
        self.language, self.report = language, report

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
        write_model(Path(path), self.stored())

    def stored(self) -> ModelFile:
        """The model as plain data, which `restore_model` takes."""
        return ModelFile(
            self.method, self.recognizer.labels, self.language, self.recognizer.store()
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
        if probabilities.shape != (len(self.labels),) or not np.isfinite(probabilities).all():
            raise HarkenError("the model is damaged; it gives no probability for each label")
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
        progress: Progress = no_progress,
    ) -> Iterator[Result]:
        """What a stream would give for a recording of any length, one result at a time."""
        stream = None
        for block, rate in audio_blocks(audio, sample_rate=sample_rate):
            stream = stream or self.stream(
                rate, grammar=grammar, reject=reject, sensitivity=sensitivity, mask=mask
            )
            yield from stream.feed(block)
            progress("Seconds heard", int(stream.seconds), 0)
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
        return joined(
            self.results(
                audio,
                sample_rate=sample_rate,
                grammar=grammar,
                reject=reject,
                sensitivity=sensitivity,
                mask=mask,
            )
        )

    def _masked(self, mask: Any) -> Recognizer:
        return self.recognizer if mask is None else self.recognizer.with_mask(mask)


def load(path: PathLike) -> Model:
    """Open a model that `Model.save` or `harken train` wrote."""
    return restore_model(read_model(Path(path)), os.fspath(path))


def restore_model(saved: ModelFile, name: str) -> Model:
    """The model that untrusted plain data describes. Errors call it name."""
    if saved.method not in METHODS:
        raise HarkenError(f"{name}: uses the method {saved.method!r}, which needs a newer harken")
    restore = import_module(f"{METHODS[saved.method]}.recognizer").restore
    try:
        recognizer = restore(saved.labels, saved.stored)
    except KeyError as error:
        raise HarkenError(f"{name}: the model is damaged: it lacks {error}") from error
    except (
        IndexError,
        TypeError,
        ValueError,
        ArithmeticError,
        AttributeError,
        HarkenError,
    ) as error:
        raise HarkenError(f"{name}: the model is damaged: {error}") from error
    return Model(saved.method, recognizer, language=saved.language)
