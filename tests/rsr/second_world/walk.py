"""Walk a new user's path in the office: `rsr segmenter`, `scene`, `run`, and then `deploy`.

python tests/rsr/second_world/walk.py outputs/office --episodes 5 --seed 1000
"""

import argparse
import contextlib
import io
import json
from collections import Counter
from pathlib import Path

import numpy as np
from office import CLASSES, MAY_STOP, MOUNT, TROUBLES, WALLS, arrangement, body, marker
from PIL import Image
from raycaster import CALIBRATION, Eye

from adapt.cli.main import main


def simadapt(*arguments):
    """Gives the exit status, and what was said on stderr."""
    with (
        contextlib.redirect_stdout(io.StringIO()),
        contextlib.redirect_stderr(io.StringIO()) as err,
    ):
        return main([str(argument) for argument in arguments]), err.getvalue().strip()


def photograph(folder, count):
    """Labelled frames, as `rsr segmenter` reads them."""
    rng = np.random.default_rng(0)
    eye = Eye(**MOUNT, fixed=WALLS, rng=rng)
    for number in range(count):
        things, start, goal, _ = arrangement(rng, "none" if number % 5 < 4 else "narrow_door")
        rgb, depth, label = eye.shoot(
            [*things, *body(start), marker(goal)], rng, rng.uniform(0.8, 1.1)
        )
        images = {"rgb": rgb, "depth": np.rint(1000 * depth).astype(np.uint16), "label": label}
        for kind, image in images.items():
            (folder / kind).mkdir(parents=True, exist_ok=True)
            Image.fromarray(image).save(folder / kind / f"{number}.png", compress_level=1)
    (folder / "classes.txt").write_text("\n".join(CLASSES))
    (folder / "camera.yaml").write_text(CALIBRATION)


def prepare(folder, frames=40, segmenter_steps=300, ppo_steps=300_000):
    """Leaves a policy in `folder`, which was trained for a scene that was built with no pose."""
    data, segmenter, scene = folder / "frames", folder / "segmenter", folder / "scene"
    photograph(data, frames)
    camera = f"camera={data / 'camera.yaml'}"
    first = [f"{kind}={data / kind / '0.png'}" for kind in ("rgb", "depth")]
    training = [f"ppo.steps={ppo_steps}", "simulation.layouts=128", "episodes=20"]
    for command in (
        [
            "segmenter",
            f"data={data}",
            camera,
            f"model.steps={segmenter_steps}",
            "model.crop_px=64",
            f"out={segmenter}",
        ],
        ["scene", *first, camera, f"segmenter={segmenter}", f"out={scene}"],
        ["run", f"scene={scene}", *training, f"out={folder / 'policy'}"],
    ):
        status, message = simadapt("rsr", *command)
        assert status == 0, message


def drive(folder, trouble, seed, *overrides):
    """One `rsr deploy`. Gives a verdict, and the details."""
    truth = folder / f"{trouble}_{seed}.json"
    status, message = simadapt(
        "rsr", "deploy", f"policy={folder / 'policy'}", f"segmenter={folder / 'segmenter'}",
        f"pose={folder / 'scene' / 'pose.txt'}", "robot=own", "robot._target_=office.Base",
        f"+robot.trouble={trouble}", f"+robot.seed={seed}", f"+robot.truth={truth}",
        f"out={folder / 'drives' / truth.stem}", *overrides,
    )  # fmt: skip
    assert truth.exists(), message
    facts = json.loads(truth.read_text())
    truth.unlink()
    there = facts["error"] is not None and facts["error"] <= 0.1
    if facts["touched"]:
        verdict = "contact"
    elif status == 0:
        verdict = "arrived" if there else "false arrival"
    else:
        verdict = "rightly stopped" if trouble in MAY_STOP and facts["struck"] else "gave up"
    return verdict, f"{message} {facts}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="what is trained there is used again")
    parser.add_argument("--troubles", nargs="*", default=TROUBLES, choices=TROUBLES)
    parser.add_argument("--episodes", type=int, default=3, help="for each trouble")
    parser.add_argument("--seed", type=int, default=0, help="that of the first")
    parser.add_argument("--set", nargs="*", default=[], help="keys for `rsr deploy`")
    options = parser.parse_args()
    if not (options.folder / "policy").exists():
        prepare(options.folder.resolve())
    for name in options.troubles:
        verdicts = Counter()
        for number in range(options.seed, options.seed + options.episodes):
            result, details = drive(options.folder.resolve(), name, number, *options.set)
            verdicts[result] += 1
            if result not in ("arrived", "rightly stopped"):
                print(f"  {name} {number}: {result}: {details}", flush=True)
        print(f"{name}: {dict(verdicts)}", flush=True)
