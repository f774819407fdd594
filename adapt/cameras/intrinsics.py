"""One camera's intrinsics, from the keys that calibration tools and drivers give them.

A key is used, or known to say nothing of the lens, or named: one that may describe the lens is
refused, and any other that holds a number is logged.
"""

import logging
import re
from copy import replace
from dataclasses import dataclass
from types import UnionType
from typing import Any

import numpy as np

from adapt.cameras.camera import Camera
from adapt.documents import numbers
from adapt.errors import SimadaptError

# Keys are compared as `plain` spells them.
_MATRIX = r"k|mtx|camk|(camera|cam|intrinsics?)(matrix|mat|mtx)|(camera)?intrinsics?"
_FOCAL = r"fx|focallength"
_DISTORTION = r"d|kc|coeff?s|(lens|camera)?dist(ortions?)?(coef[a-z]*|param[a-z]*|matrix|vector)?"
_DEPTH_UNIT = r"depth(scale|units?|(map|scale|scaling)?factor)"
_MODEL = r"(distortion|camera|lens)?(model|modeltype)|(distortion|camera)?type"
_OPENCV_ORDER = (
    *("k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6"),
    *("s1", "s2", "s3", "s4", "taux", "tauy"),
)
_POLYNOMIAL_LENSES = (
    *("none", "pinhole", "perspective", "rectified", "opencv", "plumbbob", "rational"),
    *("rationalpolynomial", "brownconrady", "radtan", "radialtangential"),
)
_FISHEYE_LENSES = ("equi", "equidistant", "fisheye", "kannalabrandt4", "kannalabrandt8")
_OTHER_PROJECTIONS = ("omni", "ds", "doublesphere", "ucm", "eucm", "mei", "equirectangular")
# Groups whose keys count as the camera's own.
_OWN_GROUPS = re.compile(r"dist|lens|intrinsic|projectionparam|^(camera|resolution|image(size)?)$")
# The record of a calibration, and the settings of SLAM: harmless even where they name the lens.
_RECORDS = re.compile(
    r"err|(?<!te)rms|reproj|board|marker|^std|deviation|^fix|^assume|^num|^(orb|viewer|imu|system)"
)
_HARMLESS = re.compile(
    # How the camera was calibrated, and for which stream.
    r"square|pattern|grid|nframes|nrof|flags|aspect|points|valid|^ret$|^rgb$|thdepth"
    r"|header|stamp|time|date|serial|name|version|fps|rate$|ratehz|^(frame|cam|camera)?id$"
    # Where the camera is, which `pose=` gives, and its rectified, resized or stereo view.
    r"|extrinsic|rotation|translation|position|quat|pose|transform|^[rt](vecs?)?$|^t(bs|cam|cn|imu)"
    r"|w2c|elev|overlaps|^p$|projectionmatrix|rectif|newcam|stereo|baseline|^bf$|^[hvd]?fov"
    r"|^new(width|height)$|imagescale"
)
_SUSPECT = re.compile(
    r"dist(?!ance)|coef|radial|tangent|prism|lens|warp|mirror|^[kpsbd]\d+$|^(xi|alpha|beta|omega)"
    r"|^cod[xy]$|binning|^depth.*(scal|unit|factor|shift|offset)|^z(offset|scal)"
)

