"""Write a run's folder: the policy, the scores, the pictures and the report."""

from pathlib import Path

import numpy as np

from adapt.report import Section, write_report
from adapt.rsr.config import RunConfig
from adapt.rsr.evaluation.episode import make_controller, play
from adapt.rsr.evaluation.scores import (
    PAPER,
    score_table,
    success_rate,
    write_episodes,
    write_scores,
)
from adapt.rsr.learning.training import CURVE_COLUMNS
from adapt.rsr.painting import save_png
from adapt.rsr.pipeline import Run
from adapt.rsr.reports.plots import panels, plot_learning, save_animation
from adapt.rsr.scene import scene_to_mjcf
from adapt.rsr.worlds.world import World
from adapt.storage import write_atomically, write_csv

_ANIMATED_EPISODES = 3
_PICTURED_FAILURES = 6
_SUCCESS = (
    "Success is coming to rest within {tolerance:g} m of the goal, in {horizon} steps, without "
    "contact; brackets hold 95% Wilson intervals. In the world 'training', the policy drives alone "
    "through new variations of the scene, dense clutter among them, and entering its margin counts "
    "as contact."
)
_STAND_IN = (
    " The world 'real' is a second, richer simulation that stands in for the real one. There, "
    "'planner' and 'straight' replace the policy, on the same episodes and the same perception."
)


def summary(run: Run) -> str:
    """The finding, in a sentence or two."""
    score = run.own_score
    rate = f"{success_rate(score.outcomes):.1%} of {len(score.outcomes)}"
    if not run.world:
        return f"The policy succeeded in {rate} episodes in simulated variations of the scene."
    guided = sum(outcome.guided for outcome in score.outcomes)
    return (
        f"The policy succeeded in {rate} unseen episodes in the stand-in world, with a planner's "
        f"waypoints in {guided}. The paper reports {PAPER['rsr_cnn'][run.policy.task.name]}% on "
        "its real robot."
    )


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
    failed, pictures = [o for o in run.own_score.outcomes if o.failure], []
    if world := run.world:
        shown = range(min(_ANIMATED_EPISODES, config.episodes))
        images = [image for index in shown for image in _replay(run, world, config, index)]
        save_animation(out / "episodes.webp", images, task.period_s)
        sections.append(Section("The first episodes", images=[out / "episodes.webp"]))
        for outcome in failed[:_PICTURED_FAILURES]:
            for last in _replay(run, world, config, outcome.episode)[-1:]:
                pictures.append(out / "failures" / f"episode_{outcome.episode}.png")
                save_png(pictures[-1], last)
        iou = [("class", "IoU"), *((name, f"{value:.3f}") for name, value in run.iou.items())]
        sections.append(Section("The segmenter, on its validation images", table=iou))
    sections.append(Section("Learning", images=[out / "learning.png"]))
    why = (
        [("episode", "the robot"), *((str(o.episode), o.failure) for o in failed)] if failed else []
    )
    note = f"The policy failed in {len(failed)}. episodes.csv has every episode of every method."
    sections.append(Section("Failures", note, why, pictures))
    write_report(out / "report.html", f"Real-Sim-Real: {task.name}", summary(run), sections)


def _replay(run: Run, world: World, config: RunConfig, index: int) -> list[np.ndarray]:
    episode, images = world.episode(index), []
    classes = run.policy.segmenter.classes if run.policy.segmenter else world.classes
    caption = f"episode {index}, to the {episode.roles.target}"
    play(
        episode,
        make_controller("rsr", run.policy, episode, config.control),
        lambda seen, done: images.append(panels(seen, done, classes, episode.roles, caption)),
    )
    return images
