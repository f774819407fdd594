"""Whole-arm throws on stock arms, played by the tests' robot, which shares no code with them.

python benchmarks/bench_whole_arm.py ARMS [accuracy] [release] [speed] [scenes] [picture]

ARMS is a checkout of MuJoCo Menagerie. `picture` rewrites docs/images/releases.png.
"""

import contextlib
import resource
import runpy
import subprocess
import sys
import tempfile
import time
from copy import replace
from pathlib import Path

import mujoco
import numpy as np
from PIL import Image
from threadpoolctl import threadpool_limits

from adapt.cli.main import main
from adapt.errors import SimadaptError
from adapt.report import format_table
from adapt.throwing.arms.config import RobotConfig, ToolConfig
from adapt.throwing.export import aim
from adapt.throwing.targets import TargetsConfig
from adapt.throwing.tuning.folder import Tuner, TuningConfig, start_policy
from adapt.throwing.whole_arm.planning.planner import Task
from adapt.throwing.whole_arm.planning.repertoire import cold_solve

ROOT, ARMS = Path(__file__).parents[1], Path(sys.argv[1]).absolute()
TESTS = runpy.run_path(str(ROOT / "tests" / "throwing" / "servo_robot.py"))
STOCK = {  # the model, its site, the ball's offset from that, and the targets' x
    "panda": ("franka_emika_panda/panda.xml", "hand", 0.1034, [1.0, 1.5]),
    "ur5e": ("universal_robots_ur5e/ur5e.xml", "attachment_site", 0.12, [1.5, 2.0]),
    "iiwa14": ("kuka_iiwa_14/iiwa14.xml", "attachment_site", 0.12, [0.65, 1.1]),
}
IN_PLANE = {  # the yaw joint, and the three that throw
    "panda": ["joint1", "joint2", "joint4", "joint6"],
    "ur5e": ["shoulder_pan", "shoulder_lift", "elbow", "wrist_1"],
}
SEEDS = range(100, 103)
ROUGH = {"stiffness": 0.6, "error_m": (0.004, -0.003, 0.005), "drag": 0.04}
CASES = [  # the arm, how the robot differs from its model, and whether its encoders are logged
    ("panda", {}, False),
    ("ur5e", {}, True),
    ("iiwa14", {}, False),
    ("panda", ROUGH, False),
    ("ur5e", ROUGH, True),
    ("ur5e", ROUGH, False),
]


def config_of(name):
    model, site, offset, x = STOCK[name]
    return TuningConfig(
        robot=RobotConfig(str(ARMS / model), [], site, limits=name),
        tool=ToolConfig("gripper", mass_kg=0, offset_m=[0, 0, offset]),
        targets=TargetsConfig(x, [-0.3, 0.3], [0.0, 0.3]),
        budget=10,
        rate_hz=1000,
    )


def robot_of(name, error_m=(0, 0, 0), **physics):
    model, site, offset, _ = STOCK[name]
    return TESTS["ServoRobot"](ARMS / model, site, np.add([0, 0, offset], error_m), **physics)


def share_of_limits(tuner, folder):
    limits, (columns, _) = tuner.start.workspace.arm.limits(), TESTS["read_throw"](folder)
    kinds = ("speed", "acceleration", "jerk")
    return max(TESTS["largest_shares"](columns, *(limits[kind] for kind in kinds)))


def tuned(name, robot, logs):
    """A folder after ten taped throws, and the largest share of a limit that they used."""
    tuner, shares = Tuner.create(tempfile.mkdtemp(dir="."), config_of(name)), []
    for _ in range(10):
        tuner.ask()
        x, y, z = robot.taped(robot.throw(tuner.folder / "next")[0])
        shares.append(share_of_limits(tuner, tuner.folder / "next"))
        robot.write_log("log.csv", clock=1.8e9)
        tuner.tell(x, z, y, log="log.csv" if logs else None)
    return tuner, max(shares)


def scatter(landings):
    return np.sqrt(landings.var(0, ddof=1).sum())


