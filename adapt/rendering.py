"""MuJoCo rendering without a display."""

import contextlib
import importlib
import os
import sys
import warnings

import mujoco

from adapt.errors import SimadaptError


def make_renderer(model: mujoco.MjModel, width: int, height: int) -> mujoco.Renderer:
    """An off-screen renderer: through EGL on Linux, unless `MUJOCO_GL` names another backend.

    Args:
        model: what to draw. Its off-screen buffer is enlarged if the image needs that.
        width: of the image, in pixels.
        height: of the image, in pixels.
    """
    model.vis.global_.offwidth = max(width, model.vis.global_.offwidth)
    model.vis.global_.offheight = max(height, model.vis.global_.offheight)
    # Triton comes with torch's CUDA builds, and torch imports it on the first training. Its LLVM
    # crashes the process if Mesa's is loaded already, while the other order is safe.
    with contextlib.suppress(ImportError):
        importlib.import_module("triton")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            if sys.platform == "linux" and not os.environ.get("MUJOCO_GL"):
                # MuJoCo reads the variable on import, but setting it that early would make
                # commands that draw nothing need OpenGL, and workers load Mesa first.
                os.environ["MUJOCO_GL"] = "egl"
                try:
                    importlib.reload(mujoco.rendering.classic.gl_context)
                finally:
                    del os.environ["MUJOCO_GL"]
            return mujoco.Renderer(model, height, width)
    except Exception as error:  # each backend fails with a type of its own
        raise SimadaptError(
            "rendering needs EGL and Mesa; on Debian or Ubuntu, run "
            f"`apt-get install libegl1 libegl-mesa0 libgl1-mesa-dri libopengl0` ({error})"
        ) from error
