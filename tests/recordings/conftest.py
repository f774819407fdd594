import numpy as np
import pytest


@pytest.fixture
def table(tmp_path):
    """Write columns as a CSV file, under `header` if there is one; gives its path."""

    def write(header, *columns, name="demo.csv"):
        np.savetxt(tmp_path / name, np.column_stack(columns), "%s", ",", header=header, comments="")
        return tmp_path / name

    return write