def accuracy(cases=CASES):
    """Ten throws at each of six random targets, for each seed. Lengths are in mm."""
    rows = [
        ["arm", "world", "logs", "miss", "worst seed", "expected", "scatter", "expected", "limit"]
    ]
    for name, world, logs in cases:
        found = []
        for seed in SEEDS:
            tuner, share = tuned(name, robot := robot_of(name, seed=seed, **world), logs)
            policy = tuner.policy()
            for x, y, z in policy.goals.at(robot.rng.random((6, 3))):
                (throw := aim(policy, x, z, y, 1000)).save(Path())
                landings = robot.throw(".", 10)
                miss = np.linalg.norm(landings - [x, y, z], axis=1).mean()
                expected = throw.expected_error_m, throw.expected_scatter_m
                share = max(share, share_of_limits(tuner, "."))
                found.append([miss, scatter(landings), *expected, share])
        miss, spread, error, expected, shares = 1000 * np.reshape(found, (len(SEEDS), -1, 5)).T
        lengths = miss.mean(), miss.mean(0).max(), error.mean(), spread.mean(), expected.mean()
        row = [name, "rough" if world else "as modelled", "yes" if logs else "no"]
        rows.append([*row, *(f"{mm:.2f}" for mm in lengths), f"{shares.max() / 10:.1f}%"])
        print(*rows[-1], file=sys.stderr, flush=True)
    print(format_table(rows))


def both_releases(name):
    """The robot, and for each kind the time to open, the throw and its target.

    The three-joint throw is given its best case: the gripper's mean delay is known exactly.
    """
    config, robot = config_of(name), robot_of(name)
    three = replace(config.robot, yaw_joint=IN_PLANE[name][0], joints=IN_PLANE[name][1:])
    planar = start_policy(replace(config, robot=three, targets=TargetsConfig(z=[0.0, 0.0])), 0)
    x = planar.workspace.targets.high[0]
    peak = aim(planar, x, 0.0, rate_hz=1000)
    sector = TargetsConfig(distance=[abs(x)] * 2, bearing_deg=[0, 0], z=[0.0, 0.0])
    steady = aim(start_policy(replace(config, targets=sector), 0), abs(x), 0.0, rate_hz=1000)
    early = replace(peak, release_time_s=peak.release_time_s - robot.delay + robot.late)
    return robot, {"Three joints, released at peak speed": early, "Whole arm": steady}


def release():
    """The scatter in mm of 200 throws of each kind, as far as the three joints can aim."""
    rows = [["arm", "distance", "at peak speed", "whole arm"]]
    for name in IN_PLANE:
        robot, throws = both_releases(name)
        rows.append([name, f"{throws['Whole arm'].target[0]:.2f}"])
        for throw in throws.values():
            throw.save(Path())
            rows[-1].append(f"{1000 * scatter(robot.throw('.', 200)):.2f}")
    print(format_table(rows))


def picture():
    from matplotlib.figure import Figure

    robot, throws = both_releases("ur5e")
    figure = Figure((10, 5.8), layout="constrained")
    panels = figure.subplots(2, 2, sharey="row", height_ratios=[3, 1.2])
    for (side, above), (title, throw) in zip(panels.T, throws.items(), strict=True):
        throw.save(Path())
        landings, opens = robot.throw(".", 60), throw.release_time_s
        ahead = np.sign(throw.target[0])
        held = robot.states[:, :3] * [ahead, 1, 1]
        side.plot(*held[:, ::2].T, color="0.6", label="the gripper's path")
        for late, colour in ((-0.02, "C0"), (0, "C2"), (0.02, "C3")):
            x, _, z = robot.flight(opens, 0, late).T
            label = f"freed {1000 * late:+.0f} ms" if late else "freed on time"
            side.plot(ahead * x, z, color=colour, lw=1.2, marker="o", markevery=[0], label=label)
        side.set(
            title=title, xlabel="x, m", ylabel="z, m", aspect="equal", xlim=(-1, 1.4), ylim=(0, 1.4)
        )
        above.plot(*1000 * (landings - landings.mean(0))[:, :2].T, ".", color="C1")
        above.set(xlim=(-60, 60), ylim=(-14, 14), aspect="equal", xlabel="x, mm")
        above.set(title=f"60 landings: scatter {1000 * scatter(landings):.1f} mm", ylabel="y, mm")
    figure.legend(*side.get_legend_handles_labels(), loc="outside lower center", ncols=4)
    figure.savefig(ROOT / "docs" / "images" / "releases.png", dpi=90)


