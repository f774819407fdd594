"""The files of a measured landing."""

from collections.abc import Iterator
from pathlib import Path

from adapt.storage import write_csv, write_json
from adapt.throwing.measuring.landing import Landing
from adapt.throwing.measuring.sightings import Pixels


def write_landing(landing: Landing, out: Path) -> None:
    """`landing.json`, the picture `fit.png`, and `flight.csv` with a row for each sighting."""
    from adapt.throwing.measuring.picture import draw_fit

    x, y, z = landing.point.tolist()
    velocity = landing.fit.state_with_covariance(landing.time_s)[0][3:]
    write_json(
        out / "landing.json",
        {
            "x": x,
            "y": y,
            "z": z,
            "error_m": landing.error_m,
            "covariance_m2": landing.covariance.tolist(),
            "time_s": landing.time_s,
            "velocity": velocity.tolist(),
            "unseen_s": landing.unseen_s,
        },
    )
    header = ["t", "x", "y", "z", "camera", "frame", "u", "v"]
    write_csv(out / "flight.csv", header, _rows(landing))
    draw_fit(landing, out / "fit.png")


def _rows(landing: Landing) -> Iterator[list[object]]:
    """Where the fitted flight was at each sighting, and where a camera saw the ball then."""
    for index, seen in enumerate(landing.seen[: len(landing.arcs)]):
        times = seen.times + landing.fit.shift_s(index)
        for k, position in enumerate(landing.fit.states(times)[0].round(5).tolist()):
            view: list[object] = [""] * 4
            if isinstance(seen, Pixels):
                view = [index + 1, int(seen.frames[k]), *seen.pixels[k].round(2).tolist()]
            yield [round(float(times[k]), 6), *position, *view]
