"""Run the rows at each SNR, and keep the results so that a repeated command resumes."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import cast

import numpy as np

from harken.errors import HarkenError
from harken.experiments.masks import figures
from harken.experiments.masks.corpus import SNRS, Snr, Utterance
from harken.experiments.masks.pruning import pruning_curve
from harken.experiments.masks.report import Cell, Results, column, report
from harken.experiments.masks.rows import MASKS, OTHERS, ROWS, Trial
from harken.experiments.masks.systems import Systems
from harken.files import check_writable, read_text, write_whole
from harken.methods.missing_data.frontend import BANDS, Flags, band_power
from harken.methods.missing_data.masks import RELIABLE, bounds_of, isolated_cells, sound_deltas
from harken.methods.missing_data.recognizer import MaskRecognizer
from harken.metrics.words import word_errors

_PRUNING_SNRS = (10, 5, 0)
_PICTURE_SNR, _PICTURE_WORDS = 5, 4


def check_rows(rows: Sequence[str]) -> None:
    """Refuse a name that is not a row."""
    if unknown := set(rows) - set(ROWS):
        raise HarkenError(f"a row must be one of {', '.join(ROWS)}, not {min(unknown)!r}")


def run(
    systems: Systems,
    out: Path,
    *,
    settings: str,
    rows: Sequence[str] = ROWS,
    snrs: Sequence[Snr] = SNRS,
) -> str:
    """Write masks.md, masks.json and the figures in out, and return the Markdown.

    Results in out that were made with the same settings are kept, and others are refused.
    """
    check_rows(rows)
    path = out / "masks.json"
    check_writable(path)
    results = _resumed(path, settings) or Results(settings=settings, cells={}, pruning={})
    for snr in snrs:
        if missing := [row for row in rows if column(snr) not in results["cells"].get(row, {})]:
            for row, cell in _measured(systems, missing, snr).items():
                results["cells"].setdefault(row, {})[column(snr)] = cell
            write_whole(path, json.dumps(results).encode())
    if "default" in rows and not results["pruning"]:
        recognizer = cast(MaskRecognizer, systems.missing_data.recognizer)
        for name, levels in (("clean", (None,)), ("10, 5 and 0 dB", _PRUNING_SNRS)):
            utterances = [each for snr in levels for each in _test_set(systems, snr)]
            results["pruning"][name] = pruning_curve(recognizer, utterances)
        write_whole(path, json.dumps(results).encode())
        figures.pruning(out / "masks-pruning.png", results["pruning"], systems.corpus.source)
    if {*MASKS, "default"} <= {*rows} and not (out / "masks.png").exists():
        _picture(systems, out / "masks.png")
    text = report(results, systems.corpus.source)
    write_whole(out / "masks.md", text.encode())
    return text


def _resumed(path: Path, settings: str) -> Results | None:
    if not path.exists():
        return None
    try:
        results: Results = json.loads(read_text(path, max_bytes=1 << 28))
        if results["settings"] == settings:
            return results
    except (ValueError, KeyError, TypeError) as error:
        raise HarkenError(f"{path}: is damaged; remove it or choose another --out") from error
    raise HarkenError(f"{path}: holds results for other data or settings; choose another --out")


def _test_set(systems: Systems, snr: Snr) -> list[Utterance]:
    utterances = systems.corpus.test(snr)
    if not utterances:
        raise HarkenError(f"the test set has no files for the condition {column(snr)}")
    return utterances


def _measured(systems: Systems, rows: Sequence[str], snr: Snr) -> dict[str, Cell]:
    utterances = _test_set(systems, snr)
    words = [len(utterance.words) for utterance in utterances]
    cells = {row: Cell(words=words, errors=[], counts={}) for row in rows}
    for done, utterance in enumerate(utterances):
        systems.progress(f"Testing: {column(snr)}", done, len(utterances))
        trial = Trial(systems, utterance)
        for row, cell in cells.items():
            if row in MASKS:
                heard = trial.under(mask := MASKS[row](trial))
                for name, count in cell_counts(mask, trial.oracle).items():
                    cell["counts"][name] = cell["counts"].get(name, 0) + count
            else:
                heard = OTHERS[row](trial)
            cell["errors"].append(word_errors(utterance.words, heard).errors)
    return cells


def cell_counts(mask: Flags, oracle: Flags) -> dict[str, int]:
    """How many cells there are, and how many are of each kind that the paper's claim is about.

    A delta is wrongly reliable if the mask trusts it though the oracle puts noise in a cell of it.
    Most lie deep in unreliable regions. Isolated cells can cause only those by a reliable cell.
    """
    wrong = (bounds_of(mask)[:, BANDS:] == RELIABLE) & ~sound_deltas(oracle)
    kinds = {
        "reliable": mask,
        "isolated": isolated_cells(mask),
        "wrong deltas": wrong,
        "wrong deltas by a reliable cell": wrong & (mask | ~sound_deltas(~mask)),
    }
    return {"cells": mask.size, **{name: int(np.sum(cells)) for name, cells in kinds.items()}}


def _picture(systems: Systems, path: Path) -> None:
    utterances = _test_set(systems, _PICTURE_SNR)
    trial = Trial(systems, min(utterances, key=lambda each: abs(len(each.words) - _PICTURE_WORDS)))
    recognizer = cast(MaskRecognizer, systems.missing_data.recognizer)
    masks = {row: mask_of(trial).astype(np.float32) for row, mask_of in MASKS.items()}
    masks["default (soft, no oracle)"] = recognizer.trust(trial.utterance.noisy)[1]
    title = (
        f'"{" ".join(trial.utterance.words)}" at {_PICTURE_SNR} dB, from {systems.corpus.source}'
    )
    clean = trial.heard.log_mel(band_power(trial.utterance.speech, systems.corpus.rate))
    figures.spectrograms(path, title, clean, trial.heard.statics, masks)
