import numpy as np
import pytest

from adapt.errors import SimadaptError
from adapt.results import staged_results
from adapt.storage import load_stored, save_stored


def test_a_newer_format_is_named_as_such(tmp_path):
    save_stored(tmp_path, "policy", 2, {})
    with pytest.raises(SimadaptError, match=r"format version 2.*upgrade"):
        load_stored(tmp_path, "policy", 1)


def test_a_pickle_is_never_loaded(tmp_path):
    save_stored(tmp_path, "policy", 1, {}, {"weights": np.ones(2)})
    np.savez(tmp_path / "policy.npz", weights=np.array([print], object))
    with pytest.raises(SimadaptError, match="damaged"):
        load_stored(tmp_path, "policy", 1)


def test_earlier_results_are_kept_and_a_failure_writes_nothing(tmp_path):
    for text in ("first", "second"):
        with staged_results(tmp_path / "out") as folder:
            (folder / "a.txt").write_text(text)
    with pytest.raises(KeyboardInterrupt), staged_results(tmp_path / "out") as folder:
        (folder / "a.txt").write_text("half")
        raise KeyboardInterrupt
    assert (tmp_path / "out" / "a.txt").read_text() == "second"
    assert sorted(file.read_text() for file in tmp_path.rglob("*.txt")) == ["first", "second"]
