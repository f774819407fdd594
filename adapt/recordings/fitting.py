"""Fitting one skill to recordings, and how closely it reproduces them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import dmp
from adapt.recordings.orientation import OrientationColumns, find_orientation, plain_columns
from adapt.recordings.playing import Trajectory, play
from adapt.recordings.plot import plot_reproduction
from adapt.recordings.reading import ReadOptions, Recording, read_recordings
from adapt.recordings.skill import Skill, reporting_dmp_errors
from adapt.report import format_table


@dataclass(frozen=True, eq=False)
class Reproduction:
    """A skill beside the recordings that it was fitted to.

    Attributes:
        skill: The primitive and its columns.
        trajectory: Its rollout, at the times of the longest recording.
        recorded: Each recording, stretched to the skill's duration, its orientation continuous.
        errors: Reproduction minus recording, for the samples of all recordings: (samples, D).
        angles: The angle between the two orientations at those samples, if there are any.
        notes: What was assumed or left out, for the user to check.
    """

    skill: Skill
    trajectory: Trajectory
    recorded: list[Trajectory]
    errors: np.ndarray
    angles: np.ndarray | None
    notes: list[str]

    def summary(self) -> str:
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
        dense = play(self.skill, t=np.linspace(0, self.skill.duration, 2000))
        plot_reproduction(self.recorded, dense, folder / "fit.png")


@reporting_dmp_errors()
def fit_recordings(
    paths: str | Path | Sequence[str | Path],
    options: ReadOptions | None = None,
    n_weights: int = 20,
    place_kernels: bool = True,
    **fit_options: Any,
) -> Reproduction:
    """Fit one skill to a file or a list of files. `fit_options` are those of `dmp.fit`."""
    recordings = read_recordings(paths, options)
    layout = find_orientation(recordings, options or ReadOptions())
    skill = _fit(
        recordings, layout, n_weights=n_weights, place_kernels=place_kernels, **fit_options
    )

    recorded, errors, angles = [], [], []
    for each in recordings:
        t, y = each.t * (skill.duration / each.t[-1]), each.y.copy()
        played = play(skill, t=t).y
        if layout:
            y[:, layout.indices] = layout.write(layout.read(y), skill.ends[0, layout.indices])
            angles.append((layout.read(y).inv() * layout.read(played)).magnitude())
        recorded.append(Trajectory(skill.names, t, y))
        errors.append(played - y)
    turned = np.concatenate(angles) if layout else None
    notes = _notes(recordings, layout)
    return Reproduction(skill, play(skill), recorded, np.concatenate(errors), turned, notes)


def _fit(recordings: list[Recording], layout: OrientationColumns | None, **options: Any) -> Skill:
    names, times = recordings[0].names, [each.t for each in recordings]
    plain = plain_columns(len(names), layout)
    ends = np.mean([each.y[[0, -1]] for each in recordings], axis=0)
    if plain:
        position = dmp.fit_many(times, [each.y[:, plain] for each in recordings], **options)
    if layout is None:
        return Skill(position, names, ends)
    turning = dmp.fit_orientation(times, [layout.read(each.y) for each in recordings], **options)
    path = layout.write(turning.rollout().rotation, recordings[0].y[0, layout.indices])
    ends[:, layout.indices] = path[[0, -1]]
    return Skill(dmp.PosePrimitive(position, turning) if plain else turning, names, ends, layout)


def _notes(recordings: list[Recording], layout: OrientationColumns | None) -> list[str]:
    names = recordings[0].names
    notes = list(dict.fromkeys(note for each in recordings for note in each.notes))
    if layout:
        kind = "quaternion" if layout.is_quaternion else "rotation vector"
        columns = ", ".join(names[k] for k in layout.indices)
        notes.append(f"Fitted as a {kind}: {columns}; orientation= overrides that.")
    for k in plain_columns(len(names), layout):
        steps = np.abs(np.diff(recordings[0].y[:, k]))
        if abs(steps.max() - 2 * np.pi) < 0.3 and np.all((steps < 0.5) | (steps > 5)):
            place = recordings[0].file.place(int(steps.argmax()) + 1)
            notes.append(f"{names[k]} jumps by 2 pi at {place}; if it is an angle, unwrap it.")
    return notes


def _sizes(errors: np.ndarray) -> list[str]:
    return [f"{np.sqrt(np.mean(errors**2)):.3g}", f"{np.abs(errors).max():.3g}"]
