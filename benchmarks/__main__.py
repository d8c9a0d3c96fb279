"""Every slider of every view in Chromium, the corners of their settings, and every public function beside its peers.

python -m benchmarks        (about 20 minutes; needs the extras `test` and `peers`)
"""

import sys

from . import corners, drag, kernels
from .report import show

if __name__ == "__main__":
    sys.exit(show([*drag.rows(), *corners.rows(), *kernels.rows()]))
