"""Tensor trains for Markov random fields, dual decomposition and message passing.

The packages `mrf`, `inference`, `tt`, `optimize` and `amp` need no dashboard and work in a notebook.
"""

__version__ = "0.2.2"
