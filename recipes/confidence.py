"""Learn the rule that turns the evidence for a word into its confidence.

It teaches many small models from the allowed speech, runs each over held-out takes and over talk,
and fits a logistic regression that tells the two apart.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import soxr
from sklearn.linear_model import LogisticRegression

from harken.audio.noise import scale_noise
from harken.audio.pauses import active_level
from harken.audio.samples import Samples
from harken.data.clip import Clip
from harken.decode.viterbi import align
from harken.methods.fewshot.confidence import evidence
from harken.methods.fewshot.copies import Spoiling
from harken.methods.fewshot.encoder import Encoder, Floats, Heard
from harken.methods.fewshot.estimate import Example, estimate, learn, scatter
from harken.methods.fewshot.frontend import MEL, RATE, STEP, STEP_SECONDS, clip_mel
from harken.methods.fewshot.spotting import no_decoys, stream_graph, stream_scores
from harken.methods.fewshot.takes import cropped_take
from harken.methods.fewshot.words import Words
from recipes.alignments import COMMAND_WORDS, Aligned
from recipes.examples import Spoiler, speech, stretched

TALK_MINUTES = 60
PIECE_STEPS = 90
PHRASES, TAKES_A_PHRASE, TRIALS_A_PHRASE = 64, 10, 10
TAKE_COUNTS = (1, 2, 3, 5, 5, 5, 9)
AMID_TALK, HALTING, SLOW = 0.2, 0.1, 0.15
"""The shares of trials that touch other talk, have a pause inside, and are slowed down."""
FALSE_ALARMS_AN_HOUR = 0.3
"""What each label of these models raises in talk at a confidence of one half."""

Phrase = tuple[str, ...]
Sayings = dict[str, dict[str, list[Samples]]]
"""The audio of each word, by word and speaker."""


@dataclass(frozen=True)
class Talk:
    heard: Heard
    words: dict[str, list[int]]
    """The middle step of each time that each word is said."""


def learn_rule(encoder: Encoder, aligned: list[Aligned], spoiler: Spoiler) -> Floats:
    talk, sayings = _talk(encoder, aligned, spoiler), _sayings(aligned)
    true, false, models = [], [], 0
    for phrase in _phrases(sayings, spoiler.rng):
        for words, trials in _models(phrase, sayings, encoder, spoiler):
            models += 1
            said = np.array(
                [step for word in phrase for step in talk.words.get(word, [])] or [-999]
            )
            false += [
                row for step, row in _found(words, talk.heard) if np.abs(said - step).min() > 40
            ]
            candidates = ([row for _, row in _found(words, heard)] for heard in trials)
            true += [max(rows, key=lambda row: row[2]) for rows in candidates if rows]
    return fit_rule(np.array(true), np.array(false), models * len(talk.heard) * STEP_SECONDS / 3600)


def fit_rule(true: Floats, false: Floats, hours: float) -> Floats:
    rows = np.concatenate([true, false])[:, 1:]
    scale = rows.std(axis=0)
    is_true = np.arange(len(rows)) < len(true)
    weights = (
        LogisticRegression(C=0.3, max_iter=2000)
        .fit((rows - rows.mean(axis=0)) / scale, is_true)
        .coef_[0]
        / scale
    )
    threshold = np.sort(false[:, 1:] @ weights)[-round(FALSE_ALARMS_AN_HOUR * hours)]
    print(
        f"missed {np.mean(true[:, 1:] @ weights < threshold):.1%} of {len(true)}; {hours:.0f} label-hours of talk"
    )
    return np.array([-threshold, *weights], np.float32)


def _found(words: Words, heard: Heard) -> list[tuple[int, Floats]]:
    """The middle step and the evidence of each candidate."""
    graph = stream_graph(words, no_decoys(words), None)
    parts = align(graph, stream_scores(words.matches(heard), heard, reject=True), beam=4) or []
    return [
        ((p.start + p.end) // 2, evidence(words, p, heard, range(len(heard))))
        for p in parts
        if p.label >= 0
    ]


def _talk(encoder: Encoder, aligned: list[Aligned], spoiler: Spoiler) -> Talk:
    """Read speech, half of it spoiled, encoded in pieces as long as those that the second pass sees."""
    pieces, words, steps = [], defaultdict(list), 0
    read = [a for a in aligned if "librispeech" in a.clip.path.parts]
    for number in spoiler.rng.permutation(len(read)):
        samples = speech(read[number].clip.path)
        mel = clip_mel(
            spoiler.spoil(samples, snr_db=spoiler.rng.uniform(5, 25)) if number % 2 else samples
        )
        for word, start, end in read[number].words:
            words[word].append(steps + (start + end) // 4)
        for piece in np.array_split(mel.reshape(-1, 2, 80), max(len(mel) // (2 * PIECE_STEPS), 1)):
            pieces.append(encoder.encode(piece.reshape(-1, 80))[0].values)
        steps += len(mel) // 2
        if steps * STEP_SECONDS > 60 * TALK_MINUTES:
            break
    return Talk(Heard(np.concatenate(pieces)), words)


def _sayings(aligned: list[Aligned]) -> Sayings:
    """Words that were said with care: the commands, and AN4's."""
    sayings: Sayings = defaultdict(lambda: defaultdict(list))
    for a in aligned:
        for word, start, end in a.words if "librispeech" not in a.clip.path.parts else ():
            cut = speech(a.clip.path)[max(start - 1, 0) * MEL.hop : (end + 1) * MEL.hop]
            if end - start >= 25:
                sayings[word][str(a.clip.speaker)].append(
                    cut / max(active_level(cut, RATE), 1e-6) * 0.05
                )
    return sayings


