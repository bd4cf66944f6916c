"""`load` and `Clip`: a model whose two encoders run on the tuned towers, behind the cache."""

import hashlib
import os
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from importlib.metadata import version
from typing import Any

import numpy as np
import open_clip
import torch
from torch import Tensor
from torch.nn import functional as F

from pclip.datasets.transforms import Frame, Transform
from pclip.encode import files, hardware, models, pixels, vision
from pclip.encode.cache import Cache
from pclip.encode.files import BadImage, Images, OnError, Source
from pclip.encode.text import Batches, StockTextTower, check_script, check_text, text_tower
from pclip.errors import PclipError
from pclip.progress import forecast, progress

LIBRARIES = ("open_clip_torch", "torch", "torchvision", "timm", "pillow", "ftfy")
SECONDS_BETWEEN_SAVES = 5
KEYS_A_LOOKUP = 16384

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


def imagenet_templates() -> list[str]:
    """OpenAI's 80 templates, for `Classifier(templates=...)`."""
    return [template("{class}") for template in open_clip.OPENAI_IMAGENET_TEMPLATES]


def mean_of_views(views: Sequence[Tensor]) -> Tensor:
    """One embedding for each image, from those of its crops."""
    return F.normalize(torch.stack(list(views)).sum(0), dim=-1)


