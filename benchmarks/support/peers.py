"""openWakeWord's embedding with several heads, and PocketSphinx, given what harken is given."""

import zlib
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.support.corpora import RATE, audio, labels_of
from harken.audio.pauses import active_level
from harken.audio.samples import Samples
from harken.data.clip import Clip
from harken.decode.grammar import any_word, transcript
from harken.decode.graph import Chain, build_graph
from harken.decode.viterbi import Decoder, align
from harken.methods.fewshot.copies import Spoiling
from harken.methods.fewshot.frontend import STEP
from harken.methods.fewshot.takes import cropped_take

HOP, SPAN = 1280, 12_400
"""The embedding has one vector for every HOP samples, which sees SPAN of them."""
_PADDING = 6 * HOP
Classifier = Callable[[Samples], str]
_embedded: dict[tuple[int, int], np.ndarray] = {}


@cache
def audio_features():
    from openwakeword.utils import AudioFeatures

    return AudioFeatures()


def pcm(samples: Samples) -> np.ndarray:
    return (samples.clip(-1, 1) * 32767).astype(np.int16)


def embed_stream(samples: Samples) -> np.ndarray:
    """(vectors, 96) for a recording of any length."""
    key, block = (zlib.crc32(samples), len(samples)), 100 * HOP
    if key not in _embedded:
        starts = range(0, len(samples) - SPAN - 400, block)
        parts = (
            audio_features()._get_embeddings(pcm(samples[a : a + block + SPAN])) for a in starts
        )
        _embedded[key] = np.concatenate([np.atleast_2d(part)[:100] for part in parts])
    return _embedded[key]


def at_speech_level(samples: Samples) -> Samples:
    """The peers depend on the level, so they get every clip at one ordinary level."""
    return samples * np.float32(0.05 / max(active_level(samples, RATE), 1e-9))


def embed(samples: Samples) -> np.ndarray:
    return embed_stream(np.pad(at_speech_level(samples), _PADDING))


def copies_of(clip: Clip) -> tuple[list[Samples], range]:
    """The take and the three noisy copies that harken makes of it, and its loud samples."""
    take = cropped_take(clip, "", audio(clip.path))
    loud = range(take.loud[0] * STEP, (take.loud[-1] + 1) * STEP)
    return [Spoiling((), 0).copy(take, number) for number in range(4)], loud


def embedding_heads(takes: Sequence[Clip], *, ordered: bool = True) -> dict[str, Classifier]:
    """Every head that is worth trying. Benchmarks quote the best of them in each cell."""
    copies = [copies_of(clip) for clip in takes]
    vectors = [[embed(samples) for samples in own] for own, _ in copies]
    heads = {}
    for used in (4, 1):
        pooled = [_pool(v) for own in vectors for v in own[:used]]
        said = [clip.label for clip in takes for _ in range(used)]
        for name, head in {
            "logistic": make_pipeline(StandardScaler(), LogisticRegression(C=0.1, max_iter=500)),
            "discriminant": LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.3),
        }.items():
            head.fit(pooled, said)
            heads[f"{name} on {used} copies"] = lambda x, head=head: head.predict(
                [_pool(embed(x))]
            )[0]
    for states, shrinkage in ((4, 0.2), (8, 0.2), (8, 0.5)) if ordered else ():
        heads[f"HMM of {states}, {shrinkage}"] = _hmm(
            takes, vectors, [loud for _, loud in copies], states, shrinkage
        )
    return heads


def _pool(vectors: np.ndarray) -> np.ndarray:
    return np.concatenate([vectors.mean(axis=0), vectors.std(axis=0), vectors.max(axis=0)])


