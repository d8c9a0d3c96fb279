"""A picture of the labels on which rows and columns agree, and of the pixels in dispute."""

import numpy as np

from ttmrf_core import optimize

from . import charts
from .charts import Chart
from .palette import greys

_DISPUTED = "rgb(255,200,60)"  # brighter than every label, so that it does not rest on colour


def dispute_picture(name: str, what: str, run: optimize.Climb) -> Chart:
    rows, columns = run.labellings()
    count = run.problem.multipliers // run.problem.variables
    picture = charts.image(np.where(rows == columns, rows, count), [*greys(count, 15, 165), _DISPUTED])
    return charts.image_chart(name, f"{what}; {run.disagreements:,} in dispute", picture)
