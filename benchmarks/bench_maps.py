"""Success on the BARN worlds: python benchmarks/bench_maps.py POLICY_DIR BARN_DIR

Worlds whose number is a multiple of 30 were used in development, and are reported apart.
"""

import argparse
from pathlib import Path

from adapt.report import format_table
from adapt.rsr.evaluation.ideal_robots import Run
from adapt.rsr.evaluation.on_map import EvaluationConfig, drive_both_ways, make_course
from adapt.rsr.evaluation.scores import with_interval
from adapt.rsr.learning.policy import Policy
from adapt.rsr.readers.maps import read_map

START, GOAL = [-2.25, 3.0], [-2.25, 13.0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("policy", type=Path)
    parser.add_argument("worlds", type=Path)
    parser.add_argument("--development", action="store_true", help="drive those worlds alone")
    options = parser.parse_args()
    policy = Policy.load(options.policy)
    results: dict[tuple[str, bool], list[Run]] = {}
    for path in sorted(options.worlds.glob("world_*.yaml")):
        if (int(path.stem[6:]) % 30 == 0) != options.development:
            continue
        config = EvaluationConfig(map=str(path), start=START, goal=GOAL)
        course = make_course(policy, read_map(path), config)
        for guarded in (True, False):
            for method, run in drive_both_ways(policy, course, config.base, guarded).items():
                results.setdefault((method, guarded), []).append(run)
                if run.outcome.failure and guarded and method == "rsr":
                    print(f"{path.stem}: {run.outcome.failure}")
    table = [("method", "guard", "worlds", "success, %", "contacts")]
    for (method, guarded), runs in results.items():
        outcomes = [run.outcome for run in runs]
        contacts = sum(outcome.collided for outcome in outcomes)
        table.append(
            (method, "on" if guarded else "off", len(runs), with_interval(outcomes), contacts)
        )
    print(format_table(table))


if __name__ == "__main__":
    main()
