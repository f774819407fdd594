"""The methods for few throws in the worlds that have noise, in millimetres.

    python benchmarks/bench_worlds.py [WORLD ...] [--seeds N]

For each world: the error of every method's aim; `gauss_newton` after 8 throws against its rivals
after 16, paired by seed; how honest its expected error is; and the floor that noise sets. A seed
draws the noise and the disturbances. All start from one pretrained policy.
"""

import argparse

import numpy as np
from scipy.stats import norm
from threadpoolctl import threadpool_limits

from adapt.experiments.comparison import half_width
from adapt.experiments.runs import spend
from adapt.methods.catalogue import method_factory
from adapt.report import format_table
from adapt.throwing.arms.config import ToolConfig
from adapt.throwing.domains.catalogue import make_domain
from adapt.throwing.domains.config import DRAKE, REALISTIC
from adapt.throwing.evaluation import ThrowingWorld, evaluate
from adapt.throwing.methods import ThrowAdaptation
from adapt.throwing.policy.pretraining import SkillConfig, pretrained_policy

WORLDS = {
    "realistic": (REALISTIC, "spoon"),
    "gripper": (REALISTIC, "gripper"),
    "drake": (DRAKE, "spoon"),
}
OURS, RIVALS, FEW, MORE = "gauss_newton", ("residual", "newton", "sysid"), 8, 16
# The 90% bound of a normal error, over its mean size.
NINETY = norm.ppf(0.95) / np.sqrt(2 / np.pi)


def adapt(name, start, world, seed):
    """By the throws spent, the policy and its evaluation; and how many alarms were raised."""
    run, scores, alarms = ThrowAdaptation(method_factory(name), start, MORE, seed), {}, np.zeros(2)
    for spent in spend(run, world, np.random.default_rng([seed, 2])):
        if name == OURS:
            history = run.belief().history
            alarms = np.maximum(alarms, [bool(history.since), bool(history.doubted)])
        if spent in (FEW, MORE):
            singles = np.random.default_rng([seed, 4]) if name == OURS else None
            scores[spent] = (policy := run.policy()), evaluate(policy, world.domain, singles)
    return scores, alarms


def floors(scored, noise_m, rng):
    """The error after `FEW` throws of an oracle that is told the world, but for a few terms.

    It fits those by least squares, from throws at the corners and, for a curve, at the middle. Its
    throws have the measuring noise and the scatter that was `scored` at the five nearest targets.
    """
    goals = scored[0].goals
    x, _, z = ((2 * goals - goals.min(0) - goals.max(0)) / np.ptp(goals, axis=0).clip(1e-9)).T
    scatter = np.array([(each.singles.outcomes - each.outcomes)[:, 0] for each in scored])
    corners, one = [(-1, -1), (1, 1), (-1, 1), (1, -1)], np.ones_like(x)
    oracles = {
        "an offset": ([one], [(0, 0)] * FEW),
        "an offset, and slopes in x and z": ([one, x, z], corners * 2),
        "those, and a curve in x": ([one, x, z, x * x], [*corners, *corners[:2], (0, -1), (0, 1)]),
    }
    for name, (terms, design) in oracles.items():
        nearest = np.argsort([np.hypot(x - a, z - b) for a, b in design])
        off = np.array([rng.choice(scatter[:, near].ravel(), 2000) for near in nearest[:, :5]])
        off += rng.normal(0, noise_m, off.shape)
        terms = np.transpose(terms)
        yield name, np.abs(terms @ np.linalg.lstsq(terms[nearest[:, 0]], off)[0]).mean()


def cell(evaluations):
    mean, largest = 1000 * np.mean([each.summary for each in evaluations], 0)
    misses = sum(each.misses for each in evaluations)
    return f"{mean:.1f} / {largest:.1f}" + (f" ({misses} missed)" if misses else "")


def measure(title, config, tool, seeds):
    start = pretrained_policy(SkillConfig(tool=ToolConfig(tool)), 0)
    world = ThrowingWorld(make_domain(start.workspace.arm, config), config.landing_noise_m)
    runs = {name: [adapt(name, start, world, seed) for seed in seeds] for name in (OURS, *RIVALS)}

    def scored(name, throws):
        return [scores[throws][1] for scores, _ in runs[name]]

    def within(throws):
        pairs = (scores[throws] for scores, _ in runs[OURS])
        return np.mean([e.errors <= NINETY * policy.expected_error(e.goals) for policy, e in pairs])

    header = [f"{title}, from {cell([evaluate(start, world.domain)])}", f"{FEW}", f"{MORE} throws"]
    rows = [[name, *(cell(scored(name, n)) for n in (FEW, MORE))] for name in runs]
    rows += [
        [f"{OURS}, single", *(cell([e.singles for e in scored(OURS, n)]) for n in (FEW, MORE))],
        ["aims within the 90% bound", *(f"{within(n):.0%}" for n in (FEW, MORE))],
    ]
    print(format_table([header, *rows]))
    for rival in RIVALS:
        for throws in (FEW, MORE):
            pairs = zip(scored(OURS, throws), scored(rival, MORE), strict=True)
            gaps = 1000 * np.array([ours.summary[0] - theirs.summary[0] for ours, theirs in pairs])
            print(
                f"{OURS} after {throws} less {rival} after {MORE}: "
                f"{gaps.mean():+.1f} +- {half_width(gaps):.1f}"
            )
    changes, doubts = np.sum([alarms for _, alarms in runs[OURS]], 0)
    print(f"Of {len(seeds)} runs, {changes:g} saw a change, and {doubts:g} doubted a throw.")
    for name, floor in floors(scored(OURS, MORE), config.landing_noise_m, np.random.default_rng(0)):
        print(f"An oracle that lacks only {name}: {1000 * floor:.1f}")
    print(flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("worlds", nargs="*", choices=WORLDS)
    parser.add_argument("--seeds", type=int, default=12)
    arguments = parser.parse_args()
    with threadpool_limits(1):
        for world in arguments.worlds or WORLDS:
            measure(world, *WORLDS[world], range(arguments.seeds))
