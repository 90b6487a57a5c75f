"""Accuracy against the share of states that the default decoder scores."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from harken.decode.viterbi import MAX_LIVE, Decoder, segments
from harken.experiments.masks.corpus import Utterance
from harken.methods.missing_data.frontend import MARGIN, Heard
from harken.methods.missing_data.listener import BEAM, most_live
from harken.methods.missing_data.recognizer import MaskRecognizer
from harken.methods.missing_data.scorers import SoftScorer
from harken.metrics.words import total_word_errors


class Point(NamedTuple):
    """A setting, the share of states that it scores in a frame, and word accuracy from 0 to 1."""

    setting: str
    share: float
    accuracy: float


def pruning_curve(
    recognizer: MaskRecognizer,
    utterances: Sequence[Utterance],
    *,
    parts: Sequence[int] = (4, 6, 10),
) -> list[Point]:
    """Decode whole clips with no beam, with the default, and with 1 / parts of the paths live."""
    graph, states = recognizer.any_words, len(recognizer.models.mixtures)
    settings = {
        "no beam": (math.inf, MAX_LIVE),
        "beam alone": (BEAM, MAX_LIVE),
        "default": (BEAM, most_live(graph)),
        **{f"1/{part} live": (BEAM, max(states // part, 2)) for part in parts},
    }
    clips = [Heard.of(each.noisy, recognizer.sample_rate, margin=MARGIN) for each in utterances]
    frames, points = sum(len(heard.power) for heard in clips), []
    for setting, (beam, live) in settings.items():
        scorer, sentences = SoftScorer(recognizer.speech), []
        for heard in clips:
            decoder = Decoder(graph, history=len(heard.power), beam=beam, max_live=live)
            scorer.advance(decoder, heard, slice(None))
            path = decoder.final_path(decoder.frames) or decoder.best_path(decoder.frames)
            sentences.append(
                [recognizer.labels[s.label] for s in segments(graph, path) if s.label >= 0]
            )
        errors = total_word_errors([each.words for each in utterances], sentences)
        points.append(Point(setting, scorer.scored / frames / states, errors.accuracy))
    return points