def _hmm(
    takes: Sequence[Clip], vectors: list, spans: list[range], states: int, shrinkage: float
) -> Classifier:
    labels, gaps = labels_of(takes), [Chain([0])]
    chains = [Chain(range(1 + states * i, 1 + states * (i + 1))) for i in range(len(labels))]
    graphs = [build_graph(transcript([labels.index(clip.label)]), chains, gaps) for clip in takes]
    paths = []
    for clip, own, loud in zip(takes, vectors, spans, strict=True):
        middles = np.arange(len(own[0])) * HOP + SPAN / 2 - _PADDING
        place = np.floor((middles - loud.start + 2 * HOP) / (len(loud) + 4 * HOP) * states).astype(
            int
        )
        paths.append(
            np.where(
                (place >= 0) & (place < states), 1 + states * labels.index(clip.label) + place, 0
            )
        )
    x = np.concatenate([own[copy] for copy in range(4) for own in vectors])
    for _ in range(4):
        members = np.eye(1 + states * len(labels))[np.tile(np.concatenate(paths), 4)]
        means = members.T @ x / np.maximum(members.sum(axis=0), 1)[:, None]
        spread = np.cov((x - members @ means).T)
        spread = (1 - shrinkage) * spread + shrinkage * np.trace(spread) / len(spread) * np.eye(
            len(spread)
        )
        weights = np.linalg.solve(spread, means.T)
        bias = -0.5 * (means * weights.T).sum(axis=1)
        found = (
            align(graph, own[0] @ weights + bias)
            for graph, own in zip(graphs, vectors, strict=True)
        )
        paths = [
            np.concatenate([s.columns for s in f]) if f else p
            for f, p in zip(found, paths, strict=True)
        ]
    graph = build_graph(any_word(len(labels)), chains, gaps)

    def classify(samples: Samples) -> str:
        decoder = Decoder(graph, history=2)
        decoder.feed(embed(samples) @ weights + bias)
        return labels[decoder.junction_scores()[1:].argmax()]

    return classify


def pocketsphinx(
    words: Sequence[str], *, repeat: bool = False, insertion: float = 0.65
) -> Classifier:
    """Its English model under a grammar of the words. It learns nothing from takes."""
    from pocketsphinx import Decoder as Sphinx

    decoder = Sphinx(lm=None, loglevel="FATAL", wip=insertion, bestpath=False)
    decoder.add_jsgf_string(
        "words", f"#JSGF V1.0; grammar g; public <s> = ({' | '.join(words)}){'+' * repeat};"
    )
    decoder.activate_search("words")

    def recognise(samples: Samples) -> str:
        decoder.start_utt()
        decoder.process_raw(pcm(at_speech_level(samples)).tobytes(), full_utt=True)
        decoder.end_utt()
        return decoder.hyp().hypstr if decoder.hyp() else ""

    return recognise


def wake_head(
    takes: Sequence[Clip], others: Sequence[Samples]
) -> Callable[[Samples], list[tuple[float, float]]]:
    """A logistic head on openWakeWord's usual 16 vectors. It gives each peak's time and score."""
    rng, wanted = np.random.default_rng(0), []
    for clip in takes:
        copies, loud = copies_of(clip)
        for samples, shift in ((at_speech_level(c), s) for c in copies for s in (0, 640)):
            hiss = rng.normal(0, samples[:800].std() + 1e-5, len(samples) + 3 * RATE).astype(
                np.float32
            )
            hiss[2 * RATE + shift : 2 * RATE + shift + len(samples)] = samples
            last = (2 * RATE + shift + loud.stop - SPAN) // HOP - 15
            wanted += list(_stacked(embed_stream(hiss))[last + 1 : last + 4])
    unwanted = np.concatenate([_stacked(embed_stream(samples))[::3] for samples in others])
    head = make_pipeline(
        StandardScaler(), LogisticRegression(C=0.01, class_weight="balanced", max_iter=200)
    )
    head.fit(np.concatenate([wanted, unwanted]), [1] * len(wanted) + [0] * len(unwanted))

    def peaks(samples: Samples) -> list[tuple[float, float]]:
        from scipy.signal import find_peaks

        scores = head.decision_function(_stacked(embed_stream(samples)))
        return [
            (((i + 15) * HOP + SPAN) / RATE, float(scores[i]))
            for i in find_peaks(scores, distance=15)[0]
        ]

    return peaks


def _stacked(vectors: np.ndarray) -> np.ndarray:
    return np.lib.stride_tricks.sliding_window_view(vectors, (16, 96)).reshape(-1, 16 * 96)
