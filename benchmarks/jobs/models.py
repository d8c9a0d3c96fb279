"""The jobs of `mrf`."""

import io
import math
from functools import partial

import numpy as np
from PIL import Image

from ttmrf_core import mrf
from ttmrf_core.arrays import Floats, Ints

from .. import libraries
from .job import SEED, Call, Job, square, tangle

PIXELS = 36_000, 360_000


def _crop(image: np.ndarray, pixels: int) -> np.ndarray:
    return image[: pixels // 720, :720]


def _left(pixels: int) -> Ints:
    return _crop(mrf.motorcycle(1)[0], pixels)


def _truth(pixels: int) -> Floats:
    return _crop(mrf.motorcycle_truth(1), pixels)


def _png(levels: np.ndarray) -> bytes:
    Image.fromarray(np.nan_to_num(levels).astype(np.uint8)).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def _grid_model(pixels: int) -> Call:
    unary = np.random.default_rng(SEED).random((pixels // 720, 720, 4))
    return Call(partial(mrf.grid_model, unary, 1 - np.eye(4), 1, 1))


def _from_factors(variables: int) -> Call:
    model = tangle(variables)
    factors = [(scope.tolist(), table) for scope, table in model.factors()]
    peers = {"pyGMs": partial(libraries.pygms_from_factors, model)}
    return Call(partial(mrf.Model.from_factors, model.label_counts, factors), peers)


def _read_uai(variables: int) -> Call:
    text = libraries.as_uai(tangle(variables))
    peers = {"pyGMs": partial(libraries.pygms_read, text), "pyAgrum": partial(libraries.agrum_read, text)}
    return Call(partial(mrf.read_uai, text), peers)


def _energy(variables: int) -> Call:
    model, labels = tangle(variables), np.ones(variables, int)
    return Call(partial(model.energy, labels), {"pyGMs": partial(libraries.pygms_energy, model, labels)}, 1e-8)


def _shrink_image(pixels: int) -> Call:
    image = _left(pixels)
    return Call(partial(mrf.shrink_image, image, 5), {"scikit-image": partial(libraries.block_means, image, 5)}, 1)


def _stereo(pixels: int) -> Call:
    left, right = (_crop(image, pixels) for image in mrf.motorcycle(1))
    return Call(partial(mrf.stereo, left, right, "tsukuba"))


def _all_factors(model: mrf.Model) -> object:
    return list(model.factors())


def _block(pixels: int) -> int:
    return round(math.sqrt(500 * 741 / pixels))


JOBS = [
    Job("mrf.ising_grid", "variables", (10_000, 102_400), lambda n: Call(partial(square, n))),
    Job("mrf.grid_model", "pixels", (14_400, 144_000), _grid_model),
    Job("mrf.stereo", "pixels", PIXELS, _stereo),
    Job("mrf.read_uai", "variables", (200, 2000), _read_uai),
    Job("mrf.Model.from_factors", "variables", (200, 2000), _from_factors),
    Job("mrf.Model.energy", "variables", (200, 2000), _energy),
    Job("mrf.Model.factors", "variables", (200, 2000), lambda n: Call(partial(_all_factors, tangle(n)))),
    Job(
        "mrf.Model.conditioned", "variables", (200, 2000),
        lambda n: Call(partial(tangle(n).conditioned, dict.fromkeys(range(0, n, 3), 1))),
    ),
    Job("mrf.read_image", "pixels", PIXELS, lambda n: Call(partial(mrf.read_image, _png(_left(n))))),
    Job("mrf.read_disparities", "pixels", PIXELS, lambda n: Call(partial(mrf.read_disparities, _png(_truth(n))))),
    Job("mrf.shrink_image", "pixels", PIXELS, _shrink_image),
    Job("mrf.shrink_disparities", "pixels", PIXELS, lambda n: Call(partial(mrf.shrink_disparities, _truth(n), 2))),
    Job("mrf.bad_pixels", "pixels", PIXELS, lambda n: Call(partial(mrf.bad_pixels, _left(n)[..., 0], _truth(n)))),
    Job("mrf.motorcycle", "pixels", (2573, 23_156), lambda n: Call(partial(mrf.motorcycle, _block(n)))),
    Job("mrf.motorcycle_truth", "pixels", (2573, 23_156), lambda n: Call(partial(mrf.motorcycle_truth, _block(n)))),
]  # fmt: skip
