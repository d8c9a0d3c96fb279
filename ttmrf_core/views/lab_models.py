"""The small problems that step rules race on. In each, a typical edge weight is `scale`.

Snippets quote these functions, so they use only numpy, dataclasses and the public API.
"""

import dataclasses

import numpy as np

from ttmrf_core import mrf


def stereo_crop(seed: int, scale: float) -> mrf.Model:
    top, left = np.random.default_rng(seed).integers([31, 45])
    one, other = (image[top : top + 32, left : left + 48] for image in mrf.motorcycle(block=8))
    model = mrf.stereo(one, other, mrf.StereoEnergy(labels=8, data_cap=60, weight=10))
    return dataclasses.replace(model, weights=model.weights * scale / 10)


def small_potts(seed: int, scale: float) -> mrf.Model:
    costs = np.random.default_rng(seed).normal(size=(10, 10, 4))
    return mrf.grid_model(scale * costs, 1 - np.eye(4), scale, scale)


def noise(seed: int, scale: float) -> mrf.Model:
    costs = np.random.default_rng(seed).uniform(0, 2.85, (24, 24, 8))
    return mrf.grid_model(scale * costs, 1 - np.eye(8), scale, scale)


def spin_glass(seed: int, scale: float) -> mrf.Model:
    random = np.random.default_rng(seed)
    weights = [random.uniform(0.5, 1.5, size) * random.choice([-scale, scale], size) for size in ((16, 15), (15, 16))]
    return mrf.grid_model(scale * random.uniform(0, 2.5, (16, 16, 2)), 1 - np.eye(2), *weights)
