"""Tensor trains for Markov random fields (Novikov, Rodomanov, Osokin and Vetrov, ICML 2014)."""

from .ground_state import DmrgResult, dmrg
from .marginal import JointMarginal, Marginals, joint_marginal, marginals
from .partition import PartitionResult, certify, partition_function
from .printed import PrintedResult, printed_partition_function
from .ranks import Spectra, cut_spectra, energy_spectra, probability_spectra
from .tensors import ConstructedRanks, constructed_ranks, energy_tensor, probability_tensor, summed_potentials
from .train import TensorTrain, TTMatrix

__all__ = [
    "ConstructedRanks",
    "DmrgResult",
    "JointMarginal",
    "Marginals",
    "PartitionResult",
    "PrintedResult",
    "Spectra",
    "TTMatrix",
    "TensorTrain",
    "certify",
    "constructed_ranks",
    "cut_spectra",
    "dmrg",
    "energy_spectra",
    "energy_tensor",
    "joint_marginal",
    "marginals",
    "partition_function",
    "printed_partition_function",
    "probability_spectra",
    "probability_tensor",
    "summed_potentials",
]
