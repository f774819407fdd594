"""Time every command and the function behind it: python benchmarks/bench_all.py [WORD ...]

Words choose the rows whose names hold them. Inputs are made anew from `--seed`. The columns are

  floor        a process that only imports the libraries that the command cannot do without
  cold         the command with an empty cache
  cached       the command again
  function     its Python function on the same config, cached, with its imports done
  x10          the command on ten times the named input, over the command on the usual input;
               both have an empty cache if that input's results are cached, and a full one if not
  MB           the largest process, usual and ten times

The other benchmarks then set the inner loops beside their peers and physical limits.
"""

import argparse
import contextlib
import io
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from adapt.report import format_table

HERE = Path(__file__).resolve().parent
BASE, PLOTS = "hydra numpy", "matplotlib.figure"
ARM = f"{BASE} mujoco"
RSR = f"{BASE} torch cv2 scipy.ndimage {PLOTS}"
TRAINING = f"{RSR} mujoco pytorch_lightning stable_baselines3"
POLICY = "policy=throw/policies/gauss_newton x=1.5 z=0.2"


@dataclass
class Case:
    """`{n}` in `line` is `size`, or ten times it. `keeps` if the cache holds what grows with it."""

    line: str
    imports: str
    size: int = 0
    grows: str = ""
    keeps: bool = False
    before: str = ""

    @property
    def name(self):
        return " ".join(word for word in self.line.split() if "=" not in word)


CASES = [
    Case("--help", ""),
    Case("database size={n} out=database", ARM, 3247, "throws", keeps=True),
    Case("throw methods=[gauss_newton] seeds=1 budget={n} out=throw", f"{ARM} {PLOTS}", 25,
         "throws"),
    Case("study seeds=1 budget={n} out=study", f"{ARM} sklearn {PLOTS}", 16, "throws", keeps=True),
    Case("report runs=runs_{n} out=report", BASE, 10, "runs"),
    Case(f"aim {POLICY} rate_hz={{n}} out=aim", ARM, 500, "rows"),
    Case(f"replay {POLICY} out=replay", ARM),
    Case("tune new dir=new_{call}", ARM),
    Case("tune ask dir=told_{n}", ARM, 25, "throws"),
    Case("tune tell dir=told_{n} missed=true", ARM, 25, "throws", before="tune ask dir=told_{n}"),
    Case("tune undo dir=told_{n}", ARM, 25, "throws"),
    Case("tune status dir=told_{n}", f"{ARM} {PLOTS}", 25, "throws"),
    Case("dmp fit input=demo_{n}.csv out=fit", f"{BASE} {PLOTS}", 10_000, "rows"),
    Case("dmp play model=fit dt=0.001 duration={n} out=play", BASE, 10, "s at 1 kHz"),
    Case("rsr scene rgb=rgb_{n}.png depth=depth_{n}.png camera=camera_{n}.txt out=scene",
         f"{BASE} cv2 scipy.ndimage", 300_000, "pixels"),
    Case("rsr segmenter data=frames_{n} model.steps=200 out=segmenter", TRAINING, 40, "frames"),
    Case("rsr run experiment=quick episodes={n} methods=[rsr] out=nav", TRAINING, 10, "episodes",
         keeps=True),
    Case("rsr evaluate policy=nav map=map_{n}.yaml start=[1,1] goal=[9,9] out=route", RSR,
         40_000, "cells"),
    Case("rsr deploy policy=nav robot=own robot._target_=bench_inputs.stand_in out=drive",
         f"{RSR} mujoco"),
    Case("rsr compare experiment=quick methods=[randomization] learner.frames={n} out=compare",
         TRAINING, 400, "frames", keeps=True),
]  # fmt: skip


def process(*arguments, cache="cache"):
    """Its wall time, and the peak memory in MB of the largest process that it waited for."""
    environment = os.environ | {"SIMADAPT_CACHE": cache, "PYTHONPATH": str(HERE)}
    began = time.perf_counter()
    child = subprocess.Popen(
        [sys.executable, *arguments], stdout=subprocess.DEVNULL, env=environment
    )
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(arguments)}")
    return time.perf_counter() - began, usage.ru_maxrss / 1024


