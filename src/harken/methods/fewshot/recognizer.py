"""A trained few-shot model."""

import math
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from harken.audio.samples import Samples
from harken.decode.grammar import Grammar
from harken.decode.graph import StateGraph
from harken.errors import HarkenError
from harken.methods.base import ListenOptions, Recognizer, Stored
from harken.methods.fewshot.confidence import logit
from harken.methods.fewshot.ear import Ear
from harken.methods.fewshot.encoder import Floats, shared_encoder
from harken.methods.fewshot.estimate import MOST_STATES
from harken.methods.fewshot.frontend import RATE, clip_mel
from harken.methods.fewshot.judge import Judge, patience_for
from harken.methods.fewshot.listener import FewShotListener
from harken.methods.fewshot.proposer import Proposer
from harken.methods.fewshot.sound_listener import SoundListener
from harken.methods.fewshot.spotting import Decoys, no_decoys, stream_graph
from harken.methods.fewshot.stage import Stage, restore_stage
from harken.methods.fewshot.word_listener import WordListener


class FewShot(Recognizer):
    """The main stage labels clips and judges what the cheap one proposes in a stream."""

    sample_rate = RATE

    def __init__(
        self, labels: tuple[str, ...], size: str, main: Stage, cheap: Stage, decoys: Decoys
    ) -> None:
        self.labels, self.size, self.main, self.cheap, self.decoys = (
            labels,
            size,
            main,
            cheap,
            decoys,
        )
        self._judge = lru_cache(8)(self._new_judge)

    def probabilities(self, samples: Samples) -> Floats:
        return self.main.probabilities(*self.main.encoder.encode(clip_mel(samples)))

    def listener(self, options: ListenOptions) -> FewShotListener:
        threshold = logit(1 - options.sensitivity) if options.reject else -math.inf
        parts: list[WordListener | SoundListener] = []
        if self.main.words.labels or options.grammar:
            judge = self._judge(options.grammar, options.reject)
            proposer = Proposer(self.cheap, self._cheap_graph, reject=options.reject)
            parts.append(WordListener(self.labels, proposer, judge, threshold=threshold))
        if self.main.sounds and not options.grammar:
            parts.append(SoundListener(self.labels, (self.cheap, self.main), threshold=threshold))
        return FewShotListener(Ear(self.cheap.encoder if self.main.words.labels else None), parts)

    @cached_property
    def _cheap_graph(self) -> StateGraph:
        return stream_graph(self.cheap.words, no_decoys(self.cheap.words), None)

    def _new_judge(self, grammar: Grammar | None, reject: bool) -> Judge:
        for arc in grammar.graph.arcs if grammar else ():
            if grammar and not self.main.words.columns(arc.label):
                raise HarkenError(
                    f"{grammar.name}: {self.labels[arc.label]!r} is a sound, and a grammar holds only words"
                )
        decoys = self.decoys if reject else no_decoys(self.main.words)
        graph = stream_graph(self.main.words, decoys, grammar)
        return Judge(
            self.main, decoys, grammar, graph, reject, patience_for(grammar, reject=reject)
        )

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
        return Stored({"encoder": self.size}, arrays)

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
    return FewShot(
        labels, str(stored.settings["encoder"]), main, cheap, Decoys(first, means.clip(-1, 1))
    )
