import base64
import io
import json

import numpy as np
import pytest
from PIL import Image

from adapt.cameras.depth import SensorConfig
from adapt.errors import SimadaptError
from adapt.rsr.readers.dataset import LabelledFolder
from adapt.rsr.readers.labels import read_classes, read_labels

CLASSES = ("background", "box", "cup")
IDS = np.array([[0, 1, 2], [255, 2, 0]], np.uint8)


def embedded(image):
    content = io.BytesIO()
    image.save(content, "PNG")
    return base64.b64encode(content.getvalue()).decode()


def labelme(path, *shapes, **keys):
    shapes = [{"label": name, "shape_type": kind, "points": p} | x for name, kind, p, x in shapes]
    path.write_text(json.dumps({"shapes": shapes, "imageWidth": 100, "imageHeight": 80} | keys))
    return path


def test_grey_palette_and_wide_pngs_hold_the_same_ids(tmp_path):
    palette = Image.fromarray(IDS)
    palette.putpalette(np.random.default_rng(0).integers(0, 256, 768, np.uint8).tobytes())
    grey = Image.fromarray(IDS)
    for image in (grey, palette, grey.convert("RGBA"), Image.fromarray(IDS.astype(np.uint16))):
        image.save(tmp_path / "m.png")
        assert np.array_equal(read_labels(tmp_path / "m.png", CLASSES), IDS)
    with pytest.raises(SimadaptError, match="the id 2"):
        read_labels(tmp_path / "m.png", CLASSES[:2])
    palette.convert("RGB").save(tmp_path / "m.png")
    with pytest.raises(SimadaptError, match="holds colours"):
        read_labels(tmp_path / "m.png", CLASSES)


def test_labelme_shapes_cover_their_areas_in_order(tmp_path):
    path = labelme(
        tmp_path / "a.json",
        ("box", "rectangle", [[39, 29], [10, 10]], {}),
        ("cup", "circle", [[70, 50], [70, 70]], {}),
        ("__ignore__", "polygon", [[10, 10], [19, 10], [19, 19], [10, 19]], {}),
        ("box", "mask", [[2, 70], [6, 72]], {"mask": embedded(Image.new("L", (5, 3), 1))}),
    )
    labels = read_labels(path, CLASSES)
    assert labels.shape == (80, 100)
    assert (labels == 255).sum() == 100
    assert (labels == 1).sum() == 30 * 20 - 100 + 15
    assert (labels == 2).sum() == pytest.approx(np.pi * 20.5**2, rel=0.02)
    with pytest.raises(SimadaptError, match="the label 'cup'"):
        read_labels(path, CLASSES[:2])
    with pytest.raises(SimadaptError, match="first class"):
        read_labels(path, CLASSES[1:])
    with pytest.raises(SimadaptError, match="limit"):
        read_labels(labelme(path, imageWidth=10**6, imageHeight=10**6), CLASSES)


def test_a_folder_as_labelme_saves_it(tmp_path):
    image, square = Image.new("RGB", (100, 80), (9, 8, 7)), [[0, 0], [9, 9]]
    image.save(tmp_path / "a.png")
    labelme(tmp_path / "a.json", ("cup", "rectangle", square, {}), imagePath="a.png")
    labelme(tmp_path / "b.json", ("box", "rectangle", square, {}), imageData=embedded(image))
    (tmp_path / "._a.json").write_bytes(b"\0\5")
    folder = LabelledFolder.open(tmp_path)
    assert folder.classes == CLASSES
    for name, class_id in (("a", 2), ("b", 1)):
        frame, labels, _ = folder.read(name, None, SensorConfig())
        assert (frame.rgb[0, 0].tolist(), labels[5, 5]) == ([9, 8, 7], class_id)


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "P"])
def test_a_folder_as_cvat_exports_it(tmp_path, mode):
    legend = "# label:color_rgb:parts:actions\nbox:20,180,90::\nbackground:0,0,0::\ncup:9,9,9::\n"
    (tmp_path / "labelmap.txt").write_text(legend)
    colours = {0: (0, 0, 0), 1: (20, 180, 90), 2: (9, 9, 9), 255: (224, 224, 192)}
    image = Image.fromarray(np.array([[colours[i] for i in row] for row in IDS], np.uint8))
    for name in ("SegmentationClass", "SegmentationObject", "JPEGImages"):
        (tmp_path / name).mkdir()
        image.convert(mode, palette=Image.Palette.ADAPTIVE).save(tmp_path / name / "a.png")
    folder = LabelledFolder.open(tmp_path)
    assert folder.classes == CLASSES
    assert np.array_equal(folder.read("a", None, SensorConfig())[1], IDS)
    mask = tmp_path / "SegmentationClass/a.png"
    assert read_labels(mask, ("floor", "cup", "box"))[0].tolist() == [0, 2, 1]
    with pytest.raises(SimadaptError, match="marks 'cup'"):
        read_labels(mask, CLASSES[:2])
    with pytest.raises(SimadaptError, match="SegmentationClass"):
        read_labels(tmp_path / "SegmentationObject/a.png", CLASSES)
    for colour, cause in {
        "9,9,8": r"colour \(9, 9, 9\)",
        "0,0,0": "twice",
        "9,9": "cup:9,9",
    }.items():
        (tmp_path / "labelmap.txt").write_text(legend.replace("9,9,9", colour))
        with pytest.raises(SimadaptError, match=cause):
            read_labels(mask, CLASSES)


def test_class_names(tmp_path):
    path = tmp_path / "classes.txt"
    path.write_bytes("__ignore__\r\n_background_\r\n\r\n café mug \r\n".encode("utf-8-sig"))
    assert read_classes(path) == ("_background_", "café mug")
    path.write_text("floor\nbox\nbox")
    with pytest.raises(SimadaptError, match="'box' 2 times"):
        read_classes(path)


def test_a_public_labelme_file_matches_labelmes_own_export(data_dir):
    classes = read_classes(data_dir / "labelme/label_names.txt")
    drawn = read_labels(data_dir / "labelme/apc2016_obj3.json", classes)
    assert (drawn == read_labels(data_dir / "labelme/label.png", classes)).mean() > 0.999
