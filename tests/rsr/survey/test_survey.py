import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from adapt.errors import SimadaptError
from adapt.rsr.camera import Frame
from adapt.rsr.readers.frames import read_frame
from adapt.rsr.readers.labels import read_labels
from adapt.rsr.segmenters.metrics import class_iou
from adapt.rsr.survey.config import SurveyConfig
from adapt.rsr.survey.survey import FixedMask, survey_frame


def at(scene, raster, x, y):
    return raster[scene.grid.cells(np.array([x, y]))[:2]]


def assert_both_boxes(scene):
    assert [o.height_m for o in scene.obstacles] == pytest.approx([0.2, 0.06], abs=0.004)
    centres = [o.center_m[:2] for o in scene.obstacles]
    assert np.allclose(centres, [(0.6, -0.14), (0.45, 0.16)], atol=0.01)


@pytest.mark.parametrize("k1", [0, -0.15])
def test_what_stands_on_the_plane_is_an_obstacle(view, k1):
    seen = view(k1=k1)
    survey = survey_frame(seen.frame, seen.camera)
    assert np.allclose(survey.support.camera.camera_to_robot, seen.pose, atol=1e-3)
    assert class_iou(survey.mask, np.minimum(seen.boxes, 1), 2)[1] > 0.97
    assert_both_boxes(survey.scene)


def test_dropouts_and_outliers_change_nothing(view):
    seen, rng = view(), np.random.default_rng(1)
    depth = seen.frame.depth
    for value, share in ((0, 0.05), (np.nan, 0.05), (np.inf, 0.01), (70, 0.02), (0.3, 0.005)):
        depth[rng.random(depth.shape) < share] = value
    scene = survey_frame(seen.frame, seen.camera).scene
    assert_both_boxes(scene)
    assert np.ptp(scene.grid.bounds, axis=0).max() < 2


def test_a_thin_pole_is_kept(view):
    seen = view([view.table, ((0.5, 0, 0), (0.504, 0.004, 0.15))])
    (pole,) = survey_frame(seen.frame, seen.camera).scene.obstacles
    assert pole.height_m == pytest.approx(0.15, abs=0.005)


def test_shadows_holes_and_what_is_out_of_view_are_not_free(view):
    seen = view()
    seen.frame.depth[190:220, 160:200] = 0
    scene = survey_frame(seen.frame, seen.camera).scene
    # The line of sight over the tall box's far edge comes down to 0.14 m at x = 0.75.
    assert at(scene, scene.unseen, 0.75, -0.17) >= 0.14
    assert at(scene, scene.unseen, 0.26, -0.02) > 0
    assert at(scene, scene.unseen, 0.25, 0.6) > 0
    assert at(scene, scene.blocked, 0.5, 0) == at(scene, scene.blocked, 1.1, -0.25) == 0


def test_a_table_or_the_floor_below_it(view):
    seen = view([((-5, -5, -2), (5, 5, -0.7)), ((0, -0.3, -0.03), (0.9, 0.3, 0)), view.low])
    table = survey_frame(seen.frame, seen.camera, config=SurveyConfig(y=[-0.6, 0.6])).scene
    assert [o.height_m for o in table.obstacles] == pytest.approx([0.06], abs=0.004)
    assert at(table, table.blocked, 0.8, -0.2) == 0 < at(table, table.blocked, 0.8, -0.4)
    floor = survey_frame(seen.frame, seen.camera, config=SurveyConfig(support="lowest"))
    assert floor.support.camera.position[2] == pytest.approx(1.3, abs=0.005)


def test_a_wall_that_fills_most_of_the_view_is_not_the_support(view):
    seen = view([view.table, ((1.1, -5, 0), (2, 5, 3))], pitch_deg=20)
    assert (seen.boxes == 1).mean() > 0.6
    pose = survey_frame(seen.frame, seen.camera).support.camera.camera_to_robot
    assert np.allclose(pose, seen.pose, atol=0.01)


