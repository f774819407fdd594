import csv
from copy import replace

import numpy as np
import pytest
import torch

from adapt.cli import configs
from adapt.rsr.baselines import training
from adapt.rsr.baselines.canvas import Canvas
from adapt.rsr.baselines.config import METHODS, CompareConfig, LearnerConfig
from adapt.rsr.baselines.demonstrations import collect_demonstrations, expert_directions
from adapt.rsr.baselines.driving import ImageController
from adapt.rsr.baselines.evaluation import Player
from adapt.rsr.baselines.keypoints import KeypointNetwork
from adapt.rsr.baselines.training_worlds import TrainingWorld
from adapt.rsr.controller import ControlConfig
from adapt.rsr.evaluation.episode import play
from adapt.rsr.evaluation.scores import Outcome, Score
from adapt.rsr.planning import FreeSpace
from adapt.rsr.reports.findings import finding, rankings

TINY = ["seeds=1", "episodes=2", "curve_episodes=1", "task.horizon=40", "control.lost_s=0.3"]
TINY += ["fcn.steps=10", "world.training_images=2", "world.validation_images=1"]
TINY += ["simulation.layouts=2", "ppo.copies=2", "ppo.rollout_steps=2", "ppo.batch_size=4"]


def table(path):
    with path.open() as file:
        return list(csv.DictReader(file))


def training_world(world, look, resolution=96):
    return TrainingWorld(world, look, Canvas(world.task, resolution))


def view(place, episode, sense, seed=0):
    frame = place.frame(episode, episode.start, np.random.default_rng(seed))
    return place.canvas.image(sense, frame, episode.calibration)


@pytest.mark.parametrize("look", ["plain", "textured", "real", "synthetic"])
def test_every_look_draws_the_marker_where_it_is(worlds, look):
    place = training_world(worlds["navigation"], look)
    episode = place.world.episode(1)
    (left, bottom), (right, top) = place.canvas.bounds
    image = view(place, episode, "synthetic" if look == "synthetic" else "rgb").astype(int)
    rows, columns = np.nonzero(image[..., 1] - image[..., ::2].max(-1) > 60)
    x, y = left + (columns + 0.5) / 96 * (right - left), top - (rows + 0.5) / 96 * (top - bottom)
    assert np.hypot(np.median(x) - episode.goal[0], np.median(y) - episode.goal[1]) < 0.06


def test_the_look_alike_is_exact_to_the_calibration_and_only_its_textures_vary(world):
    episode, plain, textured = (
        world.episode(0),
        training_world(world, "plain"),
        training_world(world, "textured"),
    )
    depth = plain.frame(episode, episode.start, np.random.default_rng(0)).depth
    on_plane = np.abs(world.calibration.heights(depth)) < 0.001
    assert on_plane.mean() > 0.4

    def change(place):
        return np.abs(
            view(place, episode, "rgb").astype(int) - view(place, episode, "rgb", 1)
        ).mean()

    assert change(plain) < 2 < 10 < change(textured)
    assert (world.episode(0).model.geom_rgba == episode.model.geom_rgba).all()


def test_looks_share_layouts_and_advice_but_fine_tuning_gets_new_ones(world):
    plain, synthetic, real = (
        collect_demonstrations(training_world(world, look, 32), [sense], 6)
        for look, sense in (("plain", "depth"), ("synthetic", "synthetic"), ("real", "rgb"))
    )
    assert len(plain.images["depth"]) == len(real.images["rgb"]) == 6
    np.testing.assert_array_equal(plain.directions, synthetic.directions)
    evaluated = [world.episode(index).goal for index in range(2)]
    assert len(np.unique([*plain.goals, *real.goals, *evaluated], axis=0)) == 6


def test_the_teachers_advice_is_safe_and_goes_round(world):
    task, turned = world.task, 0
    for index in range(0, 8, 2):
        episode = world.episode(index)
        positions, directions = expert_directions(episode, 64, np.random.default_rng(index))
        bare = FreeSpace(task, task.grid, episode.heights, task.agent_radius_m)
        assert bare.allows(positions, positions + task.cell_m * directions).mean() > 0.97
        straight = episode.goal - positions
        cosines = (directions * straight).sum(-1) / np.linalg.norm(straight, axis=-1)
        turned += cosines[0] < 0.999  # the start of a blocked episode
    assert turned == 4


def test_a_driver_that_knows_the_way_succeeds_through_the_image_controller(world):
    """So a baseline's failure is its network's, and not that of the drive or the latency."""
    episode = next(e for e in map(world.episode, range(1, 40, 2)) if not e.blocked)
    place, task = training_world(world, "synthetic"), world.task
    seen = []

    class Spy:
        def frame(self, model, data, rng):
            seen.append(data.site("agent").xpos[: task.dims].copy())
            return place.dressed(episode, rng).sensor.frame(model, data, rng)

    def driver(image, soon):
        offset = episode.goal - (soon + seen[-1] if task.dims == 2 else soon)
        return offset / max(1, np.linalg.norm(offset) / task.step_m)

    heading = getattr(episode.machine, "heading", 0)
    controller = ImageController(task, driver, lambda frame: frame.rgb, ControlConfig(), heading)
    outcome = play(replace(episode, sensor=Spy()), controller)
    assert outcome.failure == ""
    assert outcome.steps < task.horizon / 2


