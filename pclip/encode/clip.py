"""`load` and `Clip`: a model whose two encoders run on the tuned towers, behind the cache.

The network and the libraries that run it are loaded only once something is missing from the cache.
"""

import os
from collections.abc import Callable, Iterable, Sequence
from functools import cache, cached_property
from importlib.metadata import version
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from pclip.datasets.transforms import Frame, Transform
from pclip.encode import facts, files, hardware, loader, models, pixels, readable
from pclip.encode.cache import Cache
from pclip.encode.facts import Facts
from pclip.encode.files import Images, Picture
from pclip.encode.lookup import Batches, Job, embed
from pclip.errors import BadImage, OnError, PclipError
from pclip.inference import mean_embeddings
from pclip.progress import forecast, progress

if TYPE_CHECKING:
    from pclip.encode.network import Network

LIBRARIES = ("open_clip_torch", "torch", "torchvision", "timm", "pillow", "ftfy")
_version = cache(version)

# Part of every key of the cache. Raise it whenever a change to the encoders moves an embedding, as the test on known
# vectors will say. Other upgrades then keep the cache.
ENCODER_VERSION = 1


def load(
    name: str = "ViT-B-32",
    *,
    pretrained: str | os.PathLike[str] | None = models.DEFAULT,
    device: str | torch.device | None = None,
    precision: str | None = None,
    cache: Cache | bool = True,
) -> "Clip":
    """Load an open_clip model, downloading its weights on first use.

    Args:
        name: `ViT-B-32`, `ViT-B-16-SigLIP2` or any other open_clip name, perhaps with `+TAG` to choose its weights.
            `ViT-B/32`, `hf-hub:REPOSITORY` and `local-dir:FOLDER` work too.
        pretrained: an open_clip tag or a checkpoint file. By default, OpenAI's weights, or else the only ones that the
            model has. None gives random weights.
        device: by default CUDA, Apple's GPU or the CPU, whichever is there first and works.
        precision: `float32`, `bfloat16` or `float16`. By default, the fastest on this device that is known to stay
            within a cosine of 0.9995 of float32 for the tower. `int8` is faster on an x86 CPU and less faithful, and
            applies to images only.
        cache: False stores nothing on disk.
    """
    store = Cache() if cache is True else cache or None
    return Clip(models.ModelId.parse(name, pretrained), hardware.choose_device(device), precision, store)


def mean_of_views(views: Sequence[Tensor]) -> Tensor:
    """One embedding for each image, from those of its crops."""
    return F.normalize(torch.stack(list(views)).sum(0), dim=-1)


