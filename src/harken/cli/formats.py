"""The formats that `harken recognize` prints."""

import csv
import re
import sys
from collections.abc import Iterable, Sequence
from enum import StrEnum
from pathlib import Path

from harken.cli.output import one_line, print_json, result_record
from harken.errors import HarkenError
from harken.results import Result, Word


class Format(StrEnum):
    """The names of the formats."""

    text = "text"
    jsonl = "jsonl"
    csv = "csv"
    ctm = "ctm"
    audacity = "audacity"


class Printer:
    """Prints the results of these files, starting with the format's header if it has one."""

    def __init__(self, form: Format, paths: Sequence[Path]) -> None:
        if form is Format.audacity and len(paths) > 1:
            raise HarkenError("an Audacity label track belongs to one recording; give one FILE")
        self._form = form
        self._stems_differ = len({path.stem for path in paths}) == len(set(paths))
        if form is Format.csv:
            print("file,start,end,label,confidence")

    def print(self, path: Path, results: Iterable[Result]) -> None:
        """Print one file's results, each as it comes in all formats but text."""
        if self._form is Format.text:
            print(f"{one_line(str(path))}\t{one_line(' '.join(r.text for r in results))}")
            return
        for result in results:
            if self._form is Format.jsonl:
                print_json({"file": str(path), **result_record(result)})
                continue
            for word in result.words:
                self._print_word(path, word)

    def _print_word(self, path: Path, word: Word) -> None:
        start, end, confidence = (f"{n:.3f}" for n in (word.start, word.end, word.confidence))
        if self._form is Format.csv:
            row = [_inert(str(path)), start, end, _inert(word.text), confidence]
            csv.writer(sys.stdout, lineterminator="\n").writerow(row)
        elif self._form is Format.ctm:
            name = _token(path.stem if self._stems_differ else str(path))
            print(name, 1, start, f"{word.end - word.start:.3f}", _token(word.text), confidence)
        else:
            print(start, end, one_line(word.text), sep="\t")


def _inert(text: str) -> str:
    """Text that no spreadsheet reads as a formula, even one that splits rows at semicolons."""
    return re.sub(r'(^|;)(?=[\s"]*[-=+@＝＋－＠])', r"\1'", one_line(text))


def _token(text: str) -> str:
    return one_line(re.sub(r"\s", "_", text))