def speed():
    """CPU seconds, the least of three, on the Panda after ten throws with logs."""

    def process(*arguments):
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - sum(before[:2])

    def call(function):
        began = time.process_time()
        function()
        return time.process_time() - began

    tuner, _ = tuned("panda", robot := robot_of("panda"), True)
    cli, folder, times = ["-m", "adapt.cli"], tuner.folder, {}
    for _ in range(3):
        tuner.undo()
        round_ = {"import torch": process("-c", "import torch")}
        round_["tune ask"] = process(*cli, "tune", "ask", f"dir={folder}")
        landing = [f"{k}={v}" for k, v in zip("xyz", robot.throw(folder / "next")[0], strict=True)]
        robot.write_log("log.csv")
        tell = [*cli, "tune", "tell", f"dir={folder}", *landing]
        round_["tune tell"] = process(*tell)
        tuner.undo()
        round_["tune tell log="] = process(*tell, "log=log.csv")
        round_["aim"] = process(*cli, "aim", f"policy={folder}", "x=1.3", "z=0.1", "out=shot")
        times = {key: min(value, times.get(key, np.inf)) for key, value in round_.items()}
    rows = [[k, f"{v:.2f}", f"{v / times['import torch']:.2f}"] for k, v in times.items()]
    print(format_table([["command", "seconds", "of import torch"], *rows]))
    policy = tuner.policy()
    targets, planner = policy.goals.scattered(20), policy.workspace.planner
    warm = np.mean([call(lambda t=t: aim(policy, t[0], t[2], t[1], 1000)) for t in targets])
    tasks = [Task(target, policy.conditions) for target in targets[:3]]
    cold = np.mean([call(lambda t=t: cold_solve(planner, t, policy.servos)) for t in tasks])
    print(f"A new target, checked: {warm:.3f} s; a cold solve: {cold:.2f} s; {warm / cold:.3f}")


def table_top(rng):
    """MJCF of a bin and obstacles, of which one stands before it; and the bin's sizes."""
    x, y = rng.uniform([1.05, -0.25], [1.4, 0.25])
    radius, height = rng.uniform([0.07, 0.1], [0.12, 0.25])
    geoms = [f'<geom type="cylinder" size="{radius} 0.003" pos="{x} {y} 0.003" group="1"/>']
    for angle in np.linspace(0, 2 * np.pi, 24, endpoint=False):
        place = f"{x + radius * np.cos(angle)} {y + radius * np.sin(angle)} {height / 2}"
        size = f"0.003 {0.135 * radius} {height / 2}"
        geoms.append(
            f'<geom type="box" size="{size}" pos="{place}" euler="0 0 {angle}" group="1"/>'
        )
    places = [np.array([x, y]) * (1 - rng.uniform(0.28, 0.4) / x)]
    places += list(rng.uniform([0.45, -0.6], [1.6, 0.6], (3, 2)))
    for a, b in places:
        width, depth, top = rng.uniform([0.03, 0.04, 0.15], [0.07, 0.12, 0.7])
        if np.hypot(a - x, b - y) > 0.26:
            size, turn = f"{width} {depth} {top / 2}", rng.uniform(-0.5, 0.5)
            geoms.append(
                f'<geom type="box" size="{size}" pos="{a} {b} {top / 2}" euler="0 0 {turn}"/>'
            )
    world = f'<worldbody><geom type="plane" size="0 0 1"/>{"".join(geoms)}</worldbody>'
    return f'<mujoco><compiler angle="radian"/>{world}</mujoco>', (x, y, radius, height)


