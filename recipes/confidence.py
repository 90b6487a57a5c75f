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

TALKS, TALK_MINUTES = 4, 15
PIECE_STEPS = 90
PHRASES, TAKES_A_PHRASE, TRIALS_A_PHRASE = 64, 10, 10
TAKE_COUNTS = (1, 2, 3, 5, 5, 5, 9)
AMID_TALK, HALTING, SLOW = 0.2, 0.1, 0.15
"""The shares of trials that touch other talk, have a pause inside, and are slowed down."""
UNTAUGHT_WEIGHT = 0.3
MARK_AN_HOUR, BEYOND_MARK = 2.0, 1.5
"""A confidence of one half lies this far, in log odds, past a mark that talk reaches this often.

The distance was chosen on the tuning half of the benchmarks.
"""

Phrase = tuple[str, ...]
Sayings = dict[str, dict[str, list[Samples]]]
"""The audio of each word, by word and speaker."""


@dataclass(frozen=True)
class Talk:
    heard: Heard
    words: dict[str, list[int]]
    """The middle step of each time that each word is said."""


@dataclass(frozen=True)
class Episode:
    """The takes of one small model, and other sayings of its phrase and of other phrases."""

    phrase: Phrase
    examples: list[Example]
    true: list[Heard]
    untaught: list[Heard]


def learn_rule(encoder: Encoder, aligned: list[Aligned], spoiler: Spoiler) -> Floats:
    return fit_rule(*gather(*material(encoder, aligned, spoiler)))


def material(
    encoder: Encoder, aligned: list[Aligned], spoiler: Spoiler
) -> tuple[list[Talk], list[Episode]]:
    sayings = _sayings(aligned)
    talks = [_talk(encoder, aligned[part::TALKS], spoiler) for part in range(TALKS)]
    return talks, [
        e for p in _phrases(sayings, spoiler.rng) for e in _episodes(p, sayings, encoder, spoiler)
    ]


def gather(talks: list[Talk], episodes: list[Episode]) -> tuple[Floats, Floats, Floats, float]:
    """The evidence for true words, untaught words and talk, and the hours of talk heard."""
    true, untaught, false, steps = [], [], [], 0
    for number, episode in enumerate(episodes):
        spread = scatter(episode.examples, episode.examples[0].average.shape[1])
        first, paths = learn(episode.examples, 1, spread)
        words, talk = estimate(episode.examples, paths, first, spread), talks[number % TALKS]
        said = np.array(
            [step for word in episode.phrase for step in talk.words.get(word, [])] or [-999]
        )
        false += [row for step, row in _found(words, talk.heard) if np.abs(said - step).min() > 40]
        steps += len(talk.heard)
        candidates = ([row for _, row in _found(words, heard)] for heard in episode.true)
        true += [max(rows, key=lambda row: row[2]) for rows in candidates if rows]
        untaught += [row for heard in episode.untaught for _, row in _found(words, heard)]
    return np.array(true), np.array(untaught), np.array(false), steps * STEP_SECONDS / 3600


def fit_rule(true: Floats, untaught: Floats, false: Floats, hours: float) -> Floats:
    rows = np.concatenate([true, untaught, false])[:, 1:]
    scale, is_true = rows.std(axis=0), np.arange(len(rows)) < len(true)
    importance = np.repeat([1, UNTAUGHT_WEIGHT, 1], [len(true), len(untaught), len(false)])
    # The evidence is much alike, and weights that set its parts against each other travel badly.
    regression = LogisticRegression(C=0.015, max_iter=2000)
    regression.fit((rows - rows.mean(axis=0)) / scale, is_true, importance)
    weights = regression.coef_[0] / scale
    threshold = np.sort(false[:, 1:] @ weights)[-round(MARK_AN_HOUR * hours)] + BEYOND_MARK
    rule = np.array([-threshold, *weights], np.float32)
    print(f"missed {np.mean(true @ rule < 0):.1%}; {np.sum(untaught @ rule > 0)} untaught fired")
    return rule


