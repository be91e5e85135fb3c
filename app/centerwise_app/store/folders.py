"""Where studies lie on disk, and their removal. Nothing here reads one, so the supervisor need load no engine."""

import shutil
import time
from contextlib import suppress
from pathlib import Path

from centerwise_app.logs import audit
from centerwise_app.settings import Settings
from centerwise_app.store.files import private_folder

RECORD = "study.json"
DESK = "desk"
"""The id of each user's own place for the pages that need no study."""

DAY = 86400
ABANDONED_AFTER = 3600


class Folders:
    """One for each study and each desk. `scratch` holds those that are being made or deleted."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        home = private_folder(settings.home)
        self.studies, self.desks, self.scratch = (
            private_folder(home / name) for name in ("studies", "desks", "scratch")
        )

    def exists(self, study_id: str) -> bool:
        """Whether anything derived from this id may still be kept."""
        return study_id == DESK or (self.studies / study_id).exists()

    def remove(self, folder: Path) -> None:
        """Delete a study or a desk."""
        # Moved aside first, so that nothing more can be written into it.
        with suppress(OSError):
            folder = folder.rename(self.scratch / f"{folder.name}.deleted")
        with suppress(FileNotFoundError):
            shutil.rmtree(folder)

    def sweep(self) -> None:
        """Delete what has passed the retention period, and what a killed process left half written."""
        now, days = time.time(), self._settings.days_kept
        for folder in (*self.studies.iterdir(), *self.desks.iterdir()):
            with suppress(FileNotFoundError):
                if days and now - (folder / RECORD).stat().st_mtime > days * DAY:
                    self.remove(folder)
                    audit(self._settings, "", "expired", folder.name)
                for pattern in (".draft-*", ".partial-*", ".incoming"):
                    for path in folder.rglob(pattern):
                        if now - path.stat().st_mtime > ABANDONED_AFTER:
                            path.unlink()
        for folder in self.scratch.iterdir():
            with suppress(FileNotFoundError):
                if folder.suffix == ".deleted" or now - folder.stat().st_mtime > ABANDONED_AFTER:
                    shutil.rmtree(folder, ignore_errors=True)
