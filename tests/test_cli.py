import csv
import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
from omegaconf import OmegaConf

from adapt.cli import commands, configs
from adapt.rsr.learning.policy import Policy
from adapt.rsr.scene import Scene
from adapt.rsr.task import Navigation

NAMES = [file.stem for file in Path(commands.__file__).parent.glob("[a-z]*.py")]
QUICK = ("methods=[gauss_newton]", "seeds=1", "domain=kinematic")


@pytest.mark.parametrize("name", NAMES)
def test_every_command_has_help_and_a_config_that_composes(simadapt, name):
    words = name.split("_")
    assert f"simadapt {' '.join(words)} " in simadapt(*words, "--help").out.partition("\n")[2]
    assert " ".join(words) in simadapt("--help").out
    assert configs.load_command(name).Config is OmegaConf.get_type(configs.compose(name, []))


def test_mistakes_are_found_before_torch_is_imported():
    lines = [[*name.split("_"), "budgte=3"] for name in NAMES] + [["throw", "targets.x=[5,6]"]]
    script = (
        "import sys; from adapt.cli.main import main\n"
        f"print({{main(line) for line in {lines}}}, 'torch' in sys.modules)"
    )
    result = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert result.stdout == "{2} False\n"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["thorw"], "no command 'thorw'"),
        (["tune", "now"], "choose from tune ask"),
        (["throw", "budgte=3"], "no key 'budgte'; did you mean 'budget'?"),
        (["throw", "+budgte=3"], "no key 'budgte'"),
        (["throw", "+domain.servo=3"], "no key 'domain.servo'"),
        (["throw", "methods=[rwlp]"], "no 'rwlp'; choose from gauss_newton"),
        (["throw", "methods=rwpl"], "methods is a list"),
        (["throw", "methods=[]"], "one or more"),
        (["throw", "domain=soft"], "no 'soft'; choose from drake, dynamic, hard"),
        (["throw", "budget=-1"], "budget must be from 0"),
        (["throw", "budget=many"], "budget: Value 'many'"),
        (["throw", "--multirun", "budget=5,-1,6"], "budget must be from 0"),
        (["throw", "budget=5,6"], "--multirun"),
        (["throw", "budget"], "cannot read 'budget'"),
        (["throw", "targets.x=[2,1]"], "[low,high]"),
        (["throw", "targets.x=[1.5,4]"], "out of reach"),
        (["throw", "targets.z=[0,3]"], "out of reach"),
        (["throw", "domain.servo_hz=nan"], "domain.servo_hz must be"),
        (["throw", "domain.release_delay_s=0.01"], "tool=gripper"),
        (["throw", "robot=custom"], "robot.model= is needed"),
        (["throw", "start=nowhere"], "nowhere holds no policy"),
        (["throw", "--fast"], "--fast"),
        (["aim", "x=1", "z=0"], "policy= is needed"),
        (["report", "runs=."], "holds no results"),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_nothing(refusal, arguments, cause):
    assert cause in refusal(*arguments)
    assert not list(Path().iterdir())


def test_a_users_config_is_used_unless_a_built_in_one_would_hide_it(simadapt, refusal):
    Path("mine/domain").mkdir(parents=True)
    Path("mine/domain/moon.yaml").write_text("servo_hz: 3.5\n")
    Path("mine/lab.yaml").write_text("defaults: [throw, _self_]\nbudget: 7\n")
    shown = simadapt("throw", "--config-dir=mine", "--config-name=lab", "domain=moon", "--cfg").out
    assert "servo_hz: 3.5" in shown and "budget: 7" in shown
    Path("mine/domain/hard.yaml").write_text("servo_hz: 3.5\n")
    assert "named like a built-in" in refusal("throw", "--config-dir=mine")