def test_imitation_learns_to_reach_the_marker_from_pixels(worlds):
    world = worlds["navigation"]
    learner = LearnerConfig(resolution=48, frames=400, updates=240)
    config = CompareConfig(methods=["rsr_cnn"], seed=world.seed, seeds=1, learner=learner)
    ((*_, network),) = training.train_all(config, ["rsr_cnn"], [world.seed]).values()
    place = training_world(world, "synthetic", 48)
    players = [
        Player(each, "synthetic", place, ControlConfig())
        for each in (network, KeypointNetwork(place.canvas, 1).eval())
    ]
    trained, untrained = players
    assert sum(not untrained(n).failure for n in range(1, 16, 2)) <= 1
    assert sum(not trained(n).failure for n in range(1, 32, 2)) >= 8  # so little training is rough


def test_a_comparison_writes_its_results_and_resumes(simadapt, tmp_path, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    command = ["rsr", "compare", "experiment=quick", *TINY, "ppo.steps=1"]
    command += ["learner.frames=8", "learner.updates=8", "learner.resolution=32", "out=run"]
    rendered = []

    def prepare(place, senses, frames):
        if (place.look, rendered[-1:]) == ("real", ["synthetic"]):
            rendered.append("interrupted")
            raise KeyboardInterrupt
        rendered.append(place.look)
        return collect_demonstrations(place, senses, frames)

    monkeypatch.setattr(training, "collect_demonstrations", prepare)
    assert simadapt(*command).status == 130
    result = simadapt(*command)
    assert (result.status, result.err) == (0, "")
    assert rendered == ["plain", "textured", "synthetic", "interrupted", "real"]

    scores = table(tmp_path / "run" / "scores.csv")
    expected = [(method, world) for method in METHODS for world in ("training", "real")]
    assert [(row["method"], row["world"]) for row in scores] == expected
    assert {row["blocked_episodes"] for row in scores[:10]} == {scores[-1]["blocked_episodes"]}
    assert len(table(tmp_path / "run" / "learning.csv")) == 5 * 2 * 4 + 2
    assert "rsr_cnn over transfer_rgb" in (tmp_path / "run" / "report.html").read_text()
    assert "adaptation" in result.out


def test_the_papers_settings_run_a_few_updates_and_fine_tune(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    configs.load_command("rsr_compare")
    overrides = ["task=manipulation", "experiment=paper", *TINY, "ppo.steps=16"]
    config = configs.to_dataclass(configs.compose("rsr_compare", overrides))
    assert (config.ppo.accelerator, config.rsr(0).simulation.view.kind) == ("auto", "polar")
    networks = training.train_all(config, ["adaptation"], [0])
    assert networks["adaptation", 0][0].shape == (3 * 3 + 4, 240, 240)
    (first, *_, pretrained), (tuned, *_) = (
        [torch.nn.utils.parameters_to_vector(n.parameters()) for n in networks[method, 0]]
        for method in ("transfer_rgb", "adaptation")
    )
    assert 0 < (tuned - pretrained).norm() < (tuned - first).norm()
    real = training.training_world(config, 0, "real")
    assert Player(networks["adaptation", 0][-1], "rgb", real, config.control)(0).steps > 0


def test_rankings_follow_the_paired_episodes():
    def score(method, world, successes):
        outcomes = [
            Outcome(n, False, False, 0, 1, failure="x" * (n >= successes)) for n in range(20)
        ]
        return Score(method, 0, world, outcomes)

    rates = {"transfer_rgb": 10, "transfer_depth": 2, "randomization": 12}
    scores = [score(m, world, n) for m, n in rates.items() for world in ("real", "training")]
    config = CompareConfig(methods=list(rates))
    assert rankings(scores, config)[1:] == [
        ["transfer_depth over transfer_rgb", "-40.0", f"{2 / 2**8:.2g}", "reversed"],
        ["randomization over transfer_rgb", "+10.0", "0.5", "undecided"],
        ["randomization over transfer_depth", "+50.0", f"{2 / 2**10:.2g}", "holds"],
    ]
    assert "Under 80% even in the training world: randomization" in finding(scores, config)


@pytest.mark.parametrize(
    ("mistake", "named"),
    [
        ("methods=[randomisation]", "randomization"),
        ("methods=[]", "one or more"),
        ("seeds=0", "seeds"),
        ("episodes=0", "episodes"),
        ("learner.frames=10000000", "learner.frames"),
        ("scene=mine", "drop scene="),
    ],
)
def test_a_mistake_gets_one_line(refusal, mistake, named):
    assert named in refusal("rsr", "compare", mistake)
