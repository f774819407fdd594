"""Write a run's folder: the policy, the scores, the pictures and the report."""

from base64 import b64decode
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from adapt.report import Section, write_report
from adapt.rsr.config import RunConfig
from adapt.rsr.evaluation.episode import make_controller, play
from adapt.rsr.evaluation.pictures import panels
from adapt.rsr.evaluation.scores import (
    PAPER,
    Score,
    pilot_table,
    score_table,
    success_rate,
    trouble_table,
    write_episodes,
    write_scores,
)
from adapt.rsr.learning.training import CURVE_COLUMNS
from adapt.rsr.pipeline import Run
from adapt.rsr.reports.plots import plot_learning, save_animation
from adapt.rsr.scene import scene_to_mjcf
from adapt.rsr.worlds.troubles import TROUBLES
from adapt.rsr.worlds.world import World
from adapt.storage import write_atomically, write_csv

_ANIMATED_EPISODES = 3
_SUCCESS = (
    "Success is coming to rest within {tolerance:g} m of the goal, in {horizon} steps, without "
    "contact; brackets hold 95% Wilson intervals. In the world 'training', the policy drives alone "
    "through new variations of the scene, dense clutter among them, and entering its margin counts "
    "as contact."
)
_STAND_IN = (
    " The world 'real' is the test world: a second, richer simulation that stands in for the real "
    "one. There the robot must also say that it has arrived, and 'planner' and 'straight' replace "
    "the policy, on the same episodes and the same perception."
)
_TROUBLES = (
    "Under {excused}, a halt that touches nothing is a success too. A sudden contact is one with a "
    "thing that appeared too late to stop for. An episode with two troubles counts under both."
)


def summary(run: Run) -> str:
    """The finding, in a sentence or two."""
    score = run.own_score
    rate = f"{success_rate(score.outcomes):.1%} of {len(score.outcomes)}"
    if not run.world:
        return f"The policy succeeded in {rate} episodes in simulated variations of the scene."
    troubled = " with troubles" * any(outcome.troubles for outcome in score.outcomes)
    guided = sum(outcome.guided for outcome in score.outcomes)
    return (
        f"The policy succeeded in {rate} unseen episodes in the test world{troubled}, with a "
        f"planner's waypoints in {guided}. Contacts: {score.collisions + score.sudden_contacts}. "
        f"False arrivals: {score.false_arrivals}. The paper reports "
        f"{PAPER['rsr_cnn'][run.policy.task.name]}% on its real robot."
    )


def comparisons(run: Run) -> list[tuple[str, str, list[Sequence[object]]]]:
    """The title, the explanation and the table of each comparison that this run allows."""
    real, found = {s.method: s for s in run.scores if s.world == "real"}, []
    if any(outcome.troubles for outcome in run.own_score.outcomes):
        excused = ", ".join(name for name, trouble in TROUBLES.items() if trouble.may_stop)
        found.append(("Troubles", _TROUBLES.format(excused=excused), trouble_table(real.values())))
    if "planner" in real:
        table = pilot_table(real["rsr"], real["planner"], run.policy.task.period_s)
        text = "Means over the episodes in which both arrived, with 95% intervals."
        found += [("The policy beside the planner", text, table)] if table else []
    return found


def write_outputs(run: Run, config: RunConfig, out: Path) -> None:
    """`out` becomes a `policy=` and a `scene=`, and a `segmenter=` if the policy has one."""
    policy, task = run.policy, run.policy.task
    policy.save(out)
    write_atomically(out / "scene.xml", scene_to_mjcf(policy.scene))
    write_scores(out / "scores.csv", run.scores)
    write_episodes(out / "episodes.csv", run.scores)
    write_csv(out / "learning.csv", CURVE_COLUMNS, [(int(n), *rest) for n, *rest in policy.curve])
    plot_learning(out / "learning.png", policy.curve)

    explained = _SUCCESS.format(tolerance=task.tolerance_m, horizon=task.horizon)
    explained += _STAND_IN if run.world else ""
    sections = [Section("Scores", explained, score_table(run.scores))]
    sections += [Section(title, text, table) for title, text, table in comparisons(run)]
    if world := run.world:
        shown = range(min(_ANIMATED_EPISODES, config.episodes))
        images = [image for index in shown for image in _replay(run, world, config, index)]
        save_animation(out / "episodes.webp", images, task.period_s)
        sections.append(Section("The first episodes", images=[out / "episodes.webp"]))
        iou = [("class", "IoU"), *((name, f"{value:.3f}") for name, value in run.iou.items())]
        sections.append(Section("The segmenter, on its validation images", table=iou))
    sections.append(Section("Learning", images=[out / "learning.png"]))
    met = [(n, TROUBLES[n].description) for n in run.own_score.by_trouble() if n in TROUBLES]
    sections += (
        [Section("What each trouble is", table=[("trouble", "what happens"), *met])] if met else []
    )
    steered = [s for s in run.scores if s.method != "straight" and (s.world == "real" or not world)]
    sections += [_failures(score, out / "failures") for score in steered]
    write_report(out / "report.html", f"Real-Sim-Real: {task.name}", summary(run), sections)


def _failures(score: Score, folder: Path) -> Section:
    failed, pictures = [outcome for outcome in score.outcomes if outcome.failure], []
    for outcome in (outcome for outcome in failed if outcome.picture):
        folder.mkdir(exist_ok=True)
        pictures.append(folder / f"{score.method}_episode_{outcome.episode}.jpg")
        pictures[-1].write_bytes(b64decode(outcome.picture))
    rows = [(str(o.episode), o.troubles or "none", o.failure) for o in failed]
    note = f"It failed in {len(failed)}. episodes.csv has every episode of every method."
    table = [("episode", "troubles", "the robot"), *rows] if rows else []
    return Section(f"Failures of {score.method}", note, table, pictures)


def _replay(run: Run, world: World, config: RunConfig, index: int) -> list[np.ndarray]:
    episode, images = world.episode(index), []
    classes = run.policy.segmenter.classes if run.policy.segmenter else world.classes
    caption = f"camera: episode {index}, to the {episode.roles.target}"
    play(
        episode,
        make_controller("rsr", run.policy, episode, config.control),
        lambda seen, done: images.append(panels(seen, done, classes, episode.roles, caption)),
    )
    return images
