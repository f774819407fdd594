"""Where a still camera is, from the corners of a board that it sees.

OpenCV gives a first pose. That is refined until the corners of all pictures fall where they were
seen, which also says how sure the pose is.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.optimize import least_squares
from scipy.spatial.transform import RigidTransform

from adapt.cameras.camera import Camera
from adapt.errors import SimadaptError

_LEAST_TURN_DEG = 5
_MOST_RESIDUAL_PX, _MOST_RESIDUAL_M = 1.5, 0.004
_MOST_ERROR_M = 0.05


@dataclass(frozen=True, eq=False)
class View:
    """One picture of a board.

    Attributes:
        name: Of the picture, for messages.
        points, pixels: As `Board.find` gives them.
        holder: The pose in the robot's frame of the board, or of the hand that holds it.
    """

    name: str
    points: np.ndarray
    pixels: np.ndarray
    holder: RigidTransform


@dataclass(frozen=True, eq=False)
class Location:
    """A camera's pose, and how good it is.

    Attributes:
        camera: Posed in the robot's frame.
        grip: The board's pose in the frame of its holder.
        residuals: For each view, ``(N, 2)`` pixels from where each corner should be seen.
        residual_m: The root of their mean square, as a length at the board.
        error_m, error_deg: The standard error of the position and of the orientation. They leave
            out errors of the lens, of the print, and of where a board was said to lie.
    """

    camera: Camera
    grip: RigidTransform
    residuals: list[np.ndarray]
    residual_m: float
    error_m: float
    error_deg: float

    @property
    def residual_px(self) -> float:
        """The root of the mean squared residual."""
        return _rms(np.vstack(self.residuals))


def locate(camera: Camera, views: Sequence[View], held: bool = False) -> Location:
    """The pose of `camera`. A board that is `held` sits on its holder in one unknown way."""
    ideals, focal = [camera.ideal(view.pixels) for view in views], camera.matrix[0, 0]
    if np.isnan(np.vstack(ideals)).any():
        raise SimadaptError(
            "the board is seen where the calibration does not hold: move it inwards"
        )
    if held:
        seen_from, grip = _hand_eye(views, ideals)
    else:
        points = np.vstack([view.holder.apply(view.points) for view in views])
        seen_from, grip = _solved(points, np.vstack(ideals)), RigidTransform.identity()

    def poses(change: np.ndarray) -> tuple[RigidTransform, RigidTransform]:
        nudges = RigidTransform.from_exp_coords(np.resize(change, (2, 6)) * [[1], [held]])
        return nudges[0] * seen_from, grip * nudges[1]

    def in_camera(change: np.ndarray) -> np.ndarray:
        to_camera, on_holder = poses(change)
        return np.vstack([(to_camera * v.holder * on_holder).apply(v.points) for v in views])

    def errors(change: np.ndarray) -> np.ndarray:
        local = in_camera(change)
        return focal * (np.vstack(ideals) - local[:, :2] / local[:, 2:]).ravel()

    fit = least_squares(errors, np.zeros(12 if held else 6), x_scale="jac", max_nfev=100)
    left, depth = fit.fun.reshape(-1, 2), float(np.abs(in_camera(fit.x)[:, 2]).mean())
    seen_from, grip = poses(fit.x)
    residuals = np.split(left, np.cumsum([len(ideal) for ideal in ideals])[:-1])
    # An error in a holder's pose moves all corners of its view together, and averages out slowly.
    shared = np.mean([len(part) * (part.mean(0) ** 2).mean() for part in residuals])
    spread = np.linalg.pinv(fit.jac.T @ fit.jac).diagonal() * max(left.var() + shared, 0.01)
    location = Location(
        camera.placed(seen_from.inv().as_matrix()),
        grip,
        residuals,
        residual_m=_rms(left) * depth / focal,
        error_m=float(np.sqrt(spread[3:6].sum())),
        error_deg=float(np.degrees(np.sqrt(spread[:3].sum()))),
    )
    _check(location, views)
    return location


def _solved(points: np.ndarray, ideal: np.ndarray) -> RigidTransform:
    """From the frame of `points` to the camera's."""
    _, turn, shift = cv2.solvePnP(points, ideal, np.eye(3), None, flags=cv2.SOLVEPNP_SQPNP)
    return _transform(cv2.Rodrigues(turn)[0], shift)


def _transform(rotation: np.ndarray, shift: np.ndarray) -> RigidTransform:
    return RigidTransform.from_matrix(np.vstack([np.c_[rotation, shift], [0, 0, 0, 1]]))


def _hand_eye(
    views: Sequence[View], ideals: list[np.ndarray]
) -> tuple[RigidTransform, RigidTransform]:
    """From the robot's frame to the camera's, and the grip."""
    hands = RigidTransform.concatenate([view.holder for view in views])
    turns = (hands.rotation * hands.rotation[0].inv()).as_rotvec(degrees=True)
    if len(views) < 3 or np.linalg.svd(turns - turns.mean(0))[1][1] < _LEAST_TURN_DEG:
        raise SimadaptError(
            "the board must be seen in three or more poses, between which the hand turns about "
            "two different axes: tilt it by 20 degrees or so each way"
        )
    boards = RigidTransform.concatenate(
        [_solved(v.points, i) for v, i in zip(views, ideals, strict=True)]
    )
    # With the hand's poses inverted, OpenCV's camera on a hand is one that stands still.
    hand_turns, hand_places, board_turns, board_places = [
        list(part)
        for poses in (hands.inv(), boards)
        for part in (poses.rotation.as_matrix(), poses.translation)
    ]
    rotation, shift = cv2.calibrateHandEye(
        hand_turns, hand_places, board_turns, board_places, method=cv2.CALIB_HAND_EYE_PARK
    )
    if not (np.isfinite(rotation).all() and np.linalg.det(rotation) > 0):
        raise SimadaptError("the poses do not suit the pictures: check their order and columns")
    camera = _transform(rotation, shift)
    return camera.inv(), (hands.inv() * camera * boards).mean()


def _check(location: Location, views: Sequence[View]) -> None:
    if location.residual_px > _MOST_RESIDUAL_PX and location.residual_m > _MOST_RESIDUAL_M:
        worst = views[int(np.argmax([_rms(part) for part in location.residuals]))].name
        raise SimadaptError(
            f"no pose explains the corners: they stay {location.residual_px:.1f} pixels off, most "
            f"in {worst}. Check the calibration, the size of a square, and that each pose or "
            "place belongs to its picture"
        )
    if location.error_m > _MOST_ERROR_M:
        raise SimadaptError(
            f"the pictures fix the camera only to {1000 * location.error_m:.0f} mm: use a larger "
            "board, bring it nearer, or show it in more places"
        )


def _rms(residuals: np.ndarray) -> float:
    return float(np.sqrt((residuals**2).sum(1).mean()))
