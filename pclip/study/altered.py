"""Images whose factor is known because we set it, and the descriptions of its two values (§4.2 and §5)."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from pclip.datasets.transforms import ALTERATIONS, Transform
from pclip.datasets.vocabularies import read_vocabulary
from pclip.encode.bundle import Embedded
from pclip.errors import PclipError, unknown
from pclip.factors import Factor
from pclip.study import embeddings, sheet


@dataclass(kw_only=True)
class Settings(sheet.Settings):
    """Each factor is named after a transform. Its values are the unaltered image's, then the altered one's."""

    factors: dict[str, Factor] = field(default_factory=lambda: read_vocabulary("transforms"))

    def __post_init__(self) -> None:
        super().__post_init__()
        self.factors = {name.lower(): Factor(name.lower(), each.values) for name, each in self.factors.items()}
        for name, factor in self.factors.items():
            if name not in ALTERATIONS:
                raise PclipError(f"Name each factor after a transform. {unknown('transform', name, ALTERATIONS)}")
            if self.source == "images":
                Transform(name)  # a missing extra is found now, not after hours of encoding
            if len(factor.values) != 2:
                raise PclipError(f'{name} needs two values, unaltered then altered, like ["clear", "blurred"].')

    def is_the_papers(self, name: str) -> bool:
        """Whether a published figure applies to this factor, or to the average over factors."""
        papers = read_vocabulary("transforms")
        if name == sheet.AVERAGE:
            return self.factors.keys() == papers.keys() and all(map(self.is_the_papers, papers))
        return name in papers and list(self.factors[name].values.values()) == list(papers[name].values.values())


def load(settings: sheet.Settings, transforms: Sequence[str], images: int) -> dict[str, Embedded]:
    """The same images under each transform."""
    return embeddings.paired({name: settings.key(name) for name in transforms}, settings.source, images)
