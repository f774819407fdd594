"""A landing from one or more still cameras, with or without depth."""

import logging
from collections.abc import Sequence
from copy import replace

import numpy as np

from adapt.cameras.footage import Footage
from adapt.throwing.measuring.arcs import Arc, first_flight
from adapt.throwing.measuring.detection import moving_things
from adapt.throwing.measuring.fitting import Anchor
from adapt.throwing.measuring.landing import Landing, NoFlightError, PlannedRelease, land
from adapt.throwing.measuring.ranging import ball_radius, ranges_of
from adapt.throwing.measuring.sightings import Pixels, Sightings

_BOUNCE_M, _BOUNCE_S = 0.003, 0.0007  # how well its height and its time are known
_AGREED_PX = 4.0

_log = logging.getLogger(__name__)


def measure_footage(
    footage: Footage | Sequence[Footage],
    z: float,
    plan: PlannedRelease | None = None,
    floor: float | None = None,
    radius: float | None = None,
) -> Landing:
    """Where the first flight that the cameras saw comes down through the height `z`.

    Args:
        footage: Of each camera, posed in a frame whose z is up. Their clocks may differ.
        z: The height of the ball's centre, in metres.
        plan: The throw as it was meant. It is used where one camera has no depth.
        floor: The height of the level surface on which the ball bounces in view.
        radius: The ball's, in metres. By default it follows from the images.

    Raises:
        NoFlightError: A camera saw nothing fly, or the flight does not pass that height.
    """
    every = [footage] if isinstance(footage, Footage) else list(footage)
    names = [f"camera {n + 1}" for n in range(len(every))] if every[1:] else ["the camera"]
    arcs = [_flight_in(one, name, plan) for one, name in zip(every, names, strict=True)]
    seen = [arcs[0].seen, *(_in_step(arcs[0], arc) for arc in arcs[1:])]
    if depth := every[0].depth:
        if len(ranges := ranges_of(arcs[0], depth, radius)) >= 3:
            seen.append(ranges)
        else:
            _log.warning("The depth images do not show the ball, so only the colour is used")
    anchors = []
    if plan and len(seen) == 1:
        anchors.append(plan.anchor(arcs[0].fit, seen[0].times[0]))
    if floor is not None and arcs[0].bounce_s is not None:
        anchors.append(_bounce(arcs[0], floor + (radius or ball_radius(arcs[0]))))
    elif floor is not None:
        _log.warning("No bounce was seen, so floor= is not used")
    landing = land(arcs, seen, z, anchors, ball_radius(arcs[0]))
    _check_agreement(landing, bool(anchors))
    return landing


def _flight_in(footage: Footage, name: str, plan: PlannedRelease | None) -> Arc:
    things = moving_things(footage)
    if arc := first_flight(things, plan.suits if plan else lambda arc: True):
        return arc
    cause = (
        "nothing moves that is as small as a ball"
        if len(things) < 5
        else "none heads the way of the planned throw; is the pose in the arm's base frame?"
        if plan and first_flight(things)
        else "nothing falls as a ball does for five frames. The camera must be still, the z of "
        "its pose's frame must be up, and slow motion needs fps="
    )
    raise NoFlightError(f"{name} saw no flight: {cause}")


def _in_step(first: Arc, other: Arc) -> Sightings:
    """What `other` saw, on the first camera's clock: that by which their rays best meet."""
    seen, own = other.seen, first.seen
    assert isinstance(seen, Pixels) and isinstance(own, Pixels)
    low, high = own.times[0] - seen.times[-1] - 0.3, own.times[-1] - seen.times[0] + 0.3
    shifts = np.arange(low, high, 0.004)
    times = np.linspace(own.times[0] - 1, own.times[-1] + 1, 400)
    path = first.fit.states(times)[0]
    there = np.stack([np.interp(seen.times + shifts[:, None], times, x) for x in path.T], -1)
    # One camera knows a direction far better than a distance, which may be off by a tenth.
    rays, offsets = seen.rays(seen.values), there - own.camera.position
    distances = np.linalg.norm(offsets, axis=2)
    across = np.cross(offsets / distances[..., None], rays)
    apart = np.cross(there - seen.camera.position, rays)
    skew = np.vecdot(there - seen.camera.position, across) / (np.linalg.norm(across, axis=2) + 0.05)
    costs = (skew**2).mean(1) + 0.02 * np.vecdot(apart, apart).mean(1)
    return replace(seen, times=seen.times + shifts[costs.argmin()])


def _bounce(arc: Arc, height: float) -> Anchor:
    """That the ball's centre was at `height` when it bounced."""
    assert arc.bounce_s is not None
    falling = arc.fit.states(np.array([arc.bounce_s]))[1][0, 2]
    row = np.eye(6)[2:3] / np.hypot(_BOUNCE_M, _BOUNCE_S * falling)
    return Anchor(arc.bounce_s, 0.0, row, row[:, 2] * height)


def _check_agreement(landing: Landing, anchored: bool) -> None:
    """Refuse a flight that suits each source alone, and not all of them."""
    pairs = zip(landing.arcs, landing.fit.noises, strict=False)
    worse = any(noise.max() > 2 * arc.fit.noises[0].max() + _AGREED_PX for arc, noise in pairs)
    if (len(landing.seen) > 1 or anchored) and (worse or landing.fit.strain > 7):
        sources = "the images and the floor or the planned throw" if anchored else "the cameras"
        raise NoFlightError(
            f"{sources} do not agree on one flight: check each pose and calibration, and the "
            "frame rate"
        )
