"""Keep a model trained on the project as it is now."""

import logging
import threading
import time
from collections.abc import Hashable
from dataclasses import dataclass
from pathlib import Path

from harken.errors import HarkenError
from harken.model import Model
from harken.training import train

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Trained:
    """The outcome of one training: a model, or why there is none. No takes give neither."""

    contents: Hashable = ()
    model: Model | None = None
    error: str | None = None
    seconds: float = 0.0


class Trainer:
    """Trains in the background. Changes that come during one training share the next."""

    def __init__(self, folder: Path, *, encoder: str | None) -> None:
        self._folder, self._encoder = folder, encoder
        self._changed = threading.Condition()
        self._wanted: Hashable = ()
        self._is_running = False
        self.latest = Trained()
        self.stage = ""

    @property
    def is_training(self) -> bool:
        """Whether `latest` is out of date."""
        return self._is_running

    def want(self, contents: Hashable) -> None:
        """Train if these contents of the folder are new. () stands for no takes."""
        with self._changed:
            self._wanted = contents
            if not self._is_running and contents != self.latest.contents:
                self._is_running = True
                threading.Thread(target=self._work, daemon=True).start()

    def retry(self) -> None:
        """Train again though nothing changed, as after a download that failed."""
        with self._changed:
            self.latest = Trained()
            self.want(self._wanted)

    def wait(self, seconds: float | None = None) -> Trained:
        """The latest outcome, once it is up to date or the time has passed."""
        with self._changed:
            self._changed.wait_for(lambda: not self._is_running, seconds)
            return self.latest

    def _work(self) -> None:
        while True:
            outcome = self._train(self._wanted)
            with self._changed:
                is_current = outcome.contents == self._wanted
                # A take that was moved during training is no fault of the user's.
                if is_current or outcome.model:
                    self.latest = outcome
                if is_current:
                    self._is_running = False
                    self._changed.notify_all()
                    return

    def _note(self, stage: str, done: int, total: int) -> None:
        self.stage = stage

    def _train(self, contents: Hashable) -> Trained:
        if not contents:
            return Trained()
        self.stage, started = "", time.perf_counter()
        try:
            model = train(self._folder, encoder=self._encoder, progress=self._note)
        except HarkenError as error:
            return Trained(contents, error=str(error))
        except Exception as error:  # The page would otherwise wait for ever.
            log.exception("training failed")
            return Trained(contents, error=f"training failed: {error!r}")
        return Trained(contents, model, seconds=time.perf_counter() - started)
