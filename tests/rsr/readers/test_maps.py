import numpy as np
import pytest
import yaml
from PIL import Image

from adapt.errors import SimadaptError
from adapt.rsr.readers.maps import read_map

KEYS = {"resolution": 0.5, "origin": [10, 20, 0], "occupied_thresh": 0.65, "free_thresh": 0.196}
LEVELS = np.array([[0, 254, 254], [254, 254, 205]], np.uint8)


def written(folder, image=None, name="m.pgm", **keys):
    (image or Image.fromarray(LEVELS)).save(folder / name)
    (folder / "m.yaml").write_text(yaml.safe_dump({"image": name, "negate": 0} | KEYS | keys))
    return read_map(folder / "m.yaml")


def state(site, x, y):
    row, column, inside = site.scene.grid.cells(site.to_scene(np.array([x, y])))
    if not inside or site.scene.unseen[row, column]:
        return "unknown"
    return "occupied" if site.scene.heights[row, column] else "free"


def states(site):
    """At the image's top left, bottom left and bottom right."""
    return [state(site, *point) for point in [(10.25, 20.75), (10.25, 20.25), (11.25, 20.25)]]


def test_the_origin_is_the_images_lower_left_corner(tmp_path):
    assert states(written(tmp_path)) == ["occupied", "free", "unknown"]


def test_negate_thresholds_and_modes(tmp_path):
    expected = ["occupied", "free", "unknown"]
    assert states(written(tmp_path, Image.fromarray(255 - LEVELS), negate=True)) == expected
    light = Image.fromarray(np.where(LEVELS == 205, 195, LEVELS))
    assert states(written(tmp_path, light)) == expected
    assert states(written(tmp_path, light, free_thresh=0.25)) == ["occupied", "free", "free"]
    percent = Image.fromarray(np.array([[100, 0, 0], [0, 0, 255]], np.uint8))
    assert states(written(tmp_path, percent, mode="raw")) == expected
    wide = Image.fromarray(LEVELS.astype(np.uint16) * 257)
    for image in (Image.fromarray(LEVELS).convert("RGBA"), wide):
        assert states(written(tmp_path, image, "m.png")) == expected


@pytest.mark.parametrize("mode", ["trinary", "scale"])
@pytest.mark.parametrize("negate", [0, 1])
def test_unmapped_space_is_unknown_under_the_threshold_that_nav2_saves(tmp_path, mode, negate):
    image = Image.fromarray(255 - LEVELS if negate else LEVELS)
    site = written(tmp_path, image, mode=mode, negate=negate, free_thresh=0.25)
    assert states(site) == ["occupied", "free", "unknown"]


def test_a_map_is_turned_about_its_origin(tmp_path):
    site = written(tmp_path, origin=[10, 20, np.pi / 2])
    assert (state(site, 9.25, 20.25), state(site, 9.75, 20.25)) == ("occupied", "free")
    assert state(site, 10.25, 20.25) == "unknown"
    assert np.allclose(site.from_scene(site.to_scene(np.array([3.0, 4]))), [3, 4])


def test_cropping_unknown_padding_moves_nothing(tmp_path):
    padded = Image.fromarray(np.pad(LEVELS, ((1, 4), (2, 3)), constant_values=205))
    site = written(tmp_path, padded, origin=[9, 18, 0])
    assert site.scene.grid.shape == (2, 3)
    assert states(site) == ["occupied", "free", "unknown"]


@pytest.mark.parametrize(
    "keys",
    [{"resolution": 0}, {"origin": None}, {"free_thresh": 0.9}, {"mode": "x"}, {"negate": "no!"}],
)
def test_a_bad_key_is_named(tmp_path, keys):
    with pytest.raises(SimadaptError, match=next(iter(keys))):
        written(tmp_path, **keys)


def test_every_public_map_loads(data_dir):
    sites = {path.stem: read_map(path) for path in data_dir.glob("maps/*/*.yaml")}
    assert len(sites) == 32
    assert sites["depot"].scene.unseen.sum() == 8894 - 2 * 604  # two rows are cropped
    assert state(sites["map"], -2.0, -0.5) == state(sites["world_000"], -2.25, 3) == "free"
