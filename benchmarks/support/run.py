"""What every benchmark's script needs: its options, its table, and encoders that remember."""

import argparse
import os
import zlib
from collections.abc import Iterable, Sequence
from pathlib import Path

from harken.methods.fewshot.encoder import Encoder

# openWakeWord imports ONNX Runtime, which reports its use unless this is set.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")


def options(description: str | None, *, draws: int = 1) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--data", type=Path, required=True, help="the folder of unpacked corpora")
    parser.add_argument("--half", choices=("tune", "test"), default="test")
    parser.add_argument("--encoders", nargs="+", default=["small"])
    parser.add_argument("--draws", type=int, default=draws)
    parser.add_argument("--no-peers", action="store_true")
    return parser


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print("\n| " + " | ".join(header) + " |\n|" + " --- |" * len(header))
    for row in rows:
        cells = (f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in row)
        print("| " + " | ".join(cells) + " |", flush=True)


def remember_encodings() -> None:
    """Encode each window once, however many models hear it. Not for where time is measured."""
    encode, known = Encoder.window, {}

    def window(self, mel, first, end):
        key = (self.key, zlib.crc32(mel), zlib.adler32(mel), len(mel), first, end)
        if key not in known:
            known[key] = encode(self, mel, first, end)
        return known[key]

    Encoder.window = window
