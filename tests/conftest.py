import os
from pathlib import Path
from types import SimpleNamespace

import pytest

from adapt.cli.main import main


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
