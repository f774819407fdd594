"""What is typed on the command line arrives unchanged, and inputs stay where they are."""

import random
import string
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import hydra
import numpy as np
import pytest
import yaml
from hydra.core.config_store import ConfigStore
from omegaconf import OmegaConf

from adapt.cli.overrides import as_typed, expand_sweeps
from adapt.results import staged_results

AWKWARD = ["ü (1)=a&b #2's ~", "a, b", "${HOME}", "a${b", "2024_01", "1e3", "007", "true", "[a]"]


@dataclass
class Schema:
    text: str | None = "default"
    texts: list[str] = field(default_factory=list)
    anything: Any = None
    number: int = 3


@pytest.fixture
def read(tmp_path, monkeypatch):
    """The value that one argument gives its key, in each job."""
    monkeypatch.chdir(tmp_path)
    ConfigStore.instance().store(name="arguments", node=Schema, replace=True)

    def values(argument, sweeping=False):
        jobs = expand_sweeps([as_typed(argument, Schema, sweeping)])
        with hydra.initialize():
            configs = [OmegaConf.to_object(hydra.compose("arguments", job)) for job in jobs]
        return [getattr(config, argument.partition("=")[0]) for config in configs]

    return values


def write_recording(path):
    t = np.linspace(0, 1, 50)
    path.parent.mkdir(parents=True, exist_ok=True)
    np.savetxt(path, np.c_[t, np.cos(np.pi * t)], delimiter=",", header="t,x", comments="")
    return path.read_bytes()


def test_any_file_name_arrives_alone_in_a_list_and_in_a_sweep(read):
    rng = random.Random(0)
    alphabet = [*string.punctuation.replace("/", ""), *"ü日 a1", "${"]
    names = [f"{''.join(rng.choices(alphabet, k=5))}.csv" for _ in range(12)]
    for name in [*AWKWARD, *names]:
        Path(name).touch()
        assert read(f"text={name}") == [name]
        assert read(f"texts=[{name},b]") == read(f"anything=[{name},b]") == [[name, "b"]]
        assert read(f"text=b,{name}", sweeping=True) == ["b", name]


@pytest.mark.parametrize(
    ("argument", "sweeping", "values"),
    [
        *((f"text={name}", False, [name]) for name in AWKWARD),
        ("text='a (b)'", False, ["a (b)"]),
        (r"text=a\ \(b\)", False, ["a (b)"]),
        ("text='run_${number}'", False, ["run_3"]),
        ("text=null", False, [None]),
        ("text=~/a", False, [str(Path.home() / "a")]),
        ("text=007,'a,b',ü", True, ["007", "a,b", "ü"]),
        ("text=choice(1e3,ü)", True, ["1e3", "ü"]),
        ("texts=[]", False, [[]]),
        ("texts=[007, 'a,b', t [ms]]", False, [["007", "a,b", "t [ms]"]]),
        ("texts=[a,1_0],[ü]", True, [["a", "1_0"], ["ü"]]),
        ("anything=1e3", False, [1000.0]),
        ("anything=${number}", False, [3]),
        ("anything=[0,höhe]", False, [[0, "höhe"]]),
        ("anything={a:1,b:[2,3]},{a:'x,]'}", True, [{"a": 1, "b": [2, 3]}, {"a": "x,]"}]),
        ("anything=range(1,3)", True, [1, 2]),
    ],
)
def test_text_keeps_its_spelling_and_hydras_syntax_its_meaning(read, argument, sweeping, values):
    assert read(argument, sweeping) == values


@pytest.mark.parametrize("name", AWKWARD[:5])
@pytest.mark.parametrize("flags", [[], ["--multirun"]])
def test_a_command_reads_and_writes_awkward_paths(simadapt, name, flags):
    write_recording(Path(name))
    Path(f"configs{name}").mkdir()
    Path(f"configs{name}/mine.yaml").write_text("defaults: [dmp_fit, _self_]\nn_weights: 7\n")
    own = [f"--config-dir=configs{name}", "--config-name=mine"]
    result = simadapt("dmp", "fit", f"input={name}", f"out={name}0", *own, *flags)
    assert (result.status, result.err) == (0, "")
    config = yaml.safe_load(Path(f"{name}0", "0" if flags else "", "config.yaml").read_bytes())
    assert (config["input"], config["n_weights"]) == (name, 7)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (
            "a0: &a0 [1]\n"
            + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(30)),
            "mine.yaml",
        ),
        ("a: &a [*a]", "mine.yaml"),
        ("a: " + "[" * 100_000 + "]" * 100_000, "mine"),
        ("a: [1", "mine.yaml"),
        ("a: \xff", "mine"),
    ],
    ids=["aliases", "cycle", "deep", "unclosed", "latin-1"],
)
def test_an_unreadable_config_is_refused(refusal, content, cause):
    Path("mine.yaml").write_text(content, encoding="latin-1")
    assert cause in refusal("report", "--config-dir=.", "--config-name=mine")


def test_an_input_keeps_its_name_and_the_result_takes_another(simadapt):
    recording = write_recording(Path("d/reproduction.csv"))
    Path("d/config.yaml").write_text(own := "defaults: [dmp_fit, _self_]\n")
    Path("d/fit.png").write_text("a photo")
    result = simadapt("dmp", "fit", "input=d/reproduction.csv", "out=d", "-cd=d", "-cn=config")
    assert Path("d/reproduction.csv").read_bytes() == recording
    assert Path("d/config.yaml").read_text() == own
    assert Path("d/reproduction_2.csv").is_file() and Path("d/dmp.json").is_file()
    assert next(Path("d/earlier").glob("*/fit.png")).read_text() == "a photo"
    assert "reproduction_2.csv" in result.err and "fit.png moved to d/earlier" in result.err


@pytest.mark.parametrize("name", ["scene.json", "policies/a/policy.json"])
def test_results_stay_together_if_they_need_the_name_of_a_file_that_was_read(tmp_path, name):
    def write(folder, text):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
        (folder / "notes.txt").write_text(text)

    write(tmp_path, "old")
    places = []
    for addition in (" and new", ""):
        with staged_results(tmp_path, done=places.append) as folder:
            write(folder, (tmp_path / name).read_text() + addition)
    assert (places[0] / name).read_text() == (places[0] / "notes.txt").read_text() == "old and new"
    assert places[0].parent == places[1] == tmp_path  # a mere copy of the input is no clash
    assert (tmp_path / name).read_text() == "old"


CURVES = "method,throws,mean_error_m,max_error_m,misses\nrwpl,1,0.1,0.2,0\n"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("config.yaml", None),
        ("config.yaml", "a: [1"),
        ("config.yaml", "a: &a {b: *a}"),
        ("config.yaml", ""),
        ("curves.csv", ""),
        ("curves.csv", CURVES[:-7]),
        ("curves.csv", CURVES.replace("misses", "other")),
        ("curves.csv", CURVES.replace("0.1", "near")),
        ("curves.csv", "\xff" * 9),
        pytest.param("curves.csv", "a" * 200_000, id="long"),
    ],
)
def test_report_names_the_damaged_file_of_a_run(simadapt, refusal, name, content):
    for run in (Path("runs/0"), Path("runs/1")):
        run.mkdir(parents=True)
        (run / "config.yaml").write_text("budget: 1\n")
        (run / "curves.csv").write_text(CURVES)
    assert simadapt("report", "runs=runs").status == 0
    (run / name).unlink()
    if content is not None:
        (run / name).write_text(content, encoding="latin-1")
    message = refusal("report", "runs=runs")
    assert "runs/1" in message and name in message
