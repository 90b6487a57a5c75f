"""What the server offers, and how it describes that."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from wyoming.event import Event
from wyoming.info import AsrModel, AsrProgram, Attribution, Info, WakeModel, WakeProgram

from harken.decode.grammar import Grammar
from harken.errors import HarkenError
from harken.methods.base import DEFAULT_SENSITIVITY
from harken.model import Model
from harken.stream import Stream

DEFAULT_LANGUAGE = "en"


@dataclass(frozen=True)
class Services:
    """Each label of a wake model is a wake word. Grammar and reject are for commands alone."""

    wake: Sequence[Model] = ()
    commands: Model | None = None
    grammar: Grammar | None = None
    reject: bool = True
    sensitivity: float = DEFAULT_SENSITIVITY
    language: str | None = None
    save_to: Path | None = None

    def __post_init__(self) -> None:
        for label, count in Counter(self.wake_words).items():
            if count > 1:
                raise HarkenError(f"two wake models have the label {label!r}; serve only one")

    @property
    def wake_words(self) -> list[str]:
        """The labels of all wake models."""
        return [label for model in self.wake for label in model.labels]

    def wake_streams(self, names: Sequence[str], rate: int) -> list[Stream]:
        """A new stream for each model that has one of these wake words."""
        models = [model for model in self.wake if any(name in names for name in model.labels)]
        return [model.stream(rate, sensitivity=self.sensitivity) for model in models]

    def command_streams(self, rate: int) -> list[Stream]:
        """A new stream of the commands model, if there is one."""
        if self.commands is None:
            return []
        return [
            self.commands.stream(
                rate, grammar=self.grammar, reject=self.reject, sensitivity=self.sensitivity
            )
        ]

    def warm_up(self) -> None:
        """Load and compile all that a request needs, so that the first is as quick as the rest."""
        rate = 16_000
        swelling = np.random.default_rng(0).normal(0, 0.1, rate) * np.hanning(rate)
        for stream in self.wake_streams(self.wake_words, rate) + self.command_streams(rate):
            stream.feed(np.pad(swelling, rate // 2))
            stream.flush()

    @cached_property
    def info(self) -> Event:
        """The answer to `describe`. Home Assistant reads only the first program of each kind."""
        facts: dict[str, Any] = {
            "attribution": Attribution("harken", ""),
            "installed": True,
            "version": version("harken"),
        }
        words = [
            WakeModel(label, description=label, phrase=label, languages=self._of(model), **facts)
            for model in self.wake
            for label in model.labels
        ]
        info = Info()
        if words:
            info.wake = [WakeProgram("harken", description="Wake words", models=words, **facts)]
        if self.commands:
            facts["description"] = "Voice commands"
            commands = AsrModel("commands", languages=self._of(self.commands), **facts)
            info.asr = [AsrProgram("harken", models=[commands], **facts)]
        return info.event()

    def _of(self, model: Model) -> list[str]:
        # Home Assistant offers a service only for the languages that it lists.
        return [self.language or model.language or DEFAULT_LANGUAGE]
