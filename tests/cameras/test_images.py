import struct
import zlib

import cv2
import numpy as np
import OpenEXR
import pytest
from PIL import Image

from adapt.cameras.depth import SensorConfig, to_metres
from adapt.cameras.images import read_raw_depth, read_rgb
from adapt.errors import SimadaptError

DEPTH = np.array([[0, 800, 1200], [65535, 950, 40000]], np.uint16)


def test_depth_that_opencv_and_numpy_wrote(tmp_path):
    cv2.imwrite(str(tmp_path / "d.png"), DEPTH)
    cv2.imwrite(str(tmp_path / "d.tiff"), DEPTH.astype(np.float32))
    np.save(tmp_path / "d.npy", np.asfortranarray(DEPTH.astype(">f8")[..., None]))
    expected = [[np.nan, 0.8, 1.2], [np.nan, 0.95, 40]]
    cv2.imwrite(str(tmp_path / "d.pgm"), DEPTH)
    cv2.imwrite(str(tmp_path / "d.pfm"), DEPTH.astype(np.float32))
    for name in ("d.png", "d.tiff", "d.npy", "d.pgm", "d.pfm"):
        metres = to_metres(read_raw_depth(tmp_path / name), 1e-3)
        assert metres.dtype == np.float32
        assert np.allclose(metres, expected, equal_nan=True)


@pytest.mark.parametrize(
    "content", [b"P5 2 1 4095\n" + struct.pack(">2H", 800, 4095), b"P2 2 1 4095\n800 4095\n"]
)
def test_a_pgm_keeps_its_values_whatever_its_maximum(tmp_path, content):
    (tmp_path / "d.pgm").write_bytes(content)
    assert read_raw_depth(tmp_path / "d.pgm").tolist() == [[800, 4095]]


def test_depth_in_exr_as_renderers_save_it(tmp_path, capfd):
    z, other = np.array([[0.5, 1.25, 1e10]], np.float32), np.ones((1, 3), np.float32)
    path, half = tmp_path / "d.exr", np.array([[0.5, 1.25, 65504]], np.float16)
    for channels in (
        {"Y": half},
        {"R": z, "G": z, "B": z, "A": other},
        {"R": other, "Z": z},
        {"View.Combined.R": other, "View.Normal.Z": other, "View.Depth.Z": z},
    ):
        OpenEXR.File({}, channels).write(str(path))
        assert np.allclose(to_metres(read_raw_depth(path), 1), [0.5, 1.25, np.nan], equal_nan=True)
    OpenEXR.File({}, {"R": z, "G": other}).write(str(path))
    with pytest.raises(SimadaptError, match="G, R of"):
        read_raw_depth(path)
    for length in (-5, 30):
        path.write_bytes(path.read_bytes()[:length])
        with pytest.raises(SimadaptError, match="damaged"):
            read_raw_depth(path)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "P"])
def test_colour_of_any_mode(tmp_path, mode):
    Image.new("RGB", (4, 3), (255, 0, 0)).convert(mode).save(tmp_path / "é.png")
    assert read_rgb(tmp_path / "é.png").tolist() == [[[255, 0, 0]] * 4] * 3


@pytest.mark.parametrize("side", [5000, 12_000, 60_000])
def test_a_huge_image_is_refused_from_its_header_alone(tmp_path, side):
    header = b"IHDR" + struct.pack(">IIBBBBB", side, side, 16, 0, 0, 0, 0)
    chunks = (
        struct.pack(">I", 13) + header + struct.pack(">I", zlib.crc32(header)) + b"\0\0\0\0IDAT"
    )
    (tmp_path / "huge.png").write_bytes(b"\x89PNG\r\n\x1a\n" + chunks)
    with pytest.raises(SimadaptError, match="16,777,216"):
        read_raw_depth(tmp_path / "huge.png")


def test_what_is_no_depth_is_refused(tmp_path):
    Image.new("L", (4, 3)).save(tmp_path / "grey.png")
    np.save(tmp_path / "objects.npy", np.array([{}]), allow_pickle=True)
    np.save(tmp_path / "cloud.npy", np.zeros((3, 4, 3)))
    cv2.imwrite(str(tmp_path / "d.png"), np.arange(9000, dtype=np.uint16).reshape(90, 100) * 7)
    (tmp_path / "cut.png").write_bytes((tmp_path / "d.png").read_bytes()[:120])
    causes = {"grey.png": "16-bit", "objects.npy": "of numbers", "cloud.npy": r"\(3, 4, 3\)"}
    for name, cause in (causes | {"cut.png": "damaged", "absent.png": "No such file"}).items():
        with pytest.raises(SimadaptError, match=cause):
            read_raw_depth(tmp_path / name)
    with pytest.raises(SimadaptError, match="looks like depth"):
        read_rgb(tmp_path / "d.png")


@pytest.mark.parametrize(
    ("raw", "scale", "cause"),
    [
        (np.float32(800), None, r"millimetres: set depth_scale=0\.001"),
        (np.uint16(800), 1000, r"millimetres: set depth_scale=0\.001"),
        (np.uint16(8000), None, r"tenths of a millimetre: set depth_scale=0\.0001"),
        (np.float32(0.8), 0.001, "metres: set depth_scale=1"),
        (np.uint16(0), None, "no depth"),
    ],
)
def test_an_absurd_scale_is_refused_with_the_likely_unit(raw, scale, cause):
    with pytest.raises(SimadaptError, match=cause):
        SensorConfig(scale).scale(np.full((4, 4), raw), None, "d.png")


def test_a_calibrations_scale_is_for_integers_and_yields_to_the_users():
    assert SensorConfig().scale(DEPTH * 0 + 8000, 1e-4, "d") == 1e-4
    assert SensorConfig().scale(np.ones((2, 2)), 1e-4, "d") == 1
    assert SensorConfig(2e-4).scale(DEPTH * 0 + 8000, 1e-4, "d") == 2e-4
