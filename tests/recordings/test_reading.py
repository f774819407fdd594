import numpy as np
import pytest
from numpy.testing import assert_allclose

from adapt.errors import SimadaptError
from adapt.recordings import ReadOptions, read_recordings

T = np.arange(6) / 8
X, Z = np.cos(5 * T), T**2
DATES = [f"2024-05-01 12:00:0{each:.3f}" for each in T]


@pytest.mark.parametrize(
    ("header", "columns", "options"),
    [
        ("time,x,z", (T, X, Z), {}),
        ("x,z,TIME", (X, Z, T + 1.7e9), {}),
        ("Time [ms],x,z", (T * 1e3, X, Z), {}),
        ("timestamp_us,x,z", (T * 1e6 + 1.7e15, X, Z), {}),
        ("t (µs),x,z", (T * 1e6, X, Z), {}),
        ("%time,x,z", (T * 1e9 + 1.7e18, X, Z), {"time_unit": "ns"}),
        ("timestamp,x,z", (DATES, X, Z), {}),
        ("time,x,z", ([each[11:] for each in DATES], X, Z), {}),
        ("Zeit,x,z", (T, X, Z), {"time": "zeit"}),
        ("stamp,t,x,z", (T[::-1], T, X, Z), {"time": 1}),
        ("x,z", (X, Z), {"dt": 0.125}),
        ("t,x,z", (0 * T, X, Z), {"dt": 0.125}),
        (",t,label,x,z,empty", (range(6), T, ["a"] * 6, X, Z, [""] * 6), {}),
        ("Frame,t,x,z,day", (range(7, 13), T, X, Z, ["2024-05-01"] * 6), {}),
        ("t,x,force,z", (T, X, ["1", "bad"] * 3, Z), {"columns": ["Z", 1]}),
    ],
)
def test_layouts_give_the_same_recording(table, header, columns, options):
    (recording,) = read_recordings(table(header, *columns), ReadOptions(**options))
    assert recording.names == ["x", "z"]
    assert_allclose(recording.t, T, atol=1e-6)
    assert_allclose(recording.y, np.c_[X, Z])


def test_without_a_header_a_rising_first_column_is_time_and_the_user_is_told(table):
    (recording,) = read_recordings(table("", T, X, Z))
    assert (recording.names, recording.t.tolist()) == (["y1", "y2"], T.tolist())
    assert "column 0 was taken for time" in recording.notes[0]
    (recording,) = read_recordings(table("", T, X, Z), ReadOptions(dt=1.0))
    assert recording.names == ["y0", "y1", "y2"]


@pytest.mark.parametrize(
    ("header", "columns", "options", "message"),
    [
        ("x,z", (X, Z), {}, "no column named time or t: give the seconds between rows with dt="),
        ("", (X, Z), {}, "no header, nor time in column 0"),
        ("t,time,x", (T, T, X), {}, "t and time could each be time"),
        ("t,x", (T[[0, 1, 3, 2, 4, 5]], X), {}, "line 5: time runs backwards"),
        ("t,x", (0 * T, X), {}, "time never advances"),
        ("t,x", (T * 1e3 + 1.7e12, X), {}, "line 2: time 1.7e+12 is too large to be in s"),
        ("t,x", ([*DATES[:5], "noon"], X), {}, "line 7: time 'noon'"),
        ("t,x", (T, [*X[:5], "n/a"]), {}, "line 7: column 'x' holds 'n/a'"),
        ("t,x", (T[:1], X[:1]), {}, "one row of data"),
        ("t,x,z", (T, X, [f"{z} mm" for z in Z]), {}, "column 'z' holds values such as '0.0 mm'"),
        ("t,x,grip", (T, X, ["open", "closed"] * 3), {}, "column 'grip' holds values"),
        ("t", (T,), {}, "0 columns to fit"),
        ("t,x", (T, X), {"columns": ["y"]}, "no column 'y'; choose from t, x"),
        ("t,x", (T, X), {"columns": [2]}, "no column 2, only 0 to 1"),
        ("t,x,x", (T, X, Z), {"columns": ["x"]}, "columns [1, 2] are all named 'x'"),
    ],
)
def test_refusals(table, header, columns, options, message):
    with pytest.raises(SimadaptError) as refusal:
        read_recordings(table(header, *columns), ReadOptions(**options))
    assert message in str(refusal.value)


def test_files_with_different_columns_are_refused(table):
    paths = [table("t,x", T, X), table("t,z", T, Z, name="other.csv")]
    with pytest.raises(SimadaptError, match=r"other\.csv has the columns z"):
        read_recordings(paths)


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.array([{"a": 1}]), "not a NumPy array of numbers"),
        (np.zeros((2, 2, 2, 2)), "not numbers as"),
        (np.array([[[0, 1], [2, np.nan]]]), r"\[0\] row 1: column 1 holds nan"),
        (np.zeros((3, 1000)), "one sample per row"),
        (np.zeros(8_000_001, np.int8), "limit of 8,000,000 numbers"),
    ],
)
def test_bad_arrays(tmp_path, array, message):
    np.save(tmp_path / "demo.npy", array)
    with pytest.raises(SimadaptError, match=message):
        read_recordings(tmp_path / "demo.npy", ReadOptions(dt=0.1))
