"""URDF: what MuJoCo's reader drops is read here, and what it cannot read is converted."""

import re
import warnings
from pathlib import Path
from xml.etree.ElementTree import Element, TreeBuilder, tostring
from xml.parsers import expat

import mujoco
import numpy as np

from adapt.arms.mjcf import MAX_ASSET_BYTES, checked_size
from adapt.arms.packages import find_file
from adapt.arms.ratings import Rating

_RATED = {"speed": "velocity", "acceleration": "acceleration", "jerk": "jerk"}


class Urdf:
    """The URDF `text` of the file `path`. What is wrong with it raises `ValueError`."""

    def __init__(self, text: bytes, path: Path) -> None:
        self.path, self.robot = path, _parse(text)
        self.joints = {joint.get("name", ""): joint for joint in self.robot.findall("joint")}
        self.notes: list[str] = []
        self._asset_bytes = MAX_ASSET_BYTES

    def spec(self) -> mujoco.MjSpec:
        """The model for MuJoCo, in which each mesh is its convex hull."""
        links = self.robot.findall("link")
        solid = self.robot.find("link/collision") is not None
        hulls: dict[str, bytes] = {}
        names: dict[Path, str] = {}
        for link in links:
            for visual in link.findall("visual"):
                meshes = visual.findall("geometry/mesh")
                if solid:
                    link.remove(visual)
                elif all(map(self._mesh_file, meshes)):
                    visual.tag = "collision"  # all that the file says of the arm's shape
                else:
                    link.remove(visual)
                    self.notes.append(
                        f"The link {link.get('name')} has no collision shape, and the mesh of its "
                        "visual one is missing, so its clearance is checked only roughly."
                    )
            for mesh in link.findall("collision/geometry/mesh"):
                if (file := self._mesh_file(mesh)) is None:
                    raise ValueError(f"the mesh {mesh.get('filename')} was not found")
                if file not in names:
                    names[file] = f"hull_{len(names)}.stl"
                    hulls[names[file]] = self._hull(file)
                mesh.set("filename", names[file])
        for joint in self.joints.values():
            joint[:] = [part for part in joint if part.tag != "mimic"]
        for compiler in self.robot.findall("mujoco/compiler"):
            compiler.attrib.pop("meshdir", None)
        spec = mujoco.MjSpec.from_string(tostring(self.robot, "unicode"))
        spec.assets = hulls
        return spec

    def ratings(self) -> dict[str, Rating]:
        """Each joint's `limit` and `safety_controller`. Exporters write 0 where there is none."""
        found = {}
        for name, joint in self.joints.items():
            limit, soft = _numbers(joint, "limit"), _numbers(joint, "safety_controller")
            rating = {kind: limit[key] for kind, key in _RATED.items() if limit.get(key, 0) > 0}
            low, high = soft.get("soft_lower_limit", -np.inf), soft.get("soft_upper_limit", np.inf)
            if low or high:
                rating |= {"low": low, "high": high}
            if soft.get("k_position", 0) > 0:
                rating["approach"] = soft["k_position"]
            found[name] = rating
        return found

    def mimics(self) -> dict[str, tuple[str, float, float]]:
        """For each joint that mimics another: that joint, the multiplier and the offset."""
        return {
            name: (
                tag.get("joint", ""),
                float(tag.get("multiplier", 1)),
                float(tag.get("offset", 0)),
            )
            for name, joint in self.joints.items()
            if (tag := joint.find("mimic")) is not None and joint.get("type") != "fixed"
        }

    def weighed_links(self) -> set[str]:
        """The links whose mass the file states."""
        links = self.robot.findall("link")
        return {
            link.get("name", "") for link in links if _numbers(link, "inertial/mass").get("value")
        }

    def _mesh_file(self, mesh: Element) -> Path | None:
        name = mesh.get("filename", "").removeprefix("file://")
        if name.startswith("package://") and (file := find_file(name, self.path)):
            return file
        folders = [tag.get("meshdir", "") for tag in self.robot.findall("mujoco/compiler")]
        places = (
            self.path.parent / folder / relative
            for relative in (name, Path(name).name)
            for folder in (*folders, "")
        )
        return next(filter(Path.is_file, places), None)

    def _hull(self, file: Path) -> bytes:
        import trimesh

        self._asset_bytes -= checked_size(file, self._asset_bytes)
        try:
            # pycollada sets the shapes of arrays in a way that NumPy has deprecated.
            with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
                scene = trimesh.load_scene(file, file.suffix[1:].lower(), skip_materials=True)
            # COLLADA states its unit, which scales the scene as a whole.
            unit = next((part.units for part in scene.geometry.values() if part.units), "meters")
            vertices = scene.to_mesh().vertices * trimesh.units.unit_conversion(unit, "meters")
            return bytes(trimesh.convex.convex_hull(vertices).export(file_type="stl"))
        except Exception as error:  # each of trimesh's readers fails in its own way
            raise ValueError(f"the mesh {file.name} cannot be read ({error})") from error


def _parse(text: bytes) -> Element:
    """Without namespaces and comments, both of which real files get wrong."""
    builder, parser = TreeBuilder(), expat.ParserCreate()
    parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
    try:
        parser.Parse(re.sub(rb"(?s)<!--.*?(-->|\Z)", b"", text).lstrip(), True)
    except expat.ExpatError as error:
        raise ValueError(f"it is not XML: {expat.ErrorString(error.code)}") from error
    return builder.close()


def _numbers(parent: Element, tag: str) -> dict[str, float]:
    element = parent.find(tag)
    return {} if element is None else {key: float(value) for key, value in element.items()}
