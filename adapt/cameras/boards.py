"""A ChArUco board: a chessboard with a numbered marker in each white square.

Its frame starts at the lower left corner of the squares. As the page is read, x points right, y up
the page, and z at the reader. So a board that lies face up on a table has the axes of a robot.
"""

import functools
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw

from adapt.documents import numbers, read_document
from adapt.errors import SimadaptError, check_choice, check_range

PAPERS = {"a4": 0.035, "letter": 0.034, "a3": 0.05, "a2": 0.07, "a1": 0.1, "a0": 0.14}
"""The side of a square of each built-in board, in metres."""

_PAGES_MM = {"a4": (297, 210), "letter": (279.4, 215.9), "a3": (420, 297), "a2": (594, 420),
             "a1": (841, 594), "a0": (1189, 841)}  # fmt: skip
_DICTIONARIES = [name[5:] for name in dir(cv2.aruco) if name.startswith("DICT_") and name.isupper()]
_SQUARE_PX = 400
_FEWEST_CORNERS = 6


@dataclass(frozen=True)
class Board:
    """A board's layout, in OpenCV's terms.

    Attributes:
        squares: How many there are along x and along y.
        square_m, marker_m: The side of each.
        dictionary: Of the markers, such as ``4X4_250``.
        first_id: The number of the first marker.
        legacy: It was drawn as by OpenCV before 4.6.
    """

    squares: tuple[int, int]
    square_m: float
    marker_m: float
    dictionary: str = "4X4_250"
    first_id: int = 0
    legacy: bool = False

    def find(self, rgb: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The corners that an image shows, ``(N, 3)`` on the board and ``(N, 2)`` in pixels.

        There are none if they are too few for a pose, or all in one line.
        """
        grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
        pixels, ids = cv2.aruco.CharucoDetector(self._opencv).detectBoard(grey)[:2]
        if (
            ids is None
            or len(ids) < _FEWEST_CORNERS
            or self._opencv.checkCharucoCornersCollinear(ids)
        ):
            return np.empty((0, 3)), np.empty((0, 2))
        # OpenCV counts y down from the top.
        points = np.array(self._opencv.getChessboardCorners(), float)[ids.ravel()] * [1, -1, 0]
        return points + np.array([0, self.squares[1] * self.square_m, 0]), pixels.reshape(
            -1, 2
        ).astype(float)

    def draw(self, name: str, folder: Path) -> None:
        """Write ``board.pdf``, of true size, and ``board.png``. ``name`` is printed on it."""
        per_mm, squares = _SQUARE_PX / (1000 * self.square_m), np.array(self.squares)
        width, height = (_SQUARE_PX * squares).tolist()
        size = per_mm * np.array(_PAGES_MM[name]) if name in PAPERS else _SQUARE_PX * (squares + 1)
        page = Image.new("L", tuple(size.round().astype(int).tolist()), 255)
        left, top = (page.width - width) // 2, (page.height - height) // 2
        page.paste(Image.fromarray(self._opencv.generateImage((width, height))), (left, top))
        pen, bottom, gap = ImageDraw.Draw(page), top + height, _SQUARE_PX // 8
        # The axes meet at the board's origin, and keep clear of the squares.
        pen.line([(left - 3 * gap // 2, bottom), (left - gap // 2, bottom)], 0, 3)
        pen.line([(left, bottom + gap // 2), (left, bottom + 3 * gap // 2)], 0, 3)
        pen.text((left - gap, bottom - _SQUARE_PX), "^\ny", 0, anchor="mm", font_size=40)
        text = (
            f"origin, x >      simadapt calibrate board={name}      Print at 100%: a square is "
            f"{1000 * self.square_m:g} mm, and {squares[0]} are {width / per_mm:.1f} mm."
        )
        pen.text((left + gap // 2, bottom + gap), text, 0, anchor="lt", font_size=40)
        page.save(folder / "board.png", dpi=(25.4 * per_mm,) * 2)
        page.save(folder / "board.pdf", resolution=25.4 * per_mm, quality=95)

    @functools.cached_property
    def _opencv(self) -> cv2.aruco.CharucoBoard:
        markers = cv2.aruco.getPredefinedDictionary(getattr(cv2.aruco, f"DICT_{self.dictionary}"))
        ids = self.first_id + np.arange(self.squares[0] * self.squares[1] // 2, dtype=np.int32)
        if ids[-1] >= len(markers.bytesList):
            raise SimadaptError(
                f"the dictionary {self.dictionary} has too few markers for this board"
            )
        board = cv2.aruco.CharucoBoard(self.squares, self.square_m, self.marker_m, markers, ids)
        board.setLegacyPattern(self.legacy)
        return board


def read_board(name: str) -> Board:
    """One of `PAPERS`, or a YAML or JSON file whose keys are the attributes of `Board`."""
    if name in PAPERS:
        # Each has markers of its own, so that one size is never taken for another.
        return Board(
            (7, 5), PAPERS[name], 0.75 * PAPERS[name], first_id=20 * list(PAPERS).index(name)
        )
    if not Path(name).is_file():
        raise SimadaptError(f"board: {name} is no file, nor one of {', '.join(PAPERS)}")
    keys = read_document(Path(name))
    for key in keys:
        check_choice(f"the keys of {name}", key, Board.__dataclass_fields__)

    def number(key: str, low: float, high: float, count: int = 1) -> list[float]:
        values = numbers(keys.get(key), f"{key} in {name}", count).tolist()
        for value in values:
            check_range(f"{key} in {name}", value, low, high)
        return values

    keys = {"first_id": 0, "legacy": False} | keys
    (columns, rows), (square,) = number("squares", 3, 30, 2), number("square_m", 0.002, 1)
    (marker,) = number("marker_m", 0.3 * square, 0.95 * square)
    dictionary = str(keys.get("dictionary")).upper().removeprefix("DICT_")
    check_choice(f"dictionary in {name}", dictionary, _DICTIONARIES)
    first = int(number("first_id", 0, 10_000)[0])
    return Board(
        (int(columns), int(rows)), square, marker, dictionary, first, keys["legacy"] is True
    )
