"""Write the files that bench_all.py times commands on, into the current folder."""

import os
from pathlib import Path

import cv2
import numpy as np

from adapt.rsr.task import Manipulation, Navigation
from adapt.rsr.worlds.config import CameraConfig, WorldConfig
from adapt.rsr.worlds.world import World
from adapt.throwing.tuning.folder import Tuner, TuningConfig

SEED = int(os.environ["BENCH_SEED"])
RNG = np.random.default_rng(SEED)


def stand_in():
    """A robot for `rsr deploy`, with a free way to its target."""
    episodes = map(World(Navigation(), WorldConfig(), SEED).episode, range(1, 100, 2))
    return next(episode for episode in episodes if not episode.blocked).begin()[0]


def runs(count):
    for number in range(count):
        folder = Path(f"runs_{count}", str(number))
        folder.mkdir(parents=True)
        (folder / "config.yaml").write_text(f"seed: {number}\n")
        rows = "".join(f"lazy,{number},{n},{RNG.random()},1,0\n" for n in range(200))
        header = "method,seed,throws,mean_error_m,max_error_m,misses\n"
        (folder / "curves.csv").write_text(header + rows)
        cv2.imwrite(str(folder / "contours.png"), RNG.integers(0, 256, (300, 300), np.uint8))


def told(count):
    tuner = Tuner.create(f"told_{count}", TuningConfig(budget=count + 20, seed=SEED))
    for _ in range(count // 25):
        for x, _, z in [throw.target for throw in tuner.ask_many(25)]:
            tuner.tell(x + RNG.normal(0, 0.003), z)


def demonstration(rows):
    t = np.cumsum(RNG.uniform(0.5, 1.5, rows)) / rows
    table = np.column_stack([t, np.sin(np.outer(t, RNG.uniform(2, 9, 6)))])
    np.savetxt(f"demo_{rows}.csv", table, "%.8f", ",", header="t,a,b,c,d,e,f", comments="")


def picture(pixels):
    width = round((pixels * 4 / 3) ** 0.5 / 4) * 4
    world = World(Manipulation(), WorldConfig(CameraConfig(width, width * 3 // 4)), SEED)
    frame = world.episode(0).begin()[0].read().frame
    cv2.imwrite(f"rgb_{pixels}.png", frame.rgb[..., ::-1])
    cv2.imwrite(f"depth_{pixels}.png", (1000 * frame.depth).round().astype(np.uint16))
    np.savetxt(f"camera_{pixels}.txt", world.calibration.matrix)


def labelled(count):
    world, folder = World(Navigation(), WorldConfig(), SEED), Path(f"frames_{count}")
    for name in ("rgb", "label"):
        (folder / name).mkdir(parents=True)
    (folder / "classes.txt").write_text("\n".join(world.classes))
    for number, (frame, mask) in enumerate(world.labelled("training", count)):
        cv2.imwrite(str(folder / "rgb" / f"{number}.png"), frame.rgb[..., ::-1])
        cv2.imwrite(str(folder / "label" / f"{number}.png"), mask)


def floor_plan(cells):
    """Posts on a lattice of 2 m, clear of the start and the goal."""
    side = round(cells**0.5)
    image = np.full((side, side), 254, np.uint8)
    for x, y in np.ndindex(side // 40 + 1, side // 40 + 1):
        cv2.circle(image, (40 * x, side - 40 * y), int(RNG.integers(3, 9)), 0, -1)
    cv2.imwrite(f"map_{cells}.pgm", image)
    Path(f"map_{cells}.yaml").write_text(
        f"image: map_{cells}.pgm\nresolution: 0.05\norigin: [0, 0, 0]\nnegate: 0\n"
        "occupied_thresh: 0.65\nfree_thresh: 0.196\n"
    )


if __name__ == "__main__":
    sizes = {runs: 10, told: 25, demonstration: 10_000, picture: 300_000, labelled: 40}
    for make, size in (sizes | {floor_plan: 40_000}).items():
        make(size)
        make(10 * size)
