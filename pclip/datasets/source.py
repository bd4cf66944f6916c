"""`Source`: where a data set is published, and the folder that it becomes under the data root."""

from dataclasses import dataclass, field
from pathlib import Path

from pclip.paths import data_root


@dataclass(frozen=True)
class Source:
    """A set's archives, each with its checksum. Where none is known, the images are counted."""

    folder: str
    archives: dict[str, str | None] = field(default_factory=dict)
    images: int | None = None
    unpacks_as: str | None = None  # where the archives put it, if that is not `folder`
    into: str = ""  # the folder to unpack them in, if they do not bring one
    beside: tuple[str, ...] = ()  # files that the archives put beside the folder, and that are kept inside it
    gigabytes: float = 0  # of its archives, roughly
    by_hand: str = ""  # how to get a set that has no archive to fetch

    @property
    def path(self) -> Path:
        return data_root() / self.folder

    def is_present(self) -> bool:
        """Whether the set's folder is there, with something in it."""
        return any(self.path.glob("*"))

    def how_to_get(self, name: str) -> str:
        first = (
            f"{self.by_hand}, and put them in"
            if self.by_hand
            else f"Run `pclip data download {name}`, which lays {list(self.archives)[-1]} out as"
        )
        return f"{first} {self.path}, or set PCLIP_DATA to the folder that holds {self.folder}."
