import os
import socket
from pathlib import Path
from types import SimpleNamespace

import pytest

from adapt.cli.main import main


def pytest_configure(config):
    if not config.option.markexpr and not os.environ.get("CI"):
        config.option.markexpr = "not slow"


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """One fresh cache for the whole run, shared by its workers."""
    base = tmp_path_factory.getbasetemp()
    root = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SIMADAPT_CACHE", str(root / "cache"))
        yield


@pytest.fixture(scope="session")
def data_dir():
    if not os.environ.get("SIMADAPT_DATA"):
        pytest.skip("set SIMADAPT_DATA to the folder of public data")
    return Path(os.environ["SIMADAPT_DATA"])


@pytest.fixture(scope="module")
def ros2():
    """Source the ROS 2 of .ci/install-ros2, on a domain of this worker's own. Gives its folder."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    folder = Path(os.environ.get("SIMADAPT_ROS2") or cache / "simadapt-ros2")
    give_up = pytest.fail if os.environ.get("CI") else pytest.skip
    if not (folder / "installed").exists():
        give_up("run .ci/install-ros2")
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        give_up(
            "ROS starts only in a network that has nothing but loopback, which ./run test makes"
        )
    worker = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("ROS_", "RMW_"))]:
            patch.delenv(name)
        patch.setenv("AMENT_PREFIX_PATH", str(folder))
        patch.setenv("ROS_DOMAIN_ID", str(1 + worker % 100))
        patch.setenv("ROS_LOG_DIR", str(Path(os.environ["SIMADAPT_CACHE"], "ros")))
        yield folder


@pytest.fixture
def simadapt(capsys, tmp_path, monkeypatch):
    """Run a command line in `tmp_path`; gives its `status`, `out` and `err`."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        captured = capsys.readouterr()
        return SimpleNamespace(status=status, out=captured.out, err=captured.err)

    return run


@pytest.fixture
def refusal(simadapt):
    """Run a command line that must be refused in one line; gives that line."""

    def run(*arguments):
        result = simadapt(*arguments)
        assert result.status == 2, result
        assert len(result.err.splitlines()) == 1, result.err
        return result.err

    return run


@pytest.fixture
def quiet_ray(tmp_path, monkeypatch):
    """Even with its usage reports off, a Ray that finds no such file asks which cloud it is in."""
    monkeypatch.setenv("XDG_CACHE_HOME", os.environ.get("XDG_CACHE_HOME", f"{Path.home()}/.cache"))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    monkeypatch.delenv("RAY_ADDRESS", raising=False)
    (tmp_path / "ray_bootstrap_config.yaml").write_text("{}")
