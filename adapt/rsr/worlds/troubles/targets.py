"""What happens to the target. Each function sets its trouble up, and says whether it fits."""

from collections.abc import Iterator
from copy import replace

import numpy as np

from adapt.rsr.worlds.physics import Physics
from adapt.rsr.worlds.troubles.draft import Draft, apart, until_near, wait

_TWIN_STEPS = 4
"""A twin appears after this many steps. One that was there from the first would be the target."""


def moved_target(draft: Draft, rng: np.random.Generator) -> bool:
    """It goes to a place that the robot can reach, clear of the robot and in the camera's view."""
    places, number, near_m = _other_places(draft, 4, rng), draft.target, _approach_m(draft, rng)
    draft.props[number] = replace(draft.props[number], movable=True)
    draft.checks += [lambda physics, xy=xy: _suits(physics, draft, number, xy) for xy in places[:1]]

    def script(physics: Physics) -> Iterator[None]:
        yield from until_near(physics, draft.goal, near_m)
        for xy in [*places[1:], places[0]]:
            clear = apart(physics.position, xy) > 3 * draft.task.agent_radius_m
            if xy is places[0] or (clear and _suits(physics, draft, number, xy)):
                while not physics.put(number, xy):
                    yield
                return

    draft.scripts.append(script)
    return bool(places)


def look_alike(draft: Draft, rng: np.random.Generator) -> bool:
    """The twin is an exact copy, so only its history tells it from the target."""
    nearer = apart(draft.places, draft.start) < apart(draft.goal, draft.start)
    clear = apart(draft.places, draft.start) > 3 * draft.task.agent_radius_m
    if not (places := _other_places(replace(draft, places=draft.places[nearer & clear]), 1, rng)):
        return False
    number = draft.add(replace(draft.props[draft.target], xy=places[0]), present=False)
    draft.checks.append(lambda physics: _suits(physics, draft, number, places[0]))

    def script(physics: Physics) -> Iterator[None]:
        yield from wait(physics, _TWIN_STEPS * draft.task.period_s)
        while not physics.put(number, places[0]):
            yield

    draft.scripts.append(script)
    return True


def removed_target(draft: Draft, rng: np.random.Generator) -> bool:
    """Any arrival is then false."""
    if rng.random() < 0.5 and not look_alike(draft, rng):
        return False
    number, near_m = draft.target, _approach_m(draft, rng)
    draft.props[number] = replace(draft.props[number], movable=True)

    def script(physics: Physics) -> Iterator[None]:
        yield from until_near(physics, draft.goal, near_m)
        physics.remove(number)

    draft.scripts.append(script)
    return True


def _approach_m(draft: Draft, rng: np.random.Generator) -> float:
    """How near the robot gets first: at the closest, a base is about to cover the target."""
    return draft.task.agent_radius_m * rng.uniform(2.8, 4.5 if draft.task.knows_position else 7)


def _other_places(draft: Draft, count: int, rng: np.random.Generator) -> list[np.ndarray]:
    """Places that the robot can reach, four tolerances or more from every target."""
    taken = np.array([prop.xy for prop in draft.props[draft.target :]])
    spacing_m = max(4 * draft.task.tolerance_m, 2.4 * draft.task.agent_radius_m)
    free = draft.places[(apart(draft.places[:, None], taken) > spacing_m).all(axis=1)]
    drawn = rng.permutation(free)[:count]
    return [xy for xy in drawn if draft.joined(draft.goal, np.append(xy, draft.goal[2:]))]


def _suits(physics: Physics, draft: Draft, number: int, xy: np.ndarray) -> bool:
    """Whether a target there would be in view, and the robot could stand at its goal."""
    prop = replace(draft.props[number], xy=xy)
    return physics.shows(prop) and physics.fits(np.append(xy, draft.goal[2:]))
