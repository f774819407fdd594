"""Intrinsics as ROS, OpenCV, RealSense, Open3D or a text file gives them."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from adapt.cameras.calibration_files import read_keys
from adapt.cameras.camera import Camera
from adapt.documents import numbers
from adapt.errors import SimadaptError
from adapt.tables import read_table

# Keys are compared in lower case and without underscores.
_MATRIX = ("cameramatrix", "k", "intrinsicmatrix", "mtx")
_DISTORTION = ("distortioncoefficients", "d", "coeffs", "distcoeffs", "distortion", "dist")
_POLYNOMIAL_LENSES = ("none", "plumbbob", "rationalpolynomial", "brownconrady")
_FISHEYE_LENSES = ("equidistant", "fisheye", "kannalabrandt4")


@dataclass(frozen=True, eq=False)
class Calibration:
    """What a calibration says. ``size`` is (width, height); ``depth_scale`` is metres a unit."""

    source: str
    matrix: np.ndarray
    size: tuple[int, int] | None = None
    distortion: np.ndarray | None = None
    fisheye: bool = False
    depth_scale: float | None = None

    def camera(self, width: int, height: int) -> Camera:
        """The camera for images of this size, which must be the size that was calibrated."""
        centre = self.matrix[:2, 2]
        mismatch = f"but the image is {width} x {height}; use the calibration of that resolution"
        if self.size and self.size != (width, height):
            raise SimadaptError(f"{self.source} is for {self.size[0]} x {self.size[1]}, {mismatch}")
        if not self.size and (np.abs(centre / (width, height) - 0.5) > 0.23).any():
            raise SimadaptError(
                f"the principal point in {self.source} suits about {2 * centre[0]:.0f} x "
                f"{2 * centre[1]:.0f}, {mismatch}, or a format that states its size"
            )
        return Camera(self.matrix, width, height, np.eye(4), self.distortion, self.fisheye)


def read_calibration(path: str | Path, rectified: bool = False) -> Calibration:
    """Read any supported format. ``rectified`` says that the images are already undistorted."""
    path = Path(path)
    if path.suffix.lower() in (".json", ".yaml", ".yml", ".xml"):
        return parse_calibration(read_keys(path), str(path), rectified)
    return parse_calibration({"K": read_table(path).values}, str(path))


def parse_calibration(
    document: dict[str, Any], source: str, rectified: bool = False
) -> Calibration:
    """The calibration in a file's keys, or in the fields of a CameraInfo message."""
    fields = _camera_fields(document, source)

    def first(*keys: str) -> Any:
        return next((fields[key] for key in keys if fields.get(key) is not None), None)

    def scalar(*keys: str) -> float:
        return float(numbers(first(*keys), f"{keys[0]} in {source}", 1)[0])

    if rectified and (projection := first("projectionmatrix", "p")) is not None:
        matrix = numbers(projection, f"the projection matrix in {source}", 12).reshape(3, 4)[:, :3]
    elif first(*_MATRIX) is not None:
        matrix = numbers(first(*_MATRIX), f"the camera matrix in {source}", 9).reshape(3, 3)
    else:
        cx, cy = scalar("cx", "ppx"), scalar("cy", "ppy")
        matrix = np.array([[scalar("fx"), 0, cx], [0, scalar("fy"), cy], [0, 0, 1]])
    if not matrix[:2, 2].any():
        matrix = matrix.T.copy()  # Open3D and MATLAB store it by columns
    if (
        not np.allclose([matrix[1, 0], *matrix[2]], [0, 0, 0, 1])
        or matrix.diagonal()[:2].min() < 10
    ):
        raise SimadaptError(
            f"the camera matrix in {source} must be [fx 0 cx; 0 fy cy; 0 0 1], in pixels; "
            "is the camera calibrated?"
        )

    size = None
    if first("width", "imagewidth") is not None:
        size = round(scalar("width", "imagewidth")), round(scalar("height", "imageheight"))
    depth_scale = None if first("depthscale") is None else scalar("depthscale")
    if depth_scale and depth_scale > 1:
        depth_scale = 1 / depth_scale  # Open3D counts units a metre
    coefficients = first(*_DISTORTION)
    if coefficients is None and "k1" in fields:
        coefficients = [fields.get(key, 0) for key in ("k1", "k2", "p1", "p2", "k3")]
    model = "fisheye" if first("fisheyemodel") else first("distortionmodel", "model")
    lens = (None, False) if rectified else _lens(coefficients, model, source)
    return Calibration(source, matrix, size, *lens, depth_scale)


def _camera_fields(document: dict[str, Any], source: str) -> dict[str, Any]:
    """The keys of the one camera in a document, or of the colour camera among several."""

    def normalised(mapping: dict[Any, Any]) -> dict[str, Any]:
        return {str(key).lower().replace("_", ""): value for key, value in mapping.items()}

    fields, keys = normalised(document), {*_MATRIX, "fx"}
    if keys & fields.keys():
        return fields
    inner = {name: normalised(part) for name, part in fields.items() if isinstance(part, dict)}
    cameras = [name for name in inner if keys & inner[name].keys()]
    chosen = [name for name in cameras if re.search("colou?r|rgb", name)] or cameras
    if len(chosen) > 1:
        raise SimadaptError(f"{source} holds several cameras ({', '.join(chosen)}); keep one")
    if not chosen:
        raise SimadaptError(
            f"{source} holds no intrinsics: it needs camera_matrix, K, intrinsic_matrix, "
            "or fx, fy, cx and cy"
        )
    return fields | inner[chosen[0]]


def _lens(coefficients: Any, model: Any, source: str) -> tuple[np.ndarray | None, bool]:
    values = numbers(
        [] if coefficients is None else coefficients,
        f"the distortion in {source}",
        *(0, 4, 5, 8, 12, 14),
    )
    name = re.sub("[^a-z0-9]", "", str(model or "none").lower())
    if name.endswith(_FISHEYE_LENSES):
        return np.append(values, np.zeros(4))[:4], True
    if values.any() and not name.endswith(_POLYNOMIAL_LENSES):
        raise SimadaptError(
            f"{source} has the lens model {model!r}; the known ones are plumb_bob, "
            "rational_polynomial, brown_conrady and equidistant"
        )
    return (values if values.any() else None), False
