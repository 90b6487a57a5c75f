"""A trained few-shot model."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from typing import Any

import numpy as np

from harken.audio.samples import Samples
from harken.decode.grammar import Grammar
from harken.decode.graph import StateGraph
from harken.errors import HarkenError
from harken.methods.base import ListenOptions, Recognizer, Stored
from harken.methods.fewshot.ear import Ear
from harken.methods.fewshot.encoder import Floats, shared_encoder
from harken.methods.fewshot.estimate import MOST_STATES
from harken.methods.fewshot.frontend import RATE, clip_mel
from harken.methods.fewshot.judge import Judge
from harken.methods.fewshot.listener import FewShotListener
from harken.methods.fewshot.proposer import Proposer
from harken.methods.fewshot.sound_listener import SoundListener
from harken.methods.fewshot.spotting import Decoys, no_decoys, stream_graph
from harken.methods.fewshot.stage import Stage, restore_stage
from harken.methods.fewshot.word_listener import WordListener
from harken.methods.odds import logit


@dataclass(frozen=True, eq=False)
class FewShot(Recognizer):
    """The main stage labels clips and judges what the cheap one proposes in a stream.

    A model that `is_connected` learned from transcripts, so it expects its words in strings.
    """

    labels: tuple[str, ...]
    size: str
    main: Stage
    cheap: Stage
    decoys: Decoys
    is_connected: bool = False
    sample_rate: int = RATE

    def probabilities(self, samples: Samples) -> Floats:
        return self.main.probabilities(*self.main.encoder.encode(clip_mel(samples)))

    def listener(self, options: ListenOptions) -> FewShotListener:
        threshold = logit(1 - options.sensitivity) if options.reject else -math.inf
        parts: list[WordListener | SoundListener] = []
        if self.main.words.labels or options.grammar:
            judge = self._judge(options.grammar, options.reject)
            proposer = Proposer(
                self.cheap, self._cheap_graph, self.main.caution, reject=options.reject
            )
            parts.append(WordListener(self.labels, proposer, judge, threshold=threshold))
        if self.main.sounds and not options.grammar:
            parts.append(SoundListener(self.labels, (self.cheap, self.main), threshold=threshold))
        return FewShotListener(Ear(self.cheap.encoder if self.main.words.labels else None), parts)

    @cached_property
    def _cheap_graph(self) -> StateGraph:
        return stream_graph(self.cheap.words, no_decoys(self.cheap.words), None)

    @cached_property
    def _judge(self) -> Callable[[Grammar | None, bool], Judge]:
        return lru_cache(8)(partial(_new_judge, self.main, self.decoys, self.is_connected))

    def store(self) -> Stored:
        arrays = {
            "main.encoder": self.main.encoder.graph,
            **self.main.arrays("main."),
            **self.cheap.arrays("cheap."),
            "decoys.first": self.decoys.first,
            "decoys.means": self.decoys.means,
        }
        if self.cheap.encoder is not self.main.encoder:
            arrays["cheap.encoder"] = self.cheap.encoder.graph
        return Stored({"encoder": self.size, "connected": self.is_connected}, arrays)

    def describe(self) -> dict[str, Any]:
        spoken = set(self.main.words.labels)
        return {
            "encoder": self.size,
            "sounds": [label for number, label in enumerate(self.labels) if number not in spoken],
            "states": len(self.main.words.means),
            "false_alarms_learned": len(self.decoys.first) - 1,
        }

    def export(self) -> bytes:
        from harken.methods.fewshot.export import export_graph

        return export_graph(self.main)


def _new_judge(
    main: Stage, decoys: Decoys, is_connected: bool, grammar: Grammar | None, reject: bool
) -> Judge:
    sentences = main.words.loop if is_connected and reject else None
    if grammar:
        sentences = grammar.graph
        for label in sorted({arc.label for arc in sentences.arcs} - set(main.words.labels)):
            raise HarkenError(f"{grammar.name}: {grammar.labels[label]!r} is a sound, not a word")
    judge = Judge(main, decoys if reject else no_decoys(main.words), sentences, reject)
    _ = judge.graph  # A grammar that is too large is refused now, and not at its first word.
    return judge


def restore(labels: tuple[str, ...], stored: Stored) -> FewShot:
    """The model that `FewShot.store` gave."""
    encoder = cheap_encoder = shared_encoder(stored.array("main.encoder", np.uint8, None))
    if "cheap.encoder" in stored.arrays:
        cheap_encoder = shared_encoder(stored.array("cheap.encoder", np.uint8, None))
    try:
        main = restore_stage(stored, "main.", encoder, len(labels))
        cheap = restore_stage(stored, "cheap.", cheap_encoder, len(labels))
    except HarkenError as error:
        raise ValueError("its encoder does not run") from error
    first = stored.array("decoys.first", np.int32, None)
    states = np.diff(first.astype(np.int64))
    if (
        first[0]
        or ((states < 1) | (states > MOST_STATES)).any()
        or main.words.labels != cheap.words.labels
    ):
        raise ValueError("its states are out of order")
    means = stored.array("decoys.means", np.float32, first[-1], main.words.means.shape[1])
    size, is_connected = str(stored.settings["encoder"]), bool(stored.settings["connected"])
    return FewShot(labels, size, main, cheap, Decoys(first, means.clip(-1, 1)), is_connected)