def test_a_pose_gives_the_robots_frame_and_a_wrong_one_a_warning(view):
    seen, to_robot = view(), np.eye(4)
    to_robot[:3] = np.c_[Rotation.from_euler("z", np.pi / 2).as_matrix(), [1, 2, 0]]
    survey = survey_frame(seen.frame, seen.camera, to_robot @ seen.pose)
    assert survey.scene.obstacles[0].center_m[:2] == pytest.approx([1.14, 2.6], abs=0.01)
    assert not survey.warnings

    to_robot[2, 3] = 0.75
    raised = survey_frame(seen.frame, seen.camera, to_robot @ seen.pose)
    assert raised.scene.obstacles[0].height_m == pytest.approx(0.2, abs=0.004)
    assert "z = 0.750 m" in raised.warnings[0]
    assert (
        "robot-to-camera"
        in survey_frame(seen.frame, seen.camera, np.linalg.inv(seen.pose)).warnings[0]
    )


@pytest.mark.parametrize("hole", [0, np.nan])
def test_a_target_with_no_depth_at_its_centre_is_placed_by_its_other_pixels(view, hole):
    seen = view()
    v, u = np.argwhere(seen.boxes == 2).mean(axis=0).astype(int)
    seen.frame.depth[v - 12 : v + 12, u - 12 : u + 12] = hole
    labels = FixedMask((seen.boxes == 2).astype(np.uint8), ("table", "target"))
    scene = survey_frame(seen.frame, seen.camera, segmenter=labels).scene
    assert scene.target.center_m == pytest.approx([0.45, 0.16, 0.03], abs=0.005)
    assert [o.height_m for o in scene.obstacles] == pytest.approx([0.2], abs=0.004)

    seen.frame.depth[seen.boxes == 2] = hole
    survey = survey_frame(seen.frame, seen.camera, segmenter=labels)
    assert survey.scene.target is None
    assert "target" in survey.warnings[0]


def test_labels_give_the_agent_and_what_to_ignore(view):
    seen = view([view.table, view.tall, view.low, ((0.8, 0.1, 0), (0.9, 0.2, 0.1))])
    labels = FixedMask(seen.boxes, ("table", "box", "rover", "cloth"))
    config = SurveyConfig(agent="rover", ignore=["cloth"])
    scene = survey_frame(seen.frame, seen.camera, None, labels, config).scene
    assert scene.agent.center_m[:2] == pytest.approx([0.45, 0.16], abs=0.008)
    assert at(scene, scene.blocked, 0.45, 0.16) == 0
    assert [o.height_m for o in scene.obstacles] == pytest.approx([0.2], abs=0.004)
    with pytest.raises(SimadaptError, match="box, rover, cloth"):
        survey_frame(seen.frame, seen.camera, None, labels, SurveyConfig(target="cup"))


def test_a_thing_that_the_labels_miss_is_still_not_free(view):
    seen = view()
    labels = FixedMask((seen.boxes == 2).astype(np.uint8), ("background", "obstacle"))
    scene = survey_frame(seen.frame, seen.camera, segmenter=labels).scene
    assert len(scene.obstacles) == 1
    assert at(scene, scene.unseen, 0.6, -0.14) >= 0.19


def test_depth_with_no_plane_is_refused(view):
    seen = view()
    noise = np.random.default_rng(0).uniform(0.5, 3, (240, 320)).astype(np.float32)
    with pytest.raises(SimadaptError, match="no floor or table"):
        survey_frame(Frame(seen.frame.rgb, noise), seen.camera)


@pytest.mark.parametrize("name", ["learn04", "learn22", "learn43"])
def test_public_tabletop_frames_match_their_labels(data_dir, name):
    folder = data_dir / "tabletop"
    files = folder / f"rgb/{name}.jpg", folder / f"depth/{name}.png", folder / "camera.json"
    labels = read_labels(folder / f"label/{name}.png", ("table", "object"))
    assert class_iou(survey_frame(*read_frame(*files)).mask, labels, 2)[1] > 0.97


