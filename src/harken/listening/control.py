"""Run programs by voice."""

import json
import os
import subprocess
import time
from contextlib import suppress
from dataclasses import replace

from harken.listening.actions import Actions
from harken.listening.sources import Warn
from harken.results import Result

MAX_RUNNING = 32
HEAD_START_SECONDS = 1.0
_STANDARD_ERROR = 2


class Controller:
    """Sleeps, wakes, and starts the program of each label, never through a shell."""

    def __init__(self, actions: Actions, *, warn: Warn) -> None:
        self._actions, self._warn = actions, warn
        self.is_asleep = actions.start_asleep
        self._running: list[tuple[str, subprocess.Popen[bytes]]] = []
        self._last_start = 0.0

    def admit(self, result: Result) -> Result | None:
        """The part of the result that was heard while awake, or that woke it; None if none."""
        words = tuple(word for word in result.words if self._passes(word.text))
        tags = tuple(tag for tag in result.tags if self._passes(tag))
        if not words and not tags:
            return None
        return replace(result, words=words or result.words, tags=tags)

    def act(self, result: Result) -> None:
        """Start the programs of an admitted result, in order."""
        spoken = [word.text for word in result.words]
        for name in [*spoken, *(tag for tag in result.tags if tag not in spoken)]:
            if name in self._actions.commands:
                self._start(name, result)

    def reap(self) -> None:
        """Forget the programs that have ended, and report those that failed."""
        for name, process in list(self._running):
            if (status := process.poll()) is not None:
                self._running.remove((name, process))
                if status:
                    self._warn(f"the action for {name!r} ended with status {status}")

    def settle(self) -> None:
        """Give the newest program a moment to end, so that key presses keep their order."""
        if self._running:
            with suppress(subprocess.TimeoutExpired):
                self._running[-1][1].wait(self._last_start + HEAD_START_SECONDS - time.monotonic())
        self.reap()

    def _passes(self, name: str) -> bool:
        if name in (self._actions.wake if self.is_asleep else self._actions.sleep):
            self.is_asleep = not self.is_asleep
            self._warn("asleep" if self.is_asleep else "awake")
            return True
        return not self.is_asleep

    def _start(self, name: str, result: Result) -> None:
        self.settle()
        if len(self._running) >= MAX_RUNNING:
            self._warn(f"the action for {name!r} was skipped: {MAX_RUNNING} are still running")
            return
        heard = {"HARKEN_TEXT": result.text, "HARKEN_SLOTS": json.dumps(dict(result.slots))}
        try:
            # Standard input may be our audio, and standard output is our JSON.
            process = subprocess.Popen(
                self._actions.commands[name],
                stdin=subprocess.DEVNULL,
                stdout=_STANDARD_ERROR,
                env=os.environ | heard,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            self._warn(f"the action for {name!r} did not start: {error}")
            return
        self._running.append((name, process))
        self._last_start = time.monotonic()
