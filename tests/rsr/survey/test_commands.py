import csv
import json
from pathlib import Path

import mujoco
import numpy as np
import pytest
from PIL import Image

AWKWARD = '<b>"a" & $\\frac$ 箱'


def save(seen, folder, name="f"):
    images = {"rgb": seen.frame.rgb, "label": seen.boxes}
    images["depth"] = np.round(seen.frame.depth * 1000).astype(np.uint16)
    for kind, image in images.items():
        (folder / kind).mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(folder / kind / f"{name}.png")
    np.savetxt(folder / "K.txt", seen.camera.matrix)
    (folder / "classes.txt").write_text(f"background\n{AWKWARD}\ntarget\n")
    return (
        f"rgb={folder}/rgb/{name}.png",
        f"depth={folder}/depth/{name}.png",
        f"camera={folder}/K.txt",
    )


def scene_json(folder):
    return json.loads(Path(folder, "scene.json").read_text())


def test_one_scene_in_three_units_is_the_same_scene(view, simadapt, refusal, tmp_path):
    rgb, depth, camera = save(view(), tmp_path)
    millimetres = np.array(Image.open("depth/f.png"))
    Image.fromarray(millimetres * 10).save("fine.png")
    np.save("metres.npy", millimetres / 1000)
    forms = {"a": [depth], "b": ["depth=fine.png", "depth_scale=0.0001"], "c": ["depth=metres.npy"]}
    for out, form in forms.items():
        result = simadapt("rsr", "scene", rgb, camera, *form, f"out={out}")
        assert (result.status, result.err) == (0, "")
    a, b, c = (
        [[*o["center_m"], o["height_m"]] for o in scene_json(out)["obstacles"]] for out in forms
    )
    assert len(a) == 2
    assert np.allclose([b, c], a, atol=1e-3)
    assert "depth_scale=0.0001" in refusal("rsr", "scene", rgb, camera, "depth=fine.png")


def test_mujoco_finds_the_obstacle_and_the_target_where_they_are(view, simadapt, tmp_path):
    seen = view()
    assert simadapt("rsr", "scene", *save(seen, tmp_path), "mask=label/f.png", "out=s").status == 0
    assert scene_json("s")["classes"][1] == AWKWARD
    assert np.array_equal(Image.open("s/mask.png"), seen.boxes)
    assert np.allclose(np.loadtxt("s/pose.txt"), seen.pose, atol=1e-3)
    assert np.array(Image.open("s/overlay.png")).shape[1] > 1280
    model = mujoco.MjModel.from_xml_path("s/scene.xml")
    data = mujoco.MjData(model)
    mujoco.mj_forward(model, data)
    assert AWKWARD.encode() in bytes(model.text_data)
    assert data.site("target").xpos[:2] == pytest.approx([0.45, 0.16], abs=0.005)
    hit = np.zeros(1, np.int32)
    for (x, y), top in {(0.601, -0.141): 0.2, (0.501, 0.001): 0}.items():
        drop = mujoco.mj_ray(model, data, [x, y, 1], [0, 0, -1], None, True, -1, hit)
        assert 1 - drop == pytest.approx(top, abs=0.008)


def test_mistakes_get_one_line(view, refusal, tmp_path):
    rgb, depth, camera = save(view(), tmp_path)
    Image.new("L", (64, 48)).save("small.png")
    assert "depth=" in refusal("rsr", "scene", rgb, camera)
    assert "64 x 48" in refusal("rsr", "scene", rgb, depth, camera, "mask=small.png")
    assert "limit" in refusal("rsr", "scene", rgb, depth, camera, "x=[-900,900]", "cell_m=0.01")
    assert "no segmenter" in refusal("rsr", "scene", rgb, depth, camera, "segmenter=rgb")
    assert "label" in refusal("rsr", "segmenter", "data=rgb")
    Path("rgb/f.png").unlink()
    assert "no image" in refusal("rsr", "segmenter", "data=.")
    assert not Path("outputs").exists()


def test_a_trained_segmenter_is_scored_and_serves_a_scene(view, simadapt, tmp_path):
    for index, pitch_deg in enumerate((40, 44, 48, 52, 56)):
        frame = save(view(pitch_deg=pitch_deg), tmp_path / "data", f"f{index}")
    quick = "model.steps=120", "model.batch_size=8", "model.crop_px=48", "model.width=96"
    result = simadapt("rsr", "segmenter", "data=data", frame[2], *quick, "out=fcn")
    assert (result.status, result.err) == (0, "")
    assert "4 of 5 frames, from colour and depth, and scored on 1 held-out" in result.out
    with Path("fcn/iou.csv").open() as file:
        scores = {row["class"]: float(row["iou"]) for row in csv.DictReader(file)}
    assert min(scores[AWKWARD], scores["target"]) > 0.75
    report = Path("fcn/report.html").read_text()
    assert "&lt;b&gt;" in report
    assert "<b>" not in report

    assert simadapt("rsr", "scene", *frame, "segmenter=fcn", "out=s").status == 0
    assert scene_json("s")["target"]["center_m"][:2] == pytest.approx([0.45, 0.16], abs=0.02)


@pytest.mark.parametrize(
    ("folder", "files", "camera_height_m"),
    [
        ("arc2017", "rgb.png depth.npy camera_info.json", 0.62),
        ("7scenes", "frame-000000.color.jpg frame-000000.depth.png camera-intrinsics.txt", 0.66),
    ],
)
def test_public_frames_give_scenes_of_a_sane_size(
    data_dir, simadapt, folder, files, camera_height_m
):
    keys = zip(("rgb", "depth", "camera"), files.split(), strict=True)
    arguments = (f"{key}={data_dir / 'frames' / folder / name}" for key, name in keys)
    assert simadapt("rsr", "scene", *arguments, "out=s").status == 0
    assert np.loadtxt("s/pose.txt")[2, 3] == pytest.approx(camera_height_m, abs=0.05)
    assert 0.05 < scene_json("s")["obstacles"][0]["height_m"] < 0.6
    assert mujoco.MjModel.from_xml_path("s/scene.xml").stat.extent < 5
