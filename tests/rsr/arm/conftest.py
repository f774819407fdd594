import pytest

# Seven joints, a hand with two fingers, and a frame at the flange, as a URDF gives them.
LINKS = [(0.15, "0 0 1"), (0.2, "0 1 0"), (0.2, "0 0 1"), (0.2, "0 1 0"), (0.2, "0 0 1"),
         (0.2, "0 1 0"), (0.08, "0 0 1")]  # fmt: skip


def link(name, length, radius):
    shape = f'<geometry><cylinder length="{length}" radius="{radius}"/></geometry>'
    mass = '<mass value="1"/><inertia ixx=".01" iyy=".01" izz=".01" ixy="0" ixz="0" iyz="0"/>'
    return (
        f'<link name="{name}"><inertial>{mass}</inertial>'
        f'<collision><origin xyz="0 0 {length / 2}"/>{shape}</collision></link>'
    )


def joint(name, kind, parent, child, xyz, axis="1 0 0", ends=(-2.9, 2.9)):
    return (
        f'<joint name="{name}" type="{kind}"><parent link="{parent}"/><child link="{child}"/>'
        f'<origin xyz="{xyz}"/><axis xyz="{axis}"/>'
        f'<limit lower="{ends[0]}" upper="{ends[1]}" effort="150" velocity="1.5"/></joint>'
    )


@pytest.fixture(scope="session")
def urdf(tmp_path_factory):
    lengths = [height for height, _ in LINKS] + [0.04]
    text = link("l0", lengths[0], 0.06)
    for n, (height, axis) in enumerate(LINKS, 1):
        text += link(f"l{n}", lengths[n], 0.06 - 0.004 * n)
        text += joint(f"j{n}", "revolute", f"l{n - 1}", f"l{n}", f"0 0 {height}", axis)
    text += link("hand", 0.05, 0.04) + joint("mount", "fixed", "l7", "hand", "0 0 0.04")
    for side, x in ("left", 0.02), ("right", -0.02):
        text += link(side, 0.06, 0.008)
        text += joint(f"{side}_slide", "prismatic", "hand", side, f"{x} 0 0.05", ends=(0, 0.01))
    path = tmp_path_factory.mktemp("arm") / "arm.urdf"
    path.write_text(f'<robot name="arm">{text}</robot>')
    return str(path)