def test_a_missing_launcher_is_explained(refusal, monkeypatch):
    monkeypatch.setattr("adapt.cli.sweep.find_spec", lambda name: None)
    assert "extra [submitit]" in refusal("throw", "-m", "hydra/launcher=submitit_slurm")
    cause = "no build for Python 3.15" if sys.version_info >= (3, 15) else "extra [ray]"
    assert cause in refusal("throw", "-m", "hydra/launcher=ray")


def simadapt_process(launcher):
    """Whatever Ray listens on, it gets a network that has only loopback."""
    command = [sys.executable, "-m", "adapt.cli"]
    if launcher != "ray":
        return command
    isolated = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && "$@"', "-"]
    if not find_spec("ray") or not shutil.which("unshare") or subprocess.call([*isolated, "true"]):
        pytest.skip("needs the extra `ray`, iproute2, and leave to make a network namespace")
    return [*isolated, *command]


@pytest.mark.slow
@pytest.mark.usefixtures("quiet_ray")
@pytest.mark.parametrize("launcher", ["basic", "joblib", "submitit_local", "ray"])
def test_a_sweep_gives_the_results_of_single_runs_and_survives_a_failed_job(simadapt, launcher):
    command = [*simadapt_process(launcher), "throw", "-m", f"hydra/launcher={launcher}"]
    simadapt("throw", *QUICK, "domain.drag_per_m=0.02", "budget=4", "out=alone")
    sweep = ["domain.drag_per_m=0.02", "budget=4", "targets.x=[5,6],[1.2,1.9]", "out=sweep"]
    result = subprocess.run([*command, *QUICK, *sweep], capture_output=True, text=True, check=False)
    assert result.returncode == 2, result.stderr
    assert "out of reach" in result.stderr and "Traceback" not in result.stderr
    assert Path("sweep/1/curves.csv").read_text() == Path("alone/curves.csv").read_text()


@pytest.mark.slow
@pytest.mark.usefixtures("quiet_ray")
@pytest.mark.parametrize("launcher", ["joblib", "submitit_local", "ray"])
def test_a_sweep_of_real_sim_real_gives_the_weights_of_a_single_run(simadapt, launcher):
    command = [*simadapt_process(launcher), "rsr", "run", "-m", f"hydra/launcher={launcher}"]
    Scene.empty(Navigation().grid).save(Path("scene"))
    brief = ["scene=scene", "ppo.steps=1", "ppo.copies=16", "simulation.layouts=2", "episodes=2"]
    simadapt("rsr", "run", *brief, "seed=1", "out=alone")
    own_cache = os.environ | {"SIMADAPT_CACHE": str(Path("cache").absolute())}
    subprocess.run([*command, *brief, "seed=0,1", "out=sweep"], env=own_cache, check=True)
    alone, other, same = (Policy.load(Path(f)).digest() for f in ("alone", "sweep/0", "sweep/1"))
    assert alone == same != other


def test_a_job_that_crashes_leaves_its_traceback_and_the_others_run(refusal):
    Path("broken.py").write_text("def domain(arm, size):\n    raise OverflowError(size)\n")
    broken = ["+own_domain._target_=broken.domain", "+own_domain.size=1,2"]
    message = refusal("throw", "-m", *QUICK, *broken, "hydra.sweeper.max_batch_size=1", "out=sweep")
    assert "job 0, 1 failed: OverflowError: 1" in message
    assert "in domain" in next(Path("sweep/1").glob("failed_*.txt")).read_text()


def test_report_merges_runs_by_what_sets_them_apart(simadapt):
    for budget in (1, 4):
        simadapt(
            "throw", *QUICK, "domain.drag_per_m=0.02", f"budget={budget}", f"out=runs/{budget}"
        )
    assert simadapt("report", "runs=runs", "out=merged").status == 0
    with Path("merged/summary.csv").open() as file:
        assert [(row["run"], row["throws"]) for row in csv.DictReader(file)] == [
            ("1 budget=1", "1"),
            ("4 budget=4", "4"),
        ]
