"""Keep what was seen of a throw, and find its landing."""

import itertools
from pathlib import Path

import numpy as np

from adapt.cameras.footage import Footage
from adapt.errors import SimadaptError
from adapt.storage import write_csv
from adapt.throwing.driving import Record, Spoiled
from adapt.throwing.export import Throw
from adapt.throwing.measuring import NoFlightError, PlannedRelease, measure_footage, measure_track
from adapt.throwing.measuring.outputs import write_landing
from adapt.throwing.tuning.measurements import Measurement


def keep(tuning: Path, number: int, throw: Throw, record: Record) -> Path:
    """Write a new folder under `runs/` for this attempt at a throw, and give it."""
    names = (f"throw_{number}" + f"_{count}" * (count > 1) for count in itertools.count(1))
    folder = next(path for name in names if not (path := tuning / "runs" / name).exists())
    throw.save(folder, throw=number)
    if record.joints is not None:
        header = ["t", *(f"{joint}_pos" for joint in throw.joints)]
        rows = np.column_stack([record.joints.t, record.joints.q])
        write_csv(folder / "joints.csv", header, rows.tolist())
    if record.track is not None:
        write_csv(folder / "track.csv", list("txyz"), np.asarray(record.track).tolist())
    return folder


def freed(throw: Throw) -> np.ndarray:
    """(6,) the position and velocity with which the ball is meant to leave the tool."""
    free_s = throw.release_time_s + throw.about_arm.get("release_delay_s", 0)
    return throw.ball[np.abs(throw.t - free_s).argmin()]


def is_blind(record: Record) -> bool:
    """Whether nothing watched the ball."""
    seen = (record.landing, record.track, record.frames)
    return not record.missed and all(part is None for part in seen)


def measure(record: Record, throw: Throw, number: int, folder: Path) -> Measurement:
    """The landing of throw `number`, or `Spoiled` if the record does not show it."""
    if record.missed:
        return Measurement(missed=True, throw=number)
    if record.landing is not None:
        x, y, z = map(float, record.landing)
        return Measurement(x, z, y, throw=number)
    ball, z = freed(throw), float(throw.target[2])
    plan = PlannedRelease(ball[:3], ball[3:])
    try:
        if record.frames is None:
            track = np.reshape(np.asarray(record.track, float), (-1, 4))
            landing = measure_track(track[:, 0], track[:, 1:], z, plan)
        elif record.camera is None:
            raise SimadaptError("a driver's Record has frames, and so needs their camera")
        else:
            landing = measure_footage(Footage.of_frames(record.frames, record.camera), z, plan)
    except NoFlightError as error:
        raise Spoiled(str(error)) from error
    write_landing(landing, folder)
    return Measurement.of_flight(landing, plan, number)
