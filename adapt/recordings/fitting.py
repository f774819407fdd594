"""Fitting one skill to recordings, and how closely it reproduces them."""

from collections.abc import Sequence
from copy import replace
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import dmp
from adapt.recordings.orientation import OrientationColumns, find_orientations, plain_columns
from adapt.recordings.playing import Trajectory
from adapt.recordings.plot import plot_motion
from adapt.recordings.reading import ReadOptions, Recording, read_recordings
from adapt.recordings.repairs import repair
from adapt.recordings.skill import Skill, reporting_dmp_errors
from adapt.report import format_table


@dataclass(frozen=True, eq=False)
class Reproduction:
    """A skill beside the recordings that it was fitted to.

    Attributes:
        skill: The primitive and its columns.
        trajectory: Its rollout, at the times of the longest recording.
        recorded: Each recording, stretched to the skill's duration, and made continuous.
        errors: Reproduction minus recording, for the samples of all recordings: (samples, D).
        angles: Radians between played and recorded orientations, if any, at those samples.
        notes: What was assumed or left out, for the user to check.
    """

    skill: Skill
    trajectory: Trajectory
    recorded: list[Trajectory]
    errors: np.ndarray
    angles: np.ndarray | None
    notes: list[str]

    def summary(self) -> str:
        """The notes, and a table of each column's error."""
        spans = np.ptp(np.concatenate([each.y for each in self.recorded]), axis=0)
        rows = [["column", "rms error", "max error", "range"]]
        for name, error, span in zip(self.skill.names, self.errors.T, spans, strict=True):
            rows.append([name, *_sizes(error), f"{span:.3g}"])
        if self.angles is not None:
            rows.append(["(angle, rad)", *_sizes(self.angles), ""])
        count = len(self.recorded)
        what = f"{count} demonstrations, on average" if count > 1 else f"{len(self.errors)} samples"
        return "\n".join(
            [f"Fitted {what} over {self.skill.duration:.4g} s.", *self.notes, format_table(rows)]
        )

    def save(self, folder: Path) -> None:
        """Write dmp.json, reproduction.csv and fit.png."""
        folder.mkdir(parents=True, exist_ok=True)
        self.skill.save(folder / "dmp.json")
        self.trajectory.save(folder / "reproduction.csv")
        phases = np.linspace(0, 1, 2000)
        dense = Trajectory(self.skill.names, phases * self.skill.duration, self.skill.rows(phases))
        label = "recording" if len(self.recorded) == 1 else "recordings, stretched to their mean"
        labels = (label, "reproduction")
        plot_motion(folder / "fit.png", dense, self.recorded, labels, self.skill.plain)


@reporting_dmp_errors()
def fit_recordings(
    paths: str | Path | Sequence[str | Path],
    options: ReadOptions | None = None,
    n_weights: int = 20,
    place_kernels: bool = True,
    **fit_options: Any,
) -> Reproduction:
    """Fit one skill to the demonstrations of a motion.

    Args:
        paths: A file, or a list of files whose mean is fitted.
        options: What the files do not say for themselves.
        n_weights: Kernels for each column.
        place_kernels: Whether to crowd the kernels where the detail is.
        fit_options: The other options of `dmp.fit`.
    """
    recordings = read_recordings(paths, options)
    orientations = find_orientations(recordings, options or ReadOptions())
    recordings, turns = repair(recordings, orientations)
    fit_options |= {"n_weights": n_weights, "place_kernels": place_kernels}
    skill = replace(_fit(recordings, orientations, fit_options), turns=turns)

    recorded, errors, angles = [], [], []
    for each in recordings:
        phases = each.t / each.t[-1]
        played = skill.rows(phases)
        recorded.append(Trajectory(skill.names, phases * skill.duration, each.y))
        errors.append(played - each.y)
        angles += [(c.read(each.y).inv() * c.read(played)).magnitude() for c in orientations]
    longest = max(recorded, key=lambda each: len(each.t))
    trajectory = replace(longest, y=skill.rows(longest.t / skill.duration))
    turned = np.concatenate(angles) if angles else None
    notes = list(dict.fromkeys(note for each in recordings for note in each.notes))
    notes += [_describe(each, skill.names) for each in orientations]
    return Reproduction(skill, trajectory, recorded, np.concatenate(errors), turned, notes)


def _fit(
    recordings: list[Recording], orientations: list[OrientationColumns], options: dict[str, Any]
) -> Skill:
    names, times = recordings[0].names, [each.t for each in recordings]
    position, plain = None, plain_columns(len(names), orientations)
    if plain:
        position = dmp.fit_many(times, [each.y[:, plain] for each in recordings], **options)
    rotations = [
        dmp.fit_orientation(times, [columns.read(each.y) for each in recordings], **options)
        for columns in orientations
    ]
    skill = Skill(names, recordings[0].y[[0, -1]], position, orientations, rotations)
    ends = skill.rows(np.linspace(0, 1, 1001))[[0, -1]]  # The path between them fixes their signs.
    if position:
        ends[:, plain] = position.start, position.goal
    return replace(skill, ends=ends)


def _describe(columns: OrientationColumns, names: list[str]) -> str:
    order = "first" if columns.scalar_first else "last"
    kind = f"quaternion, scalar {order}" if columns.is_quaternion else "rotation vector"
    listed = ", ".join(names[k] for k in columns.indices)
    return f"Fitted as a {kind}: {listed}; orientation= overrides that."


def _sizes(errors: np.ndarray) -> list[str]:
    return [f"{np.sqrt(np.mean(errors**2)):.3g}", f"{np.abs(errors).max():.3g}"]
