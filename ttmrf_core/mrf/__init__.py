"""The model type, builders for Ising grids and stereo energies, and the reader of UAI files."""

from .grid import grid_model
from .images import (
    bad_pixels,
    motorcycle,
    motorcycle_truth,
    read_disparities,
    read_image,
    shrink_disparities,
    shrink_image,
)
from .ising import ising_grid
from .model import Model
from .stereo_energy import STEREO_ENERGIES, StereoEnergy, stereo
from .uai import read_uai

__all__ = [
    "STEREO_ENERGIES",
    "Model",
    "StereoEnergy",
    "bad_pixels",
    "grid_model",
    "ising_grid",
    "motorcycle",
    "motorcycle_truth",
    "read_disparities",
    "read_image",
    "read_uai",
    "shrink_disparities",
    "shrink_image",
    "stereo",
]