def _found(words: Words, heard: Heard) -> list[tuple[int, Floats]]:
    """The middle step and the evidence of each candidate."""
    graph = stream_graph(words, no_decoys(words), None)
    matches = np.concatenate([words.matches(heard[a : a + 500]) for a in range(0, len(heard), 500)])
    parts = align(graph, stream_scores(matches, heard, reject=True), beam=4) or []
    found = (part for part in parts if part.label >= 0)
    return [
        ((p.start + p.end) // 2, evidence(words, p, heard, matches, range(len(heard))))
        for p in found
    ]


def _talk(encoder: Encoder, aligned: list[Aligned], spoiler: Spoiler) -> Talk:
    """Read speech in pieces as long as those that the second pass sees.

    The centroids know this speech, and know nothing of a user's. So it is disguised: played
    backwards as a stand-in for other languages, given other voices and paces, and chopped up.
    """
    pieces, words, steps, rng = [], defaultdict(list), 0, spoiler.rng
    read = [a for a in aligned if "librispeech" in a.clip.path.parts]
    for number in rng.permutation(len(read)):
        samples, is_backwards = speech(read[number].clip.path), rng.random() < 0.5
        speed = np.exp(rng.uniform(-0.25, 0.35))
        samples = soxr.resample(samples[::-1] if is_backwards else samples, RATE * speed, RATE)
        if rng.random() < 0.5:
            samples = samples * _chopping(len(samples), rng)
        samples = spoiler.spoil(samples, snr_db=rng.choice([rng.uniform(8, 30), 60]))
        mel = stretched(int(MEL.hop * rng.uniform(0.6, 1.05) / speed)).power(samples)
        mel = mel[: len(mel) // 2 * 2].reshape(-1, 2, MEL.bands)
        for word, start, end in () if is_backwards else read[number].words:
            words[word].append(steps + (start + end) * len(mel) // (2 * len(read[number].states)))
        for piece in np.array_split(mel, max(len(mel) // PIECE_STEPS, 1)):
            pieces.append(encoder.encode(piece.reshape(-1, MEL.bands))[0].values)
        steps += len(mel)
        if steps * STEP_SECONDS > 60 * TALK_MINUTES:
            break
    return Talk(Heard(np.concatenate(pieces)), words)


def _chopping(length: int, rng: np.random.Generator) -> Samples:
    """Gains that cut talk into short exclamations."""
    edges = np.cumsum(
        rng.uniform((0.25, 0.03, 0.1, 0.03), (0.8, 0.08, 0.3, 0.04), (length // 4000 + 1, 4))
    )
    gains = np.resize([1, 0.003, 0.003, 1], len(edges))
    return np.interp(np.arange(length) / RATE, edges, gains).astype(np.float32)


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


def _episodes(
    phrase: Phrase, sayings: Sayings, encoder: Encoder, spoiler: Spoiler
) -> Iterator[Episode]:
    """Two from several speakers' takes, and one from a single speaker's."""
    rng = spoiler.rng

    def trial(said: Phrase, speaker: str) -> Heard:
        return _trial(_say(said, speaker, sayings, rng), encoder, spoiler)

    def untaught(speaker: str) -> list[Heard]:
        """The phrase with one word changed or left out."""
        others = [(word,) for word in sayings if speaker in sayings[word] and word not in phrase]
        others = [
            other for other in others if not any(w in other[0] or other[0] in w for w in phrase)
        ]
        others += [()] * (len(others) // 2 * (len(phrase) > 1))
        place = rng.integers(len(phrase))
        changed = (
            others and phrase[:place] + others[rng.integers(len(others))] + phrase[place + 1 :]
        )
        return [trial(changed, speaker)] if changed else []

    speakers = rng.permutation(_speakers(phrase, sayings)).tolist()
    teachers, strangers = speakers[:TAKES_A_PHRASE], speakers[-TRIALS_A_PHRASE:]
    true = [trial(phrase, speaker) for speaker in strangers]
    wrong = [heard for speaker in strangers[:6] for heard in untaught(speaker)]
    count = rng.choice(TAKE_COUNTS)
    several = [_example(_say(phrase, s, sayings, rng), encoder) for s in teachers[: max(count, 5)]]
    yield Episode(phrase, several[:count], true, wrong)
    yield Episode(phrase, several[-5:], true, wrong)
    one = max(teachers, key=lambda speaker: min(len(sayings[word][speaker]) for word in phrase))
    alone = [_example(_say(phrase, one, sayings, rng), encoder) for _ in range(rng.choice([3, 5]))]
    own = [trial(phrase, one) for _ in range(2)]
    yield Episode(
        phrase, alone, true + own, wrong + [heard for _ in range(5) for heard in untaught(one)]
    )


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