@pytest.mark.parametrize(("name", "count"), [("learn00", 1), ("learn44", 3)])
def test_smeared_edges_in_public_frames_are_not_obstacles_of_their_own(data_dir, name, count):
    folder = data_dir / "tabletop"
    files = folder / f"rgb/{name}.jpg", folder / f"depth/{name}.png", folder / "camera.json"
    assert len(survey_frame(*read_frame(*files)).scene.obstacles) == count


def test_a_low_thing_beside_a_tall_ones_shadow_is_kept(view):
    seen = view([view.table, view.tall, ((0.7, -0.1, 0), (0.76, -0.04, 0.014))])
    _, low = survey_frame(seen.frame, seen.camera).scene.obstacles
    assert low.center_m == pytest.approx([0.73, -0.07, 0.007], abs=0.01)


def test_a_low_thing_is_found_under_noise_of_a_third_of_its_height(view):
    seen = view([view.table, ((0.4, -0.1, 0), (0.6, 0.1, 0.012))], noise_m=0.005)
    survey = survey_frame(seen.frame, seen.camera, config=SurveyConfig(min_height_m=0.004))
    assert class_iou(survey.mask, seen.boxes, 2)[1] > 0.8


def test_a_gripper_in_the_air_does_not_vouch_for_the_shadow_beneath_it(view):
    seen = view([view.table, view.tall, ((0.70, -0.19, 0.24), (0.74, -0.15, 0.30))], pitch_deg=40)
    labels = FixedMask(seen.boxes, ("table", "box", "gripper"))
    scene = survey_frame(seen.frame, seen.camera, segmenter=labels).scene
    assert scene.agent.center_m == pytest.approx([0.72, -0.17, 0.27], abs=0.01)
    assert 0.14 < at(scene, scene.unseen, 0.72, -0.17) < 0.24


@pytest.mark.parametrize(
    ("pitch_deg", "roll_deg", "wall"),
    [
        (65, 90, ((0.25, -5, 0), (2, 5, 3))),
        (90, 0, ((-5, 0.08, 0), (5, 2, 3))),
        (20, -90, ((1.1, -5, 0), (2, 5, 3))),
    ],
)
def test_a_wall_beside_a_turned_camera_is_never_the_floor(view, pitch_deg, roll_deg, wall):
    seen = view([view.table, wall], pitch_deg, roll_deg=roll_deg)

    def height_m(pose=None, support="largest"):
        config = SurveyConfig(support=support)
        return survey_frame(seen.frame, seen.camera, pose, None, config).support.camera.position[2]

    with pytest.raises(SimadaptError, match="cannot be told from a wall"):
        height_m()
    assert height_m(seen.pose) == pytest.approx(0.6, abs=0.005)
    assert height_m(support="near" if pitch_deg == 20 else "far") == pytest.approx(0.6, abs=0.005)


def test_a_box_is_no_wall_to_a_camera_that_looks_straight_down(view):
    seen = view([view.table, ((0.1, -0.1, 0), (0.2, 0.1, 0.15))], pitch_deg=90)
    assert len(survey_frame(seen.frame, seen.camera).scene.obstacles) == 1


@pytest.mark.parametrize("added_m", [np.nan, 0.006, 0.05])
@pytest.mark.parametrize("width_px", [4, 30])
def test_glass_whose_depth_is_missing_or_below_the_plane_is_not_free(view, added_m, width_px):
    seen, glass = view([view.table]), np.s_[120:160, 150 : 150 + width_px]
    places = seen.camera.placed(seen.pose).back_project(seen.frame.depth)[glass][1:-1]
    seen.frame.depth[glass] += added_m
    scene = survey_frame(seen.frame, seen.camera).scene
    assert scene.blocked[scene.grid.cells(places)[:2]].all()
    assert at(scene, scene.blocked, 0.5, 0.2) == 0
