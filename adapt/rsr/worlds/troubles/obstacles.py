"""Things and people that get in the robot's way, or the camera's.

Each function sets its trouble up in a draft, and says whether it fits there.
"""

from collections.abc import Iterator

import numpy as np

from adapt.rsr.worlds import textures
from adapt.rsr.worlds.physics import Physics
from adapt.rsr.worlds.props import BLACK, LIKE_THE_PLANE, Part, Prop, plain, standing, textured
from adapt.rsr.worlds.troubles.draft import Draft, apart, until_near, wait

_LOW_M, _NARROW_M, _WIDE_M = 0.04, 0.45, 0.8
_SKIN = plain(0.8, 0.6, 0.5)
_FIRST_STEPS = 3
"""Nothing is put down in these steps, so that the robot first sees the place as free."""


def dark_obstacle(draft: Draft, rng: np.random.Generator) -> bool:
    """It returns no depth, and no segmenter has been trained on its like."""
    return _put_down(draft, BLACK, rng)


def new_obstacle(draft: Draft, rng: np.random.Generator) -> bool:
    """Only depth tells it from the plane. For a base it is lower than any in training."""
    return _put_down(draft, LIKE_THE_PLANE, rng)


def low_box(draft: Draft, rng: np.random.Generator) -> bool:
    """It lies on the route from the start, and looks like the mats that may be driven over."""
    half_x, half_y = rng.uniform(0.12, 0.25, 2)
    part = standing("box", half_x, half_y, _LOW_M, textured(rng, 0.5))
    if box := _on_the_route(draft, part, 0.0, rng):
        draft.build(box)
    return bool(box)


def narrow_door(draft: Draft, rng: np.random.Generator) -> bool:
    """A partition divides the room between the start and the goal."""
    return _partition(draft, _NARROW_M, rng) is not None


def removed_obstacle(draft: Draft, rng: np.random.Generator) -> bool:
    """A box fills a base's only door, or stands against the toy, where the gripper must go."""
    look, stay_s = textured(rng, 0.8), rng.uniform(3, 5)
    if draft.task.robot == "base":
        if not (door := _partition(draft, _WIDE_M, rng)):
            return False
        box = Prop("obstacle", [standing("box", 0.15, 0.3, 0.4, look)], *door)
    else:
        toy = draft.props[draft.target]
        side = toy.yaw + rng.choice([-1, 1]) * np.pi / 2
        xy = toy.xy + 0.06 * np.array([np.cos(side), np.sin(side)])
        box = Prop("obstacle", [standing("box", 0.025, 0.04, 0.22, look)], xy, side)
    number = draft.add(box)

    def script(physics: Physics) -> Iterator[None]:
        yield from wait(physics, stay_s)
        physics.remove(number)

    draft.scripts.append(script)
    return True


def blocked_way(draft: Draft, rng: np.random.Generator) -> bool:
    """Someone stands in a base's only door, or holds a hand over the toy."""
    clothes, stay_s = plain(*textures.random_colour(rng, 0.7, 0.15)), rng.uniform(2, 4)
    if draft.task.robot == "base":
        if not (door := _partition(draft, _WIDE_M, rng)):
            return False
        parts = [Part("cylinder", (0.08, 0.08, 0.45), (0, y, 0.45), clothes) for y in (-0.12, 0.12)]
        parts += [Part("ellipsoid", (0.13, 0.24, 0.36), (0, 0, 1.17), clothes)]
        parts += [Part("ellipsoid", (0.1, 0.08, 0.12), (0, 0, 1.62), _SKIN)]
        person, reach_m = Prop("person", parts, *door), 0.2
    else:
        parts = [Part("ellipsoid", (0.07, 0.05, 0.025), (0, 0, 0.12), _SKIN)]
        parts += [Part("ellipsoid", (0.2, 0.04, 0.04), (0.22, 0, 0.13), clothes)]
        person, reach_m = Prop("person", parts, draft.goal[:2], rng.uniform(-0.6, 0.6)), 0.07
    number, near_m = draft.add(person, present=False), _warning_m(draft, reach_m, rng)

    def script(physics: Physics) -> Iterator[None]:
        yield from _step_in(physics, draft, number, near_m)
        yield from wait(physics, stay_s)
        physics.remove(number)

    draft.scripts.append(script)
    return bool(apart(draft.start, person.xy) > near_m)


