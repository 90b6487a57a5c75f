"""Listen to one source until it ends."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from harken.errors import HarkenError
from harken.listening.control import Controller
from harken.listening.saving import DetectionSaver
from harken.listening.sources import Source, Warn
from harken.results import Result
from harken.stream import Stream


@dataclass(frozen=True)
class Heard:
    """A result, and the file that holds its audio if that was saved."""

    result: Result
    audio: Path | None = None


def listen_to(
    source: Source, stream: Stream, controller: Controller, *, save_to: Path | None, warn: Warn
) -> Iterator[Heard]:
    """What is heard while awake. Each result's programs start once the caller has taken it."""
    saver = None if save_to is None else DetectionSaver(save_to, source.rate)

    def results() -> Iterator[Result]:
        for block in source.blocks:
            if saver:
                saver.feed(block)
            yield from stream.feed(block)
            controller.reap()
        yield from stream.flush()

    for result in filter(None, map(controller.admit, results())):
        audio = None
        try:
            audio = saver.save(result) if saver else None
        except HarkenError as error:
            warn(str(error))
        yield Heard(result, audio)
        controller.act(result)
    controller.settle()
