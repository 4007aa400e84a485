"""The programs in examples/longwave, which use the C header and the Fortran module."""

import re
import subprocess
from pathlib import Path

import pytest

from harness import NATAL


def output_of(name):
    program = Path(NATAL).parent / name
    if not program.exists():
        pytest.skip(f"{name} was not built")
    return subprocess.run([program], capture_output=True, text=True, check=True).stdout


def numbers(label, text):
    return [float(number) for number in re.findall(label + r":? +(-?[\d.]+)", text)]


def test_doubling_co2_warms_the_ground_and_cools_the_stratosphere():
    text = output_of("longwave_equilibrium")
    assert max(map(abs, numbers("imbalance", text))) < 0.01
    assert 1.8 < numbers("warming", text)[0] < 2.9
    before, after = numbers("stratosphere", text)
    assert after < before - 3


def test_fortran_drives_wrf_tiles():
    text = output_of("longwave_wrf_driver")
    assert numbers("surface up", text)[0] == pytest.approx(5.670374e-8 * 288**4, rel=0.002)
    assert numbers("heated", text)[0] == pytest.approx(numbers("absorbed", text)[0], abs=0.01)
    assert numbers("values written", text) == [73 * 28 * 60]
    assert 240 < numbers("clear olr", text)[0] < 275
    assert numbers("cloudy olr", text) < numbers("clear olr", text)
    assert numbers("cloudy glw", text)[0] > numbers("clear glw", text)[0] + 20
    assert 2 < numbers("forcing", text)[0] < 4
    assert "refused: qv is negative (-0.001" in text and "column i = 5, j = 7, layer 3" in text
