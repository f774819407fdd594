"""Nothing in a model file or a file of limits is dropped in silence."""

import numpy as np
import pytest
import trimesh

from adapt.arms.model_file import read_model
from adapt.arms.ratings import read_ratings
from adapt.errors import SimadaptError


def urdf(shape='<sphere radius="0.1"/>', joint="", more=""):
    return f"""<robot name="r" xmlns:xacro="http://www.ros.org/wiki/xacro"><link name="base"/>
      <!-- a comment -- as people write them -->
      <link name="a"><collision><geometry>{shape}</geometry></collision></link>
      <joint name="j" type="revolute"><parent link="base"/><child link="a"/>
        <limit lower="-2" upper="2" effort="9" velocity="3"/>{joint}</joint>{more}</robot>"""


def read(folder, text, name="arm.urdf"):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(text)
    return read_model(folder / name)


def test_soft_limits_narrow_the_range(tmp_path):
    soft = '<safety_controller soft_lower_limit="-1" soft_upper_limit="2.5" k_position="20"/>'
    file = read(tmp_path, urdf(joint=soft))
    assert file.model.joint("j").range.tolist() == [-1, 2]
    assert file.ratings["j"] == {"speed": 3, "approach": 20}
    assert file.unweighed == ["j"]


def test_a_mimics_limits_bind_its_leader(tmp_path):
    follower = """<link name="b"/><joint name="k" type="revolute"><parent link="base"/>
      <child link="b"/><limit lower="-1" upper="3" effort="9" velocity="4"/>
      <mimic joint="j" multiplier="-2" offset="1"/></joint>"""
    file = read(tmp_path, urdf(more=follower))
    assert file.mimics == {"k": ("j", -2, 1)}
    assert file.model.joint("j").range.tolist() == [-1, 1]
    assert file.ratings["j"]["speed"] == 2


@pytest.mark.filterwarnings("ignore:Setting the shape:DeprecationWarning:collada")
@pytest.mark.parametrize(("kind", "unit"), [("dae", 1), ("dae", 0.001), ("stl_ascii", 1)])
def test_a_mesh_has_its_true_size(tmp_path, kind, unit):
    content = trimesh.creation.box(np.array([0.1, 0.2, 0.4]) / unit).export(file_type=kind)
    text = content if isinstance(content, str) else content.decode()
    name = f"box.{kind[:3].upper()}"
    (tmp_path / name).write_text(text.replace("<asset>", f'<asset><unit name="u" meter="{unit}"/>'))
    model = read(tmp_path, urdf(f'<mesh filename="{name}" scale="2 2 2"/>')).model
    assert np.sort(np.ptp(model.mesh_vert, axis=0)) == pytest.approx([0.2, 0.4, 0.8], abs=1e-5)


def test_xacro_finds_includes_and_packages_without_ros(tmp_path):
    wrap = '<robot xmlns:xacro="http://www.ros.org/wiki/xacro">{}</robot>'.format
    other = tmp_path / "src" / "checkout"
    other.mkdir(parents=True)
    (other / "package.xml").write_text("<package><name>sizes</name></package>")
    (other / "a.xacro").write_text(wrap('<xacro:property name="r" value="0.1"/>'))
    (tmp_path / "src" / "arm").mkdir()
    (tmp_path / "src/arm/b.xacro").write_text(
        wrap('<xacro:include filename="$(find sizes)/a.xacro"/>')
    )
    text = urdf('<sphere radius="${3 * r}"/>').replace(" -- ", " ")
    text = text.replace("<link", '<xacro:include filename="b.xacro"/><link', 1)
    file = read(tmp_path, text, "src/arm/arm.urdf.xacro")
    assert file.model.geom_size[0, 0] == pytest.approx(0.3)
    assert "evaluates" in file.notes[0]
    with pytest.raises(SimadaptError, match="not found: no_such_package"):
        read(tmp_path, text.replace("b.xacro", "$(find no_such_package)/b"), "src/arm/c.xacro")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('<include file="inner.xml"/>', "with huge.xml it is over the limit"),
        ('<include file="arm.xml"/>', "includes itself"),
        ('<asset><model file="huge.xml"/></asset>', "with huge.xml"),
        ('<compiler meshdir="m"/><asset><mesh file="huge.stl"/></asset>', "with huge.stl"),
        ('<asset><texture builtin="flat" width="90000" height="90000"/></asset>', "its texture"),
        ('<replicate count="999"><replicate count="999"/></replicate>', "100,000 elements"),
    ],
)
def test_an_mjcf_that_refers_to_too_much_is_refused_unread(tmp_path, content, cause):
    (tmp_path / "m").mkdir()
    for name in ("huge.xml", "m/huge.stl"):
        with (tmp_path / name).open("wb") as file:
            file.truncate(400_000_000)
    (tmp_path / "inner.xml").write_text('<mujoco><include file="huge.xml"/></mujoco>')
    with pytest.raises(SimadaptError, match=cause):
        read(tmp_path, f"<mujoco>{content}</mujoco>", "arm.xml")


def test_a_moveit_file_gives_only_the_limits_that_it_switches_on(tmp_path):
    file = tmp_path / "joint_limits.yaml"
    file.write_text(
        "default_velocity_scaling_factor: 0.1\njoint_limits:\n  j:\n"
        "    has_velocity_limits: true\n    max_velocity: !degrees 180\n"
        "    has_acceleration_limits: false\n    max_acceleration: 0\n"
        "    has_jerk_limits: true\n    max_jerk: 3e2\n"
    )
    assert read_ratings(str(file), ["j", "k"]) == {"j": {"speed": np.pi, "jerk": 300}}
    with pytest.raises(SimadaptError, match="none of other"):
        read_ratings(str(file), ["other"])
    file.write_text("joint_limits: {j: {max_acceleraton: 3}}")
    with pytest.raises(SimadaptError, match="j has max_acceleraton"):
        read_ratings(str(file), ["j"])


def test_published_limits_go_by_place_in_the_chain():
    assert read_ratings("panda", list("abcdefg"))["b"]["acceleration"] == 7.5
    with pytest.raises(SimadaptError, match="has 7 joints, and this model has 3"):
        read_ratings("panda", list("abc"))
