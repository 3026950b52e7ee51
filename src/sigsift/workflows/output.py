"""An output folder, which is filled whole and never overwritten."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from sigsift.errors import UserError
from sigsift.result import Result, read_result


@dataclass(frozen=True)
class Output:
    folder: Path
    identity: str
    """A digest of all that decides the result, which tells the same command from another."""

    def finished(self) -> Result | None:
        """The result, if the same command has finished here before."""
        if self.folder.is_file():
            raise UserError(f"{self.folder} is a file. Set out= to a folder.")
        if not (self.folder / "result.json").exists():
            return None
        result = read_result(self.folder)
        if result.get("identity") != self.identity:
            raise UserError(
                f"{self.folder} holds a finished result from other settings, data or code. "
                "Set out= to another folder."
            )
        return result

    def check_writable(self) -> None:
        """Fail before the work, not after it."""
        existing = next(path for path in (self.folder, *self.folder.absolute().parents) if path.exists())
        if not (existing.is_dir() and os.access(existing, os.W_OK)):
            raise UserError(f"Cannot write into {existing}. Set out= to another folder.")
        if not (self.folder / ".staged").exists():
            self._refuse_to_replace(["run.json", "config.yaml", "weights"])

    @contextmanager
    def filling(self) -> Iterator[Path]:
        """Yield a scratch folder whose files move here if the block succeeds, result.json last."""
        staged, scratch = self.folder / ".staged", self.folder / ".scratch"
        self.folder.mkdir(parents=True, exist_ok=True)
        with FileLock(self.folder / ".lock"):
            self._publish(staged)  # left by a command that was killed while it moved its files
            shutil.rmtree(scratch, ignore_errors=True)
            scratch.mkdir()
            try:
                yield scratch
                if not self.finished():
                    self._refuse_to_replace([path.name for path in scratch.iterdir()])
                    self._publish(scratch.rename(staged))
            finally:
                shutil.rmtree(scratch, ignore_errors=True)

    def _publish(self, staged: Path) -> None:
        if staged.exists():
            for path in sorted(staged.iterdir(), key=lambda path: path.name == "result.json"):
                path.rename(self.folder / path.name)
            staged.rmdir()

    def _refuse_to_replace(self, names: list[str]) -> None:
        for name in names:
            if (self.folder / name).exists():
                raise UserError(f"{self.folder / name} would be overwritten. Set out= to another folder.")