class Clip:
    """Both encoders of one model. Make it with `load`.

    Attributes:
        id: names the model and its weights.
        logit_scale: what a cosine is multiplied by before any exponential; 100 for OpenAI's weights.
        weights_digest: SHA-256 over the weights as loaded, whatever file or tag they came from.
        frame: how the model's own preprocessing fits a picture to its input.
    """

    def __init__(self, model: models.ModelId, device: torch.device, precision: str | None, cache: Cache | None) -> None:
        self.id, self.name, self.pretrained = model, model.name, model.pretrained
        self.device, self.cache = device, cache
        default = hardware.fastest_precision(device) if str(model) in models.CHECKED else "float32"
        self.text_precision = precision if precision and precision != "int8" else default
        self.image_precision = precision or ("float32" if self.name == "RN50" else self.text_precision)
        self._text_dtype, self._image_dtype = map(hardware.dtype_of, (self.text_precision, self.image_precision))
        self._known = known = self._outline()
        self.weights_digest, self.logit_scale, self.width = known.weights_digest, known.logit_scale, known.width
        self.frame = Frame(*known.frame)
        if precision == "int8":
            from pclip.encode.vision import check_int8

            check_int8(self.model, device)

    def __repr__(self) -> str:
        return f"Clip({self.id}, on {self.device})"

    @property
    def model(self) -> Any:
        """The stock open_clip module, in float32. Read it, but do not change its weights."""
        return self._network.model

    @property
    def preprocess(self) -> Any:
        """The model's own, from a PIL image to its input."""
        return self._network.preprocess

    @property
    def tokenizer(self) -> Any:
        return self._network.tokenizer

    def encode_text(self, texts: str | Iterable[str], later: int = 0) -> Tensor:
        """Float32 unit rows on the CPU, [texts, width], in the order given. An over-long text is an error.

        A slow model says how long they will take, along with any number that are to come `later`.
        """
        prompts = [texts] if isinstance(texts, str) else list(texts)
        if others := [prompt for prompt in prompts if not isinstance(prompt, str)]:
            raise PclipError(f"A prompt must be text, not {others[0]!r}.")

        def encode(rows: list[int]) -> Batches:
            batches = self._text_tower([prompts[row] for row in rows])
            if getattr(self._text_tower, "IS_SLOW", False):
                batches = forecast(batches, len(rows) + later, f"prompts, which {self.name} reads one by one,")
            for positions, features in batches:
                yield [rows[position] for position in positions], features

        contents = [prompt.encode(errors="surrogatepass") for prompt in prompts]
        return self._embed(f"{self.name} text, {self.text_precision}", "prompts", contents, encode)

    def encode_means(self, groups: Sequence[Sequence[str]], later: int = 0) -> Tensor:
        """The normalised mean of each group of texts, as in Eq. 3.3."""
        return mean_embeddings(self.encode_text([text for each in groups for text in each], later), [*map(len, groups)])

    def check_text(self, text: str) -> None:
        """Refuse early a text that is too long. One of few words is left to `encode_text`, as this loads the model."""
        if len(text) > 2 * self._known.context_length or len(text.split()) > self._known.context_length // 2:
            readable.check_text(self.tokenizer, text)

    def check_script(self, names: Iterable[str]) -> None:
        """Warn of names in a script that the model was not trained on."""
        readable.check_script(self.name, self._known.vocabulary_size, names)

    def encode_images(
        self,
        images: Images,
        preprocessing: str = "clip",
        transform: Transform | str | None = None,
        *,
        as_published: bool = False,
    ) -> Tensor:
        """Float32 unit rows on the CPU, [images, width], for paths, PIL images, arrays or open files, in their order.

        A transform, such as `"invert"`, alters each image before it is preprocessed. `as_published` reads the images
        as named data sets are read, without their colour profiles.
        """
        return self._encode_images(files.as_list(images), preprocessing, transform, None, as_published)[0]

    def encode_readable(
        self, images: Images, on_error: OnError, crops: int = 1, *, as_published: bool = False
    ) -> tuple[Tensor, list[int]]:
        """The embeddings and positions of the images that can be read. `on_error` gets each other one's error.

        With several `crops`, an embedding is the normalised mean of that many views.
        """
        sources = files.as_list(images)
        embeddings, kept = self._encode_images(sources, "clip", None, on_error, as_published)
        readable = [sources[row] for row in kept]
        others = [self.encode_images(readable, view, as_published=as_published) for view in pixels.CROPS[1:crops]]
        return mean_of_views([embeddings, *others]) if others else embeddings, kept

    def _encode_images(
        self,
        sources: list[Picture],
        preprocessing: str,
        transform: Transform | str | None,
        on_error: OnError,
        as_published: bool,
    ) -> tuple[Tensor, list[int]]:
        alter = Transform(transform) if isinstance(transform, str) else transform
        pixels.check_preprocessing(preprocessing)
        reasons = dict[bytes, str]()

        def digest(source: Picture) -> bytes:
            try:
                return files.content_digest(source)
            except BadImage as error:
                if on_error is None:
                    raise
                return error.reason.encode()  # which no stored value has, so `encode` meets the error again

        def encode(rows: list[int]) -> Batches:
            from pclip.encode.vision import batch_size

            steps = pixels.preprocessing(preprocessing, self.preprocess, self.frame.size)

            def prepare(row: int) -> np.ndarray:
                image = files.decode(sources[row], digests[row], as_published=as_published)
                return np.asarray(steps.fit(alter(image, self.frame) if alter else image))

            size = batch_size(self.model, self.device, self._image_dtype)
            for some, batch, errors in loader.decode_ahead(prepare, rows, size, self.device):
                for row, error in errors.items():
                    if on_error is None or not isinstance(error, BadImage):
                        raise error
                    reasons[digests[row]] = error.reason
                if some:
                    yield some, self._image_tower(steps.scale(batch.to(self.device, non_blocking=True)))

        digests = [digest(each) for each in progress(len(sources), "Reading", "images", items=sources)]
        kind = f"{self.name} images, {preprocessing} preprocessing, {self.image_precision}"
        kind, identity = (f"{kind}, {alter.name}", alter.identity(self.frame).encode()) if alter else (kind, b"")
        identity += b"" if as_published else b"as viewed "
        embeddings = self._embed(kind, "images", [identity + each for each in digests], encode)
        kept = [row for row, each in enumerate(digests) if each not in reasons]
        for source, each in zip(sources, digests, strict=True):
            if on_error and each in reasons:
                on_error(BadImage(source, reasons[each]))
        return embeddings[kept] if reasons else embeddings, kept

    def provenance(self) -> dict[str, Any]:
        """What decides this model's image embeddings, to store beside them."""
        return {
            "weights": self.name if self.pretrained == models.DEFAULT else self.pretrained,
            "weights_sha256": self.weights_digest,
            "precision": self.image_precision,
            "device": self.device.type,
            "versions": {name: version(name) for name in ("pclip", *LIBRARIES)},
        }

    def _outline(self) -> Facts:
        return self._facts

    @cached_property
    def _facts(self) -> Facts:
        """From the cache if it knows the model, and otherwise by loading that."""
        if not (self.cache and self.id.is_published):
            return self._network.facts
        if known := facts.recall(self.cache, self._subject):
            return known
        facts.note(self.cache, self._subject, known := self._network.facts)
        return known

    @cached_property
    def _network(self) -> "Network":
        from pclip.encode.network import Network

        network, known = Network(self.id, self.device), vars(self).get("_facts")
        if known and network.stamp != known.stamp and network.facts.weights_digest != known.weights_digest:
            if self.cache:
                facts.note(self.cache, self._subject, network.facts)
            raise PclipError(f"The weights of {self.id} have changed since it was loaded. Run again.")
        return network

    @cached_property
    def _subject(self) -> str:
        tokenizers = [_version(name) for name in ("transformers", "tokenizers") if find_spec(name)]
        return repr([self.id, _software(), tokenizers])

    @cached_property
    def _identity(self) -> str:
        """All that decides an embedding, apart from the input, its preprocessing's name and the precision."""
        return repr([self.weights_digest, self._facts.architecture, self.device.type, _software()])

    @cached_property
    def _text_tower(self) -> Callable[[Sequence[str]], Batches]:
        from pclip.encode.text import text_tower

        with self._network.reading():
            return text_tower(self.model, self.tokenizer, self.device, self._text_dtype)

    @cached_property
    def _image_tower(self) -> Callable[[Tensor], Tensor]:
        from pclip.encode.vision import image_tower

        with self._network.reading():
            return image_tower(self.model, self.device, self._image_dtype)

    def _embed(self, kind: str, unit: str, contents: list[bytes], encode: Callable[[list[int]], Batches]) -> Tensor:
        identity = f"{kind} {hardware.float32_shortcuts()} {self._identity}"
        # A caller's autocast must not lower the precision of values that are stored under this one.
        with torch.autocast(self.device.type, enabled=False):
            return embed(self.cache, Job(self.name, kind, unit, identity, self.width), contents, encode)


def _software() -> list[Any]:
    return [ENCODER_VERSION, *map(_version, LIBRARIES)]