def write_frame(xml, rng):
    """One noisy RGB-D frame from above and behind the bin, by casting rays, and the bin's mask."""
    model = mujoco.MjModel.from_xml_string(xml)
    mujoco.mj_forward(model, data := mujoco.MjData(model))
    width, height, focal, eye, tilt = 424, 320, 330.0, np.array([1.5, 0.0, 2.1]), 0.22
    cos, sin = np.cos(tilt), np.sin(tilt)
    axes = np.array([[0, 1, 0], [cos, 0, -sin], [-sin, 0, -cos]]).T
    v, u = np.indices((height, width)).reshape(2, -1)
    rays = np.column_stack([u - width / 2, v - height / 2, np.full(len(u), focal)]) / focal @ axes.T
    geom, depth, labels = np.zeros(1, np.int32), np.empty(len(u)), np.empty(len(u), np.uint8)
    for index, ray in enumerate(rays):
        depth[index] = mujoco.mj_ray(model, data, eye, ray, None, True, -1, geom)
        labels[index] = model.geom_group[geom[0]]
    depth += rng.normal(0, 0.001, len(depth)) * depth**2
    Image.fromarray((1000 * depth).round().astype(np.uint16).reshape(height, -1)).save("depth.png")
    Image.fromarray(labels.reshape(height, -1)).save("mask.png")
    Image.fromarray(100 + 100 * labels.reshape(height, -1)).convert("RGB").save("rgb.png")
    np.savetxt("camera.txt", [[focal, 0, width / 2], [0, focal, height / 2], [0, 0, 1]])
    np.savetxt("pose.txt", np.block([[axes, eye[:, None]], [np.eye(1, 4, 3)]]))


def touches(xml, robot, paths):
    """Whether the arm, and whether each ball, touched anything of the true scene."""
    spec, scene = (
        mujoco.MjSpec.from_file(str(ARMS / STOCK["panda"][0])),
        mujoco.MjSpec.from_string(xml),
    )
    for geom in scene.geoms[1:]:
        pose = {"pos": geom.pos, "euler": geom.alt.euler}
        spec.worldbody.add_geom(type=geom.type, size=geom.size, **pose)
    spec.worldbody.add_body(mocap=True).add_geom(name="ball", size=[0.02, 0, 0])
    model = spec.compile()
    data, fixed = mujoco.MjData(model), np.flatnonzero(model.geom_bodyid == 0).tolist()
    data.mocap_pos, ball, arm = [9, 9, 9], model.geom("ball").id, False
    for data.qpos[:7] in robot.q[::4]:
        mujoco.mj_fwdPosition(model, data)
        arm |= np.isin(data.contact.geom, fixed).any()

    def gap(point):
        data.mocap_pos = point
        mujoco.mj_kinematics(model, data)
        return min(mujoco.mj_geomDistance(model, data, ball, geom, 0.1, None) for geom in fixed)

    return arm, np.array(
        [min(map(gap, path[(path[:, 0] > 0.3) & (path[:, 2] < 0.75)])) < 0 for path in paths]
    )


def scenes(seeds=range(200, 212), throws=5):
    """From one frame, through `rsr scene` and `aim scene=`, on the tuned Panda."""
    tuner, _ = tuned("panda", robot := robot_of("panda", seed=100), False)
    policy = tuner.policy()
    tally = dict.fromkeys(["in the bin, no contact", "refused", "contact", "blind: contact"], 0)
    for seed in seeds:
        xml, (x, y, radius, height) = table_top(rng := np.random.default_rng(seed))
        write_frame(xml, rng)
        Path("classes.txt").write_text("background\nbin\n")
        frame = "rgb=rgb.png depth=depth.png camera=camera.txt pose=pose.txt mask=mask.png"
        assert main(["rsr", "scene", *frame.split(), "target=bin", "out=scene"]) == 0
        for target in ({"scene": "scene"}, {"x": x, "y": y, "z": height}):
            try:
                (throw := aim(policy, rate_hz=1000, **target)).save(Path())
            except SimadaptError as error:
                print(error, file=sys.stderr)
                tally["refused"] += throws
                continue
            robot.play(TESTS["read_throw"](".")[0])
            paths = [robot.flight(throw.release_time_s, height) for _ in range(throws)]
            struck = np.logical_or(*touches(xml, robot, paths))
            inside = np.array([np.hypot(*path[-1, :2] - [x, y]) < radius - 0.02 for path in paths])
            tally["contact" if "scene" in target else "blind: contact"] += struck.sum()
            tally["in the bin, no contact"] += (inside & ~struck).sum() * ("scene" in target)
        print(seed, tally, file=sys.stderr, flush=True)
    print(
        format_table(
            [[f"of {len(seeds) * throws} throws", ""], *([k, str(v)] for k, v in tally.items())]
        )
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch), threadpool_limits(1):
        for part in sys.argv[2:] or ["accuracy", "release", "speed", "scenes"]:
            globals()[part]()
