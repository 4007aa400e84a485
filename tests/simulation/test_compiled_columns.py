"""On a GPU, the history's own columns are compiled into one pass."""

import numpy as np
import pytest

from harness import needs_gpu
from runs import example, run


@needs_gpu
def test_compiled_columns_equal_interpreted_ones(tmp_path, monkeypatch):
    columns = {f"above_{n}": f"sum(density > {n / 10} ? density : 0)" for n in range(15)}
    columns |= {
        "coldest": "min(pressure / density)",
        "outflow": "flux(density, x = 0.05)",
        "fastest": "max(speed / sound_speed)",
        "lopsided": "mean(x + 2 + t)",
        "broken_sum": "sum(log(x))",
        "broken_least": "min(log(x))",
    }
    changes = ["mesh.cells=[32,32,32]", "refine.levels=1", "time.steps=6"]
    changes += [f"history.{name}={formula}" for name, formula in columns.items()]
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    histories = []
    for choice in "01":
        monkeypatch.setenv("NATAL_COMPILE", choice)
        histories.append(run(tmp_path, example("blast"), *changes, device="gpu").history)
        assert len(list(tmp_path.glob("natal/*"))) == 2 * int(choice)
    for name in columns:
        assert np.isnan(histories[1][name]).all() == name.startswith("broken")
        assert histories[1][name] == pytest.approx(histories[0][name], rel=1e-13, nan_ok=True)
