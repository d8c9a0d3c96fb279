"""Every public function of the numerical packages, and the main methods of their classes, as something to time."""

from . import inferring, minimising, models, recovering, trains

JOBS = [*models.JOBS, *inferring.JOBS, *trains.JOBS, *minimising.JOBS, *recovering.JOBS]
