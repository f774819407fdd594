import subprocess
import sys


def test_triton_is_loaded_before_mesa(tmp_path, monkeypatch):
    """The other order crashes. This stand-in for Triton reports whether Mesa came first."""
    monkeypatch.delenv("MUJOCO_GL", raising=False)
    probe = "print('libEGL_mesa' in open('/proc/self/maps').read())\n"
    (tmp_path / "triton.py").write_text(probe)
    script = (
        "import mujoco; from adapt.rendering import make_renderer\n"
        "make_renderer(mujoco.MjModel.from_xml_string('<mujoco/>'), 8, 8).close()\n"
        f"import triton\n{probe}"
    )
    result = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, check=True
    )
    assert result.stdout.split() == ["False", "True"]
