"""Measure where a thrown ball lands, from a tracker or from cameras.

    landing = measure_track(times, points, z=0.0)
    landing = measure_footage(Footage.of_frames(frames, camera), z=0.0, plan=plan)
    landing.point, landing.error_m

Others may use the names below, `sources` and `outputs`. `detection` finds moving things in images,
`linking` follows each, `arcs` picks the first free flight, and `fitting` fits a `flight` to its
`sightings`.
"""

from adapt.throwing.measuring.filming import measure_footage
from adapt.throwing.measuring.landing import Landing, NoFlightError, PlannedRelease
from adapt.throwing.measuring.tracks import measure_track, read_track

__all__ = [
    "Landing",
    "NoFlightError",
    "PlannedRelease",
    "measure_footage",
    "measure_track",
    "read_track",
]
