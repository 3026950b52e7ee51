"""The base of every dataset that is read from the user's files."""

from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from sigsift.data.module import StoredDataModule
from sigsift.data.store import Chunk
from sigsift.errors import UserError


@dataclass(kw_only=True, eq=False, repr=False)
class FileDataModule(StoredDataModule):
    """A dataset whose store is found again by its files' paths, sizes and times of change."""

    path: str | Path | None = None

    expects: ClassVar[str]
    """What `path` should be, such as "RML2016.10b.dat or its .tar.bz2"."""
    offered_at: ClassVar[str] = ""
    """Where people get it."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.path is not None:
            # Hydra reads a folder named 2019 as a number.
            self.path = Path(str(self.path)).expanduser().absolute()

    @abstractmethod
    def parse(self, files: list[Path]) -> Iterator[Chunk]: ...

    def files_at(self, path: Path) -> list[Path]:
        """The files to read, given `path`."""
        return [path]

    @property
    def source(self) -> str:
        return str(self.path)

    @property
    def files(self) -> list[Path]:
        wanted = f"{self.expects}. Get it from {self.offered_at}" if self.offered_at else self.expects
        if self.path is None:
            raise UserError(f"This dataset reads a file. Add dataset.path= with the path of {wanted}.")
        files = self.files_at(Path(self.path))
        for file in files:
            if not file.is_file():
                cause = "is not a file" if file.exists() else "does not exist"
                raise UserError(f"{file} {cause}. Set dataset.path to {wanted}.")
        return files

    def identity(self) -> object:
        with self.reading():
            return [
                (str(file.resolve()), file.stat().st_size, file.stat().st_mtime_ns) for file in self.files
            ]

    def chunks(self) -> Iterator[Chunk]:
        with self.reading():
            yield from self.parse(self.files)

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Report any failure to read the files as one error. A reader's ValueError gives the cause."""
        try:
            yield
        except UserError:
            raise
        except PermissionError as error:
            raise UserError(
                f"You may not read {error.filename or self.path}. Change its permissions."
            ) from error
        except Exception as error:  # On damaged input, zipfile, tarfile and h5py raise nearly anything.
            cause = "it needs more memory than there is" if isinstance(error, MemoryError) else str(error)
            cause = "".join(filter(str.isprintable, cause[:200])).rstrip(".") or "it ends too soon"
            raise UserError(
                f"Cannot read {self.path}: {cause}.\nCheck that it is a whole copy of {self.expects}."
            ) from error