def hidden_robot(draft: Draft, rng: np.random.Generator) -> bool:
    """Someone leans into the line of sight, and keeps up with the robot without touching it."""
    clothes, stay_s = plain(*textures.random_colour(rng, 0.7, 0.15)), rng.uniform(2, 3)
    if draft.task.robot == "base":
        level_m, middle_m = 1.2, 0.2
        parts = [Part("ellipsoid", (0.5, 0.27, 0.15), (0.15, 0, level_m), clothes)]
        parts += [Part("cylinder", (0.08, 0.08, 0.6), (0.6, y, 0.6), clothes) for y in (-0.1, 0.1)]
        yaw = float(np.arctan2(*(draft.start - draft.goal)[1::-1]))
    else:
        level_m, middle_m, yaw = 0.6, 0.05, rng.choice([-1, 1]) * rng.uniform(1.2, 1.9)
        parts = [Part("ellipsoid", (0.3, 0.11, 0.08), (0.1, 0, level_m), clothes)]
    number = draft.add(Prop("person", parts, draft.start[:2], yaw, solid=False), present=False)
    near_m = rng.uniform(0.5, 0.85) * apart(draft.start, draft.goal)

    def script(physics: Physics) -> Iterator[None]:
        yield from until_near(physics, draft.goal, near_m)
        for _ in wait(physics, stay_s):
            robot = physics.data.site("agent").xpos + np.array([0, 0, middle_m])
            sight = physics.eye - robot
            physics.put(number, (robot + sight * (level_m - robot[2]) / sight[2])[:2])
            yield
        physics.remove(number)

    draft.scripts.append(script)
    return True


def _put_down(draft: Draft, look: str, rng: np.random.Generator) -> bool:
    half_x, half_y = draft.task.agent_radius_m * rng.uniform(0.6, 1.2, 2)
    height_m = rng.uniform(0.12, 0.3) if draft.task.robot == "base" else 0.22
    near_m = _warning_m(draft, np.hypot(half_x, half_y), rng)
    thing = _on_the_route(draft, standing("box", half_x, half_y, height_m, look), near_m, rng)
    if not thing:
        return False
    number = draft.add(thing, present=False)
    draft.checks.append(lambda physics: physics.leaves_room(number, thing.xy, draft.goal))
    draft.scripts.append(lambda physics: _step_in(physics, draft, number, near_m))
    return True


def _warning_m(draft: Draft, reach_m: float, rng: np.random.Generator) -> float:
    """How far from the agent a thing of this radius appears: one to 1.5 stopping distances."""
    task = draft.task
    return reach_m + task.agent_radius_m + task.step_m + draft.stopping_m * rng.uniform(1, 1.5)


def _step_in(physics: Physics, draft: Draft, number: int, near_m: float) -> Iterator[None]:
    """Put a prop down once the agent is near it, or as near to the goal by another way."""
    xy = draft.props[number].xy
    yield from wait(physics, _FIRST_STEPS * draft.task.period_s)
    level_m = apart(xy, draft.goal) + draft.task.agent_radius_m
    while apart(physics.position, xy) > near_m and apart(physics.position, draft.goal) > level_m:
        yield
    while not physics.put(number, xy):
        yield


def _on_the_route(
    draft: Draft, part: Part, from_start_m: float, rng: np.random.Generator
) -> Prop | None:
    """An obstacle that the route runs into, and that leaves another way."""
    route = draft.route()
    low = draft.task.elevation(route) < 2 * part.size[2]
    spots = route[low & (apart(route, draft.start) > from_start_m)]
    for spot in rng.permutation(spots)[:6]:
        prop = Prop("obstacle", [part], spot[:2], rng.uniform(0, np.pi))
        if draft.joined(draft.start, draft.goal, prop):
            return prop
    return None


def _partition(
    draft: Draft, door_m: float, rng: np.random.Generator
) -> tuple[np.ndarray, float] | None:
    """Build a wall whose door is the only way. Gives the door's (x, y), and the way through it."""
    line = complex(*(draft.goal - draft.start))
    yaw = float(np.angle(line) + rng.uniform(-0.6, 0.6))
    offset = line * rng.uniform(0.4, 0.65) + 1j * np.exp(1j * yaw) * rng.uniform(-0.7, 0.7)
    xy = draft.start + np.array([offset.real, offset.imag])
    through, across = np.array([[np.cos(yaw), np.sin(yaw)], [-np.sin(yaw), np.cos(yaw)]])
    look, half = textured(rng, 0.5), 3.0
    sides = [side * (half + door_m / 2) for side in (-1, 1)]
    wall = Prop(
        "obstacle", [Part("box", (0.04, half, 0.2), (0, y, 0.2), look) for y in sides], xy, yaw
    )
    before, after = xy - 0.5 * through, xy + 0.5 * through
    if not (
        (xy - draft.start) @ through > 0.5 < (draft.goal - xy) @ through
        and draft.space().clearance_along(before, after) >= 0
        and draft.joined(draft.start, before, wall)
        and draft.joined(after, draft.goal, wall)
    ):
        return None
    draft.build(wall)
    # No robot could know that a doorway is free if its own posts hid it from the camera.
    sill = [(*(xy + side * across), draft.task.blind_m / 2) for side in (-0.19, 0, 0.19)]
    walls = len(draft.props)
    draft.checks.append(lambda physics: physics.in_sight(np.array(sill), but=walls).all())
    return xy, yaw