_log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Intrinsics:
    """What a calibration says of one camera.

    Attributes:
        source: names the file or topic in messages.
        matrix: ``(3, 3)``, in pixels.
        size: the (width, height) that was calibrated, if it is stated.
        distortion, fisheye: as in :class:`Camera`.
        depth_scale: metres per unit of integer depth, if it is stated.
        window: the (x, y, width, height) of the calibrated pixels that are read out.
        binning: how many of those pixels make one of the image, along x and y.
    """

    source: str
    matrix: np.ndarray
    size: tuple[int, int] | None = None
    distortion: np.ndarray | None = None
    fisheye: bool = False
    depth_scale: float | None = None
    window: tuple[int, ...] | None = None
    binning: tuple[int, int] = (1, 1)

    def camera(self, width: int, height: int) -> Camera:
        """The camera for images of this size, which must be one that the calibration describes."""
        seen = self if self.size == (width, height) else self._read_out()
        if seen.fits(width, height):
            return Camera(seen.matrix, width, height, np.eye(4), seen.distortion, seen.fisheye)
        mismatch = f"but the image is {width} x {height}; use the calibration of that resolution"
        if seen.size:
            raise SimadaptError(f"{self.source} is for {seen.size[0]} x {seen.size[1]}, {mismatch}")
        x, y = 2 * self.matrix[:2, 2]
        raise SimadaptError(
            f"the principal point in {self.source} suits about {x:.0f} x {y:.0f}, {mismatch}, "
            "or a format that states its size"
        )

    def fits(self, width: int, height: int) -> bool:
        """Whether it can be the calibration of such an image, as that is before any binning."""
        return self.size == (width, height) if self.size else self.off_centre(width, height) < 0.23

    def off_centre(self, width: int, height: int) -> float:
        """How far the principal point is from the middle of an image, as a share of its size."""
        return float(np.abs(self.matrix[:2, 2] / (width, height) - 0.5).max())

    def _read_out(self) -> Intrinsics:
        """After cropping and binning, by the rule of ROS's image_geometry."""
        if not self.size:
            return self
        (x, y, width, height), (bx, by) = self.window or (0, 0, *self.size), self.binning
        crop = np.array([[1 / bx, 0, -x / bx], [0, 1 / by, -y / by], [0, 0, 1]])
        return replace(self, matrix=crop @ self.matrix, size=(width // bx, height // by))


def plain(name: object) -> str:
    """A key or a model's name in lower case, with only its letters and digits."""
    return re.sub("[^a-z0-9]", "", str(name).lower())


def is_group(value: Any) -> bool:
    """Whether a value holds keys of its own, and is not a matrix as ROS and OpenCV write one."""
    return isinstance(value, dict) and "data" not in value


def is_depth_unit(key: object) -> bool:
    """Whether a key gives the unit of stored depth."""
    return bool(re.fullmatch(_DEPTH_UNIT, plain(key)))


def has_intrinsics(keys: dict[Any, Any]) -> bool:
    """Whether these keys, and not only a group among them, give a camera matrix."""
    pattern = f"{_MATRIX}|{_FOCAL}"
    return any(re.fullmatch(pattern, plain(k)) and not is_group(v) for k, v in keys.items())


def parse_intrinsics(given: dict[Any, Any], source: str, rectified: bool = False) -> Intrinsics:
    """The camera that the keys of a file, or the fields of a CameraInfo, describe.

    ``rectified`` says that the images are already undistorted.
    """
    keys = _Keys(given, source)
    is_bop, is_matlab = keys.has("camk"), keys.has("radialdistortion") and keys.has("imagesize")
    distortion, fisheye = _distortion(keys, rectified)
    matrix, size = _matrix(keys), _size(keys, rows_first=is_matlab)
    if is_matlab:
        matrix[:2, 2] -= 1  # its first pixel is (1, 1)
    if rectified:
        ideal = keys.numbers("p|projectionmatrix|newcamera(matrix|mtx)", 9, 12)
        if ideal is not None and ideal.any():
            matrix = ideal.reshape(3, -1)[:, :3]
    if not np.allclose([matrix[1, 0], *matrix[2]], [0, 0, 0, 1]) or min(matrix.diagonal()[:2]) < 10:
        raise SimadaptError(
            f"the camera matrix in {source} must be [fx 0 cx; 0 fy cy; 0 0 1], in pixels; "
            "is the camera calibrated?"
        )
    bx, by = (max(1, round(keys.number(f"binning{axis}") or 1)) for axis in "xy")
    scale, window = _depth_scale(keys, is_bop), _window(keys)
    keys.name_the_rest()
    return Intrinsics(source, matrix, size, distortion, fisheye, scale, window, (bx, by))


class _Keys:
    """Keys and their values, from which each is removed as it is used."""

    def __init__(self, given: dict[Any, Any], source: str) -> None:
        self.source = source
        self._left: list[tuple[str, str, Any]] = []
        self._foreign: list[tuple[str, str, Any]] = []
        self._add(given, own=True)

    def _add(self, group: dict[Any, Any], own: bool) -> None:
        for key, value in group.items():
            name = plain(key)
            if value is None or _RECORDS.search(name):
                continue
            if is_group(value) and name != "roi":
                if not _HARMLESS.search(name) or _SUSPECT.search(name):
                    self._add(value, own and bool(_OWN_GROUPS.search(name)))
            else:
                usable = own or is_depth_unit(name)
                (self._left if usable else self._foreign).append((name, str(key), value))

    def has(self, pattern: str) -> bool:
        return any(re.fullmatch(pattern, name) for name, _, _ in self._left)

    def take(self, pattern: str, kind: type | UnionType = object) -> list[tuple[str, Any]]:
        """The matching keys as the user spelt them, and their values, if those are of this kind."""
        taken, left, matches = [], [], re.compile(pattern).fullmatch
        for name, key, value in self._left:
            if matches(name) and isinstance(value, kind):
                taken.append((key, value))
            else:
                left.append((name, key, value))
        self._left = left
        return taken

    def numbers(self, pattern: str, *sizes: int, what: str = "") -> np.ndarray | None:
        """The numbers under any of the matching keys, which must agree."""
        taken = self.take(pattern)
        values = [numbers(v, f"{what}{key} in {self.source}", *sizes) for key, v in taken]
        for (key, _), other in zip(taken[1:], values[1:], strict=True):
            self.agree(values[0], other, f"{taken[0][0]} and {key}")
        return values[0] if values else None

    def number(self, pattern: str) -> float | None:
        values = self.numbers(pattern, 1)
        return None if values is None else float(values[0])

    def agree(self, a: np.ndarray, b: np.ndarray, names: str) -> None:
        if a.shape != b.shape or not np.allclose(a, b, rtol=1e-3, atol=1e-4):
            raise SimadaptError(f"{names} in {self.source} disagree; keep the one that is right")

    def name_the_rest(self) -> None:
        unused = []
        for name, key, value in self._left + self._foreign:
            values = _numbers_in(value)
            if not any(values) or (_HARMLESS.search(name) and not _SUSPECT.search(name)):
                continue
            # A short list of numbers is what distortion looks like, under whatever name.
            if _SUSPECT.search(name) or len(values) in (4, 5, 8, 14):
                raise SimadaptError(
                    f"cannot place {key} of {self.source} in the camera's model: give distortion "
                    "as distortion_coefficients in OpenCV's order, or remove the key if it says "
                    "nothing of the lens or the depth"
                )
            unused.append(key)
        if unused:
            _log.warning("%s: these keys are not used: %s", self.source, ", ".join(unused[:20]))


def _numbers_in(value: Any) -> list[float]:
    if isinstance(value, dict):
        value = value.get("data", list(value.values()))
    if isinstance(value, list | tuple | np.ndarray):
        return [number for item in value for number in _numbers_in(item)]
    # YAML leaves 1e-3 as text, and some tools write a whole list as text.
    if isinstance(value, str) and re.fullmatch(r"[-+\d.eE,;\s\[\]]*", value):
        return [float(digits) for digits in re.findall(r"\d+\.?\d*(?:[eE][-+]?\d+)?", value)]
    return [value] if isinstance(value, int | float) and not isinstance(value, bool) else []


def _matrix(keys: _Keys) -> np.ndarray:
    listed = keys.numbers(_MATRIX, 4, 9, what="the camera matrix ")
    named = [keys.number(key) for key in ("fx", "fy", "cx|ppx", "cy|ppy")]
    pairs = [keys.numbers(key, 1, 2) for key in ("focallength", "principalpoint")]
    if pairs[0] is not None and pairs[1] is not None and not any(named):
        named = [*np.resize(pairs[0], 2), *np.resize(pairs[1], 2)]
    skew = keys.number("skew") or 0.0
    if listed is None:
        if None in named:
            missing = ("fx", "fy", "cx", "cy")[named.index(None)]
            raise SimadaptError(f"{missing} in {keys.source} is missing")
        listed = np.array(named)
    if listed.size == 4:
        fx, fy, cx, cy = listed
        matrix = np.array([[fx, skew, cx], [0, fy, cy], [0, 0, 1]])
    else:
        matrix = listed.reshape(3, 3)
        if not matrix[:2, 2].any():
            matrix = matrix.T.copy()  # Open3D and MATLAB store it by columns
    if None not in named:
        keys.agree(matrix.flat[[0, 4, 2, 5]], np.array(named), "the camera matrix and fx to cy")
    return matrix


def _size(keys: _Keys, rows_first: bool) -> tuple[int, int] | None:
    keys.take("resolution|size", str | int | float)  # a mode's name, such as HD720 or 1080
    width, height = (keys.number(f"(image|img)?{key}") for key in ("width", "height"))
    pair = keys.numbers("resolution|(image|img)?size", 2)
    if pair is not None and not (width and height):
        width, height = pair[::-1] if rows_first else pair
    return (round(width), round(height)) if width and height else None


def _window(keys: _Keys) -> tuple[int, ...] | None:
    """The region of interest of a CameraInfo, whose zeros mean the whole image."""
    for _, roi in keys.take("roi"):
        if is_group(roi):
            sides = [roi.get(key, 0) for key in ("x_offset", "y_offset", "width", "height")]
            window = tuple(map(int, numbers(sides, f"roi in {keys.source}", 4)))
            return window if min(window[2:]) > 0 else None
    return None


def _depth_scale(keys: _Keys, is_bop: bool) -> float | None:
    scale = keys.number(_DEPTH_UNIT)
    if scale is None:
        return None
    if scale <= 0:
        raise SimadaptError(f"the depth scale in {keys.source} must be positive, not {scale:g}")
    # Tools give this in three ways, whose sensible values lie far apart.
    if scale > 20:
        return 1 / scale  # units a metre: Open3D and ORB-SLAM
    return scale / 1000 if is_bop or scale > 0.02 else scale  # millimetres a unit, or metres


def _distortion(keys: _Keys, rectified: bool) -> tuple[np.ndarray | None, bool]:
    """OpenCV's coefficients, or None if all are zero, and whether they are a fisheye's."""
    models = keys.take(_MODEL)
    flags = [str(flag).lower() for _, flag in keys.take("(is)?fisheye(model)?")]
    listed = keys.numbers(_DISTORTION, 0, 4, 5, 8, 12, 14, what="the distortion ")
    named = {key: value for key in _OPENCV_ORDER if (value := keys.number(key)) is not None}
    for key, names in (("radial", ("k1", "k2", "k3")), ("tangential", ("p1", "p2"))):
        part = keys.numbers(f"{key}(distortion)?(coef[a-z]*)?", *sorted({2, len(names)}))
        named |= {} if part is None else dict(zip(names, part, strict=False))
    if rectified:
        return None, False
    fisheye = any(plain(name).endswith(_FISHEYE_LENSES) for _, name in models)
    fisheye |= bool({"1", "1.0", "true"}.intersection(flags))
    if named.get("k4") and not (fisheye or models or {"k5", "k6"} & named.keys()):
        raise SimadaptError(
            f"k4 in {keys.source} may be a fisheye's or the rational model's: add "
            "`distortion_model: equidistant` or `distortion_model: rational_polynomial`"
        )
    order = ("k1", "k2", "k3", "k4") if fisheye else _OPENCV_ORDER
    values = _in_order(keys, order, np.zeros(0) if listed is None else listed, named)
    for key, name in models:
        _check_model(key, name, bool(values.any()), keys.source)
    if fisheye:
        return values, True
    length = next(n for n in (0, 5, 8, 12, 14) if not values[n:].any())
    return (values[:length] if length else None), False


def _in_order(
    keys: _Keys, order: tuple[str, ...], listed: np.ndarray, named: dict[str, float]
) -> np.ndarray:
    """A model's coefficients, from those in a list and those under their own names."""
    extra = [key for key, value in named.items() if value and key not in order]
    extra += [f"coefficient {i + 1}" for i in np.flatnonzero(listed) if i >= len(order)]
    if extra:
        raise SimadaptError(f"the fisheye in {keys.source} has k1 to k4, and no {extra[0]}")
    by_name = np.array([named.get(key, 0.0) for key in order])
    values = np.append(listed, by_name[listed.size :])[: len(order)]
    stated = [key in named for key in order]
    keys.agree(values[stated], by_name[stated], "the list of distortion and k1, k2, ...")
    return values


def _check_model(key: str, name: object, distorts: bool, source: str) -> None:
    # RealSense numbers its models: 0 is none, and 1, 2 and 4 are those of Brown and Conrady.
    known = name in ("", 0, 1, 2, 4) or plain(name).endswith(_POLYNOMIAL_LENSES + _FISHEYE_LENSES)
    may_be_a_product = plain(key) in ("cameramodel", "cameratype", "type")  # such as "ZED 2"
    if plain(name) in _OTHER_PROJECTIONS or (distorts and not known and not may_be_a_product):
        raise SimadaptError(
            f"{source} has the {key} {name!r}; the known lens models are plumb_bob (radtan, "
            "brown_conrady), rational_polynomial and equidistant"
        )