def function_seconds(lines):
    """The second call of a command's `run`, which is a thin call of its public function."""
    from adapt.cli import configs
    from adapt.cli.main import main

    for before, line in lines:
        name = "_".join(word for word in line if "=" not in word)
        command, overrides = configs.load_command(name), [word for word in line if "=" in word]
        config = configs.to_dataclass(configs.compose(name, overrides))
        with tempfile.TemporaryDirectory() as out, contextlib.redirect_stdout(io.StringIO()):
            (Path(out) / "config.yaml").touch()
            if before:
                main(before)
            began = time.perf_counter()
            command.run(config, *[Path(out)] * hasattr(config, "out"))
            seconds = time.perf_counter() - began
    return seconds


def measure(case, seed):
    calls = iter(range(100))

    def words(size):
        seeded = [f"seed={seed}"] * (case.name in ("throw", "study", "rsr run", "rsr compare"))
        before, line = (
            t.format(n=size, call=next(calls)).split() for t in (case.before, case.line)
        )
        return before, line + seeded

    def command(size, cache):
        before, line = words(size)
        if before:
            process("-m", "adapt.cli", *before)
        # Each run starts with no earlier results to move aside.
        line = [
            f"{word}_{next(calls)}" if word.startswith("out=") and ran else word for word in line
        ]
        ran.append(line)
        return process("-m", "adapt.cli", *line, cache=cache)

    ran, cache = [], f"cache_{case.name}"
    imports = "".join(f"import {module};" for module in case.imports.split())
    floor = min(process("-c", imports)[0] for _ in range(3))
    (cold, cold_mb), (cached, cached_mb) = command(case.size, cache), command(case.size, cache)
    row = [case.name, f"{floor:.2f}", f"{cold:.2f}", f"{cached:.2f}", "", "", "", f"{cold_mb:.0f}"]
    if case.imports:
        # In a process of its own: a child's peak memory starts from its parent's.
        script = (
            f"import bench_all as b; t = b.function_seconds({[words(case.size) for _ in '12']})"
        )
        process("-c", f"{script}; open('seconds', 'w').write(str(t))", cache=cache)
        row[4] = f"{float(Path('seconds').read_text()):.3f}"
    if case.size:
        seconds, mb = command(10 * case.size, f"{cache}_10" if case.keeps else cache)
        usual, usual_mb = (cold, cold_mb) if case.keeps else (cached, cached_mb)
        row[5:] = (
            f"{case.size:,} {case.grows}",
            f"{seconds / usual:.1f}",
            f"{usual_mb:.0f}, {mb:.0f}",
        )
    return row


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("words", nargs="*")
    parser.add_argument("--seed", type=int, default=int.from_bytes(os.urandom(2)))
    options = parser.parse_args()

    def chosen(name):
        return not options.words or any(word in name for word in options.words)

    table = [["command", "floor", "cold", "cached", "function", "input", "x10", "MB"]]
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        os.environ["BENCH_SEED"] = str(options.seed)
        process(str(HERE / "bench_inputs.py"))
        for case in CASES:
            if chosen(case.name):
                table.append(measure(case, options.seed))
                print(*table[-1], sep=" | ", file=sys.stderr)
            elif case.name in ("throw", "dmp fit", "rsr run") and any(
                chosen(later.name) and f"={case.line.rpartition('=')[2]}" in later.line
                for later in CASES
            ):
                line = case.line.format(n=case.size).split()
                process("-m", "adapt.cli", *line, *[f"seed={options.seed}"] * (line[0] != "dmp"))
        print(f"Seconds, with --seed {options.seed}", format_table(table), "", sep="\n", flush=True)
        for name, *arguments in (["throwing"], ["rsr", "nav"]):
            if not options.words:
                subprocess.run([sys.executable, HERE / f"bench_{name}.py", *arguments], check=True)


if __name__ == "__main__":
    main()
