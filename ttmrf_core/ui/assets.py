"""The files that the browser loads, and their addresses relative to any page."""

import hashlib
from pathlib import Path

import plotly

STATIC = Path(__file__).parent / "static"
PLOTLY_JS = Path(plotly.__file__).parent / "package_data" / "plotly.min.js"

# The address changes with the content, so a browser may keep its copies for good.
_CONTENT = b"".join(path.read_bytes() for path in sorted(STATIC.iterdir())) + plotly.__version__.encode()
ADDRESS = f"ttmrf/{hashlib.sha256(_CONTENT).hexdigest()[:12]}"