class Clip:
    """Both encoders of one model. Make it with `load`.

    Attributes:
        id: names the model and its weights.
        logit_scale: what a cosine is multiplied by before any exponential; 100 for OpenAI's weights.
        model: the stock open_clip module, in float32. Read it, but do not change its weights.
        preprocess: the model's own, from a PIL image to its input.
    """

    def __init__(self, model: models.ModelId, device: torch.device, precision: str | None, cache: Cache | None) -> None:
        self.id, self.name, self.pretrained, self.device, self.cache = (
            model,
            model.name,
            model.pretrained,
            device,
            cache,
        )
        default = hardware.fastest_precision(device) if str(model) in models.CHECKED else "float32"
        self.text_precision = precision if precision and precision != "int8" else default
        self.image_precision = precision or ("float32" if self.name == "RN50" else self.text_precision)
        self._text_dtype, self._image_dtype = map(hardware.dtype_of, (self.text_precision, self.image_precision))
        self.model, self.preprocess, self._tokenizer = models.create(model, device)
        if precision == "int8" and not vision.runs_in_int8(self.model, device):
            raise PclipError("int8 is for a plain vision transformer, such as ViT-B-32, on an x86 CPU.")
        self.logit_scale = float(self.model.logit_scale.exp())
        self.width: int = self.model.embed_dim

    def __repr__(self) -> str:
        return f"Clip({self.id}, on {self.device})"

    def encode_text(self, texts: str | Iterable[str], later: int = 0) -> Tensor:
        """Float32 unit rows on the CPU, [texts, width], in the order given. An over-long text is an error.

        A slow model says how long they will take, along with any number that are to come `later`.
        """
        prompts = [texts] if isinstance(texts, str) else list(texts)
        if others := [prompt for prompt in prompts if not isinstance(prompt, str)]:
            raise PclipError(f"A prompt must be text, not {others[0]!r}.")

        def encode(rows: list[int]) -> Batches:
            batches = self._text_tower([prompts[row] for row in rows])
            if isinstance(self._text_tower, StockTextTower):
                batches = forecast(batches, len(rows) + later, f"prompts, which {self.name} reads one by one,")
            for positions, features in batches:
                yield [rows[position] for position in positions], features

        contents = [prompt.encode(errors="surrogatepass") for prompt in prompts]
        return self._embed(f"{self.name} text, {self.text_precision}", "prompts", contents, encode)

    def check_text(self, text: str) -> None:
        """Refuse a text that is too long, without encoding it."""
        check_text(self._tokenizer, text)

    def check_script(self, names: Iterable[str]) -> None:
        """Warn of names in a script that the model was not trained on."""
        check_script(self.name, self._tokenizer, names)

    @cached_property
    def frame(self) -> Frame:
        """How the model's own preprocessing fits a picture to its input."""
        config = open_clip.get_model_preprocess_cfg(self.model)
        return Frame(int(np.min(config["size"])), config["resize_mode"], config["interpolation"])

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
        sources: list[Source],
        preprocessing: str,
        transform: Transform | str | None,
        on_error: OnError,
        as_published: bool,
    ) -> tuple[Tensor, list[int]]:
        alter = Transform(transform) if isinstance(transform, str) else transform
        preprocess, reasons = pixels.preprocessing(preprocessing, self.preprocess, self.frame.size), dict[bytes, str]()

        def digest(source: Source) -> bytes:
            try:
                return files.content_digest(source)
            except BadImage as error:
                if on_error is None:
                    raise
                return error.reason.encode()  # which no stored value has, so `prepare` meets the error again

        def prepare(row: int) -> Tensor | None:
            try:
                image = files.decode(sources[row], digests[row], as_published=as_published)
            except BadImage as error:
                if on_error is None:
                    raise
                reasons[digests[row]] = error.reason
                return None
            return preprocess(alter(image, self.frame) if alter else image)

        def encode(rows: list[int]) -> Batches:
            batch_size = vision.batch_size(self.model, self.device, self._image_dtype)
            for some, batch in pixels.decode_ahead(prepare, rows, batch_size, torch.get_num_threads()):
                yield some, self._image_tower(batch.to(self.device))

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

    @cached_property
    def weights_digest(self) -> str:
        """SHA-256 over the weights as loaded, whatever file or tag they came from."""

        def digest(item: tuple[str, Tensor]) -> bytes:
            name, tensor = item
            return (
                f"{name} {tuple(tensor.shape)}".encode() + hashlib.sha256(tensor.cpu().flatten().numpy().data).digest()
            )

        with ThreadPoolExecutor(torch.get_num_threads()) as pool:
            return hashlib.sha256(b"".join(pool.map(digest, sorted(self.model.state_dict().items())))).hexdigest()

    @cached_property
    def _identity(self) -> str:
        """All that decides an embedding, apart from the input, its preprocessing's name and the precision."""
        heads = [getattr(module, "num_heads", None) for module in self.model.modules()]
        pooling = [getattr(module, "pool_type", None) for module in self.model.modules()]
        text = [getattr(self.model, "text_pool_type", None), getattr(self.model, "attn_mask", None) is None]
        tokens = self._tokenizer(["A photo_of Été, 42!"]).tolist()
        settings = [self.model, heads, pooling, text, tokens, open_clip.get_model_preprocess_cfg(self.model)]
        libraries = [version(name) for name in LIBRARIES]
        return repr([self.weights_digest, settings, self.device.type, ENCODER_VERSION, libraries])

    @cached_property
    def _text_tower(self) -> Callable[[Sequence[str]], Batches]:
        return text_tower(self.model, self._tokenizer, self.device, self._text_dtype)

    @cached_property
    def _image_tower(self) -> Callable[[Tensor], Tensor]:
        return vision.image_tower(self.model, self.device, self._image_dtype)

    @torch.no_grad()
    def _embed(self, kind: str, unit: str, contents: list[bytes], encode: Callable[[list[int]], Batches]) -> Tensor:
        """Look each distinct content up, encode the rest, and save them as they finish.

        Fresh values pass through float16 as stored ones do, so a first run equals a second.
        """
        first_row: dict[bytes, int] = {}
        order = [first_row.setdefault(content, row) for row, content in enumerate(contents)]
        values = np.zeros((len(contents), self.width), "<f2")
        missing, keys = list(first_row.values()), {}
        if self.cache:
            namespace = hashlib.sha256(f"{kind} {hardware.float32_shortcuts()} {self._identity}".encode()).digest()
            keys = {row: hashlib.sha256(namespace + contents[row]).digest()[:16] for row in missing}
            missing = _restore(self.cache, keys, values)

        unsaved: list[int] = []
        saved_at = time.monotonic()

        def save() -> None:
            if self.cache and unsaved:
                self.cache.put(kind, {keys[row]: values[row].tobytes() for row in unsaved})
            unsaved.clear()

        # A caller's autocast must not lower the precision of values that are stored under this one.
        with progress(len(missing), self.name, unit) as bar, torch.autocast(self.device.type, enabled=False):
            try:
                for rows, features in encode(missing) if missing else ():
                    if not features.isfinite().all():
                        raise PclipError(f"The encoder overflowed ({kind}). Load it with precision='float32'.")
                    values[list(rows)] = F.normalize(features.float(), dim=-1).cpu().numpy()
                    unsaved += rows
                    bar.update(len(rows))
                    if time.monotonic() - saved_at > SECONDS_BETWEEN_SAVES:
                        save()
                        saved_at = time.monotonic()
            finally:  # an interruption or a bad file loses nothing that was finished
                save()
        if self.cache and missing:  # another process may have stored its own rounding first, which later runs will read
            _restore(self.cache, {row: keys[row] for row in missing}, values)
        embeddings = torch.from_numpy(values[order]).float()
        return embeddings.div_(embeddings.norm(dim=-1, keepdim=True))


def _restore(cache: Cache, keys: dict[int, bytes], values: np.ndarray) -> list[int]:
    """Fill the rows of `values` that the cache holds, and return the others."""
    rows, missing = list(keys), []
    for start in range(0, len(rows), KEYS_A_LOOKUP):
        some = rows[start : start + KEYS_A_LOOKUP]
        found = cache.get([keys[row] for row in some])
        for row in some:
            if keys[row] in found:
                values[row] = np.frombuffer(found[keys[row]], values.dtype)
            else:
                missing.append(row)
    return missing
