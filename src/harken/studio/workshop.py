"""The project and its model together, as the page sees them."""

import os
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from itertools import chain
from pathlib import Path
from typing import Any

from harken.errors import HarkenError, naming
from harken.model import Model
from harken.results import TakeProblem, TrainingReport
from harken.studio.media import MAX_UPLOAD_BYTES
from harken.studio.project import Project
from harken.studio.trainer import Trainer

State = dict[str, Any]


class Workshop:
    """Lets one request at a time at the project, and retrains when the folder has changed."""

    def __init__(self, folder: Path, *, encoder: str | None) -> None:
        self._project = Project(folder)
        self.trainer = Trainer(self._project.root, encoder=encoder)
        self._lock = threading.Lock()
        # Orders the states for a page, even one that stays open while the studio restarts.
        self._serial = time.time_ns() // 1_000_000

    @contextmanager
    def project(self) -> Iterator[Project]:
        """The project, for this thread alone."""
        with self._lock:
            yield self._project

    def change(self, make: Callable[[Project], object]) -> State:
        """Make a change, and return the new state with a message about it."""
        with self.project() as project:
            make(project)
            message = project.changes[-1].message
        return {**self.state(), "message": message}

    def state(self) -> State:
        """All that the page shows, read from the disk, which other programs may have changed."""
        with self.project() as project, naming(project.root):
            folders = [*project.commands(), project.background]
            takes = {f: {take: _stamp(take) for take in project.takes(f)} for f in folders}
            has_takes = any(takes[folder] for folder in folders[:-1])
            contents = tuple(item for held in takes.values() for item in held.items())
            self.trainer.want(contents if has_takes else ())
            self._serial += 1
            return self._describe(takes)

    def download(self, write: Callable[[Model, Path], None]) -> bytes:
        """The file that write makes of a model that has learned every take."""
        self.state()
        trained = self.trainer.wait()
        if trained.model is None:
            raise HarkenError(trained.error or "there is no model yet; record some takes first")
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "model"
            write(trained.model, path)
            return path.read_bytes()

    def _describe(self, takes: dict[Path, dict[Path, str]]) -> State:
        project, is_training, trained = self._project, self.trainer.is_training, self.trainer.latest
        report = (trained.model.report if trained.model else None) or TrainingReport()
        blamed = [
            TakeProblem(str(take), "unusable", trained.error)
            for take in chain(*takes.values())
            if trained.error and trained.error.startswith(f"{take}:")
        ]
        problems: dict[Path, list[dict[str, str]]] = {}
        for problem in (*report.problems, *blamed):
            cause = self._local(problem.message.removeprefix(problem.file).lstrip(": "))
            problems.setdefault(Path(problem.file), []).append(
                {"kind": problem.kind, "message": cause}
            )
        folders = [
            {
                "key": project.key(folder),
                "label": self._local(project.label(folder)),
                "takes": [
                    {"key": project.key(take), "stamp": stamp, "problems": problems.get(take, [])}
                    for take, stamp in held.items()
                ],
            }
            for folder, held in takes.items()
        ]
        return {
            "serial": self._serial,
            "folder": _printable(str(project.root)),
            "commands": folders[:-1],
            "background": folders[-1],
            "undo": self._local(project.changes[-1].message) if project.changes else None,
            "max_upload_bytes": MAX_UPLOAD_BYTES,
            "training": is_training,
            "stage": self.trainer.stage,
            "ready": trained.model is not None,
            "error": trained.error and self._local(trained.error),
            "seconds": trained.seconds,
            "alike": report.alike,
            "estimates": [asdict(estimate) for estimate in report.estimates],
        }

    def _local(self, text: str) -> str:
        return _printable(text.replace(f"{self._project.root}{os.sep}", ""))


def _stamp(take: Path) -> str:
    """Changes whenever the file does. A broken link has one too, so that it can be deleted."""
    facts = take.stat() if take.exists() else take.lstat()
    return f"{facts.st_mtime_ns:x}-{facts.st_size:x}"


def _printable(text: str) -> str:
    """File names need not be valid text, and JSON must be."""
    return text.encode(errors="replace").decode()
