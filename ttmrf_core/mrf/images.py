"""Pictures for stereo energies, as rows × columns × 3 arrays of levels from 0 to 255, and their ground truth."""

import io
import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, lru_cache

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageFile, ImageOps, UnidentifiedImageError

from ttmrf_core import checks
from ttmrf_core.arrays import Floats, Ints

MAX_PIXELS = 16_000_000
File = str | os.PathLike[str] | bytes  # a path, or the file's content
Picture = File | ArrayLike


def read_image(source: Picture) -> Ints:
    """Read a PNG, JPEG, PPM, PGM, BMP or TIFF file, by path or as bytes, or check an array of levels 0 to 255.

    Grey becomes three equal channels, alpha is dropped, and 16-bit levels are scaled to 8 bits.
    """
    pixels = _decode(source) if isinstance(source, str | os.PathLike | bytes) else np.asarray(source)
    if pixels.ndim == 2:
        pixels = np.stack([pixels] * 3, axis=-1)
    if pixels.ndim != 3 or pixels.shape[2] not in (3, 4) or not pixels.size:
        raise ValueError(f"an image must be rows × columns, with 3 or 4 channels or none, not {pixels.shape}")
    if pixels.dtype.kind not in "iu" or pixels.min() < 0 or pixels.max() > 255:
        raise ValueError(f"an image must hold integers from 0 to 255; this one holds {pixels.dtype}")
    return pixels[..., :3].astype(np.int32)


def read_disparities(source: File, scale: float = 1) -> Floats:
    """Read a ground truth: a grey picture whose levels, of 8 or 16 bits or floats, are `scale` times the disparity.

    A level of 0 or infinity means that the disparity is unknown, and becomes NaN.
    """
    scale = checks.number("scale", scale, 1e-6, 1e9)
    with _opened(source, "ground truth") as file:
        if file.mode in ("RGB", "RGBA", "LA") and _is_deep(file):
            raise ValueError("it has 16 bits and several channels; save it as grey")
        image = ImageOps.exif_transpose(file)
        levels = np.asarray(image if image.mode[0] in "IF" else image.convert("RGBA"))
        if levels.ndim == 3 and (levels[..., 1:3] != levels[..., :1]).any():
            raise ValueError("it is in colour, and disparities must be grey levels")
    grey = (levels[..., 0] if levels.ndim == 3 else levels).astype(float)
    return np.where((grey > 0) & (grey < np.inf), grey / scale, np.nan)


def shrink_image(image: Picture, block: int) -> Ints:
    """The mean of each block × block pixels, rounded down. Rows and columns that are left over are dropped."""
    pixels = read_image(image)
    block = checks.integer("block", block, 1, min(pixels.shape[:2]))
    rows, columns = pixels.shape[0] // block, pixels.shape[1] // block
    bands = pixels[: rows * block, : columns * block].reshape(rows, block, -1).sum(axis=1, dtype=np.int32)
    return np.asarray(np.einsum("ycbk->yck", bands.reshape(rows, columns, block, 3)) // block**2)


def shrink_disparities(disparities: Floats, block: int) -> Floats:
    """The ground truth of a pair that went through `shrink_image`: each block's middle, in the new pixels."""
    block = checks.integer("block", block, 1, min(disparities.shape))
    rows, columns = disparities.shape[0] // block, disparities.shape[1] // block
    return disparities[block // 2 :: block, block // 2 :: block][:rows, :columns] / block


def bad_pixels(labels: ArrayLike, truth: Floats) -> float:
    """Among the pixels of known disparity, occluded ones too, the share that `labels` misses by more than 1."""
    found, known = np.asarray(labels), np.isfinite(truth)
    if found.shape not in (truth.shape, (truth.size,)):
        raise ValueError(f"the labels have shape {found.shape}, but the ground truth has {truth.shape}")
    if not known.any():
        raise ValueError("the ground truth has no pixel of known disparity")
    return float((np.abs(found.reshape(truth.shape)[known] - truth[known]) > 1).mean())


def motorcycle(block: int = 8) -> tuple[Ints, Ints]:
    """scikit-image's motorcycle pair (Scharstein et al. 2014), averaged over block × block pixels.

    The pair is 500 × 741 with disparities up to 60, so it needs about 64 / block labels.
    """
    left, right = _shrunk_motorcycle(checks.integer("block", block, 1, 100))
    return left.copy(), right.copy()


@lru_cache(16)
def _shrunk_motorcycle(block: int) -> list[Ints]:
    return [shrink_image(image, block) for image in _motorcycle()[:2]]


def motorcycle_truth(block: int = 8) -> Floats:
    """The disparities of `motorcycle(block)`, with NaN where they are unknown."""
    truth = shrink_disparities(_motorcycle()[2], checks.integer("block", block, 1, 100)).astype(float)
    return np.where(np.isfinite(truth), truth, np.nan)


@cache
def _motorcycle() -> tuple[Ints, Ints, Floats]:
    from skimage.data import stereo_motorcycle  # noqa: PLC0415 - slow to import, and few callers need it

    left, right, truth = stereo_motorcycle()
    return left, right, truth


def _decode(source: File) -> Ints:
    with _opened(source, "image") as file:
        image = ImageOps.exif_transpose(file)
        if image.mode == "F":
            raise ValueError("its levels are floating-point; save it with 8 or 16 bits")
        if image.mode.startswith("I"):  # Pillow's conversion would clip 16-bit grey, not scale it.
            levels = np.asarray(image, np.int32)
            if 0 < levels.max() < 256:
                raise ValueError("it has 16 or 32 bits but no level above 255, so it would be black; save it with 8")
            return levels >> 8
        return np.asarray(image.convert("RGBA"))


@contextmanager
def _opened(source: File, what: str) -> Iterator[ImageFile.ImageFile]:
    """The file, not yet decoded. Whatever goes wrong with it becomes a ValueError that names it."""
    stream = io.BytesIO(source) if isinstance(source, bytes) else os.fsdecode(source)
    name = f"the {what} {stream}" if isinstance(stream, str) else f"the {what}"
    try:
        with Image.open(stream, formats=("PNG", "JPEG", "PPM", "BMP", "TIFF")) as file:
            if file.width * file.height > MAX_PIXELS:
                raise ValueError(f"it has {file.width} × {file.height} pixels; the limit is {MAX_PIXELS:,}")
            yield file
    except UnidentifiedImageError as error:
        raise ValueError(f"cannot read {name}: cannot identify it as PNG, JPEG, PPM, PGM, BMP or TIFF") from error
    except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
        raise ValueError(f"cannot read {name}: it has more pixels than the limit of {MAX_PIXELS:,}") from error
    except (OSError, ValueError, SyntaxError) as error:
        raise ValueError(f"cannot read {name}: {error}") from error
    except (LookupError, TypeError, ArithmeticError, EOFError, struct.error) as error:  # Pillow, on a damaged header
        raise ValueError(f"cannot read {name}: the file is damaged") from error


def _is_deep(file: ImageFile.ImageFile) -> bool:
    """Whether the file has 16 bits a channel. Of several channels, Pillow keeps only the upper 8."""
    decoder, _, _, layout = file.tile[0]
    return ";16" in str(layout) or (decoder.startswith("ppm") and isinstance(layout, tuple) and layout[-1] > 255)
