"""`harken demo`."""

import time
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from harken.cli.options import Encoder, Json
from harken.cli.output import one_line, print_json, progress_bars

RECORDINGS = Path(__file__).parent / "demo_recordings"


def demo(
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Keep the model in this file.")
    ] = None,
    encoder: Encoder = None,
    json: Json = False,
) -> None:
    """Train and recognise on a few bundled synthetic recordings."""
    from harken.data.clip import for_testing, for_training
    from harken.data.layouts import read_data
    from harken.files import check_writable
    from harken.training import train

    if output:
        check_writable(output)
    clips, started = read_data(RECORDINGS / "commands"), time.monotonic()
    with progress_bars() as progress:
        model = train(clips, language="en", encoder=encoder, progress=progress)
    seconds = time.monotonic() - started
    if output:
        model.save(output)
    tested = [(clip.label, model.classify(clip.path).label) for clip in for_testing(clips)]
    said = (RECORDINGS / "talk.txt").read_text(encoding="utf-8").splitlines()
    words = model.recognize(RECORDINGS / "talk.opus").words
    if json:
        pairs = [{"said": label, "heard": heard} for label, heard in tested]
        found = {"said": said, "words": [asdict(word) for word in words]}
        print_json({"synthetic": True, "labels": model.labels, "clips": pairs, "talk": found})
        return
    print(f"Learned from {len(for_training(clips))} synthetic recordings in {seconds:.1f} s:")
    print(f"  {', '.join(model.labels)}")
    right = sum(label == heard for label, heard in tested)
    print(f"\nLabelled {right} of {len(tested)} clips by other synthetic voices rightly:")
    for label, heard in tested:
        print(f"  said {label:12} heard {heard}")
    print("\nListened to one more voice, which says:", *said, sep="\n  ")
    print("\nThe commands found in it:" if words else "\nFound no command in it.")
    for word in words:
        print(f"  {word.start:5.2f} to {word.end:5.2f} s  {word.text:12} {word.confidence:.2f}")
    if output:
        print(f"\nSaved {one_line(str(output))}.")
    print("\nTo teach your own commands, run `harken studio`, or `harken train FOLDER -o MODEL`.")
