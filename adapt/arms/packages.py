"""ROS packages and xacro files, without ROS.

Run as a script, this prints the URDF of a xacro file. So it imports nothing of simadapt.
"""

import re
import subprocess
import sys
from pathlib import Path

_MAX_BYTES, _MAX_SECONDS = 10**9, 20


def find_package(name: str, model: Path) -> Path | None:
    """The package `name`: a folder above the file `model`, or one within two levels of that."""
    declared = re.compile(rf"<name>\s*{re.escape(name)}\s*</name>".encode())
    for above in model.resolve().parents:
        for folder in (above, *above.glob("*/")):
            manifest = folder / "package.xml"
            if folder.name == name or (
                manifest.is_file() and declared.search(manifest.read_bytes())
            ):
                return folder
            if (folder / name / "package.xml").is_file():
                return folder / name
    return None


def find_file(address: str, model: Path) -> Path | None:
    """The file at `package://NAME/REST`, as seen from the file `model`."""
    package, _, rest = address.removeprefix("package://").partition("/")
    # Any folder above may be the package, copied under another name.
    folders = filter(None, (find_package(package, model), *model.resolve().parents))
    return next((folder / rest for folder in folders if (folder / rest).is_file()), None)


def expand_xacro(path: Path) -> bytes:
    """The URDF that a xacro file stands for. Raises `ValueError` with xacro's complaint.

    Macros can grow without end, so they run in a process with bounded memory and time.
    """
    command = [sys.executable, "-P", __file__, str(path.absolute())]
    done = subprocess.run(command, cwd=path.parent, capture_output=True, check=False)
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().splitlines()
        raise ValueError(said[-1] if said else f"its macros run for over {_MAX_SECONDS} s")
    return done.stdout


def _print_urdf(path: Path) -> None:
    import resource

    from xacrodoc import XacroDoc, packages

    resource.setrlimit(resource.RLIMIT_CPU, (_MAX_SECONDS, _MAX_SECONDS))
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_AS, (_MAX_BYTES, _MAX_BYTES))
    while True:
        try:
            document = XacroDoc.from_file(path, walk_up=False, resolve_packages=False)
            sys.stdout.buffer.write(document.dom.toxml().encode())
            return
        except MemoryError:
            sys.exit(f"it grows past {_MAX_BYTES // 10**6} MB")
        except Exception as error:  # an expression may raise anything
            lacking = re.search(r"Package not found: ([\w.-]+)", str(error))
            if not (lacking and (folder := find_package(lacking[1], path))):
                sys.exit(" ".join(str(error).split()))
            packages.update_package_cache({lacking[1]: folder})


if __name__ == "__main__":
    _print_urdf(Path(sys.argv[1]))