def _phrases(sayings: Sayings, rng: np.random.Generator) -> list[Phrase]:
    """Single words, and two or three that the same speakers said, to be spliced."""
    common = sorted(w for w in sayings if len(sayings[w]) >= 24 and w not in COMMAND_WORDS)
    phrases = [
        (word,) for word in (*COMMAND_WORDS, *COMMAND_WORDS, *[w for w in common if len(w) > 3])
    ]
    phrases = phrases[: PHRASES // 2]
    while len(phrases) < PHRASES:
        phrase = tuple(rng.choice(common, rng.choice([2, 2, 3]), replace=False).tolist())
        phrases += [phrase] if len(_speakers(phrase, sayings)) >= 20 else []
    return phrases


def _speakers(phrase: Phrase, sayings: Sayings) -> list[str]:
    return sorted(set.intersection(*(set(sayings[word]) for word in phrase)))


def _say(phrase: Phrase, speaker: str, sayings: Sayings, rng: np.random.Generator) -> Samples:
    cuts = [sayings[word][speaker] for word in phrase]
    samples = np.concatenate([own[rng.integers(len(own))] for own in cuts])
    samples = soxr.resample(samples, RATE * rng.uniform(0.94, 1.06), RATE)
    samples = np.pad(
        samples * np.minimum(1, np.bartlett(len(samples)) * len(samples) / 200), 16 * STEP
    )
    return (samples + rng.normal(0, 1e-4, len(samples))).astype(np.float32)


def _models(
    phrase: Phrase, sayings: Sayings, encoder: Encoder, spoiler: Spoiler
) -> Iterator[tuple[Words, list[Heard]]]:
    """Models of the phrase from several speakers' takes and from one's, each with other speakers' trials."""
    rng = spoiler.rng
    speakers = rng.permutation(_speakers(phrase, sayings)).tolist()
    trials = [
        _trial(_say(phrase, s, sayings, rng), encoder, spoiler) for s in speakers[-TRIALS_A_PHRASE:]
    ]
    count = rng.choice(TAKE_COUNTS)
    teachers = speakers[:TAKES_A_PHRASE]
    one = max(teachers, key=lambda speaker: min(len(sayings[word][speaker]) for word in phrase))
    several = [_example(_say(phrase, s, sayings, rng), encoder) for s in teachers[: max(count, 5)]]
    alone = [_example(_say(phrase, one, sayings, rng), encoder) for _ in range(3)]
    for examples in (several[:count], several[-5:], alone):
        spread = scatter(examples, examples[0].average.shape[1])
        first, paths = learn(examples, 1, spread)
        yield estimate(examples, paths, first, spread), trials


def _example(samples: Samples, encoder: Encoder) -> Example:
    take, spoiling = cropped_take(Clip(None, label="phrase"), "", samples), Spoiling((), 0)
    return Example(
        (0,), take.loud, [encoder.encode(clip_mel(spoiling.copy(take, c)))[0] for c in range(4)]
    )


def _trial(samples: Samples, encoder: Encoder, spoiler: Spoiler) -> Heard:
    rng = spoiler.rng
    for side in (slice(0, 15 * STEP), slice(-15 * STEP, None)):
        if rng.random() < AMID_TALK:
            talk = spoiler.talk[rng.integers(len(spoiler.talk))][RATE : RATE + 15 * STEP]
            samples[side] += scale_noise(
                talk, level=active_level(samples, RATE), snr_db=rng.uniform(0, 6)
            )
    if rng.random() < HALTING:
        middle = len(samples) // 2 + rng.integers(-3, 4) * STEP
        samples = np.insert(samples, middle, np.zeros(rng.integers(10, 35) * STEP, np.float32))
    hop = int(MEL.hop * rng.uniform(0.5, 0.85)) if rng.random() < SLOW else MEL.hop
    mel = stretched(hop).power(spoiler.spoil(samples, snr_db=rng.uniform(8, 30)))
    return encoder.encode(mel[: len(mel) // 2 * 2])[0]
