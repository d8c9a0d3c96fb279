"""Sparse vectors of multipliers.

Most multipliers stay at zero, because their variable is never in dispute. So a run lists those that
it has touched, and its vectors have one entry for each. A multiplier λ acts by setting an oracle's
prices[here] to share + λ and prices[there] to share − λ.
"""

import numpy as np

# One entry of a subgradient, as an oracle reports it.
COMPONENT = np.dtype([("here", np.uint32), ("there", np.uint32), ("value", np.float64)])

# One multiplier of a run, which stands at origin + step · direction.
COORDINATE = np.dtype(
    [
        ("here", np.uint32),
        ("there", np.uint32),
        ("share", np.float64),
        ("origin", np.float64),
        ("direction", np.float64),
    ]
)
