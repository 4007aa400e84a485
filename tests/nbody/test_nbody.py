"""natal nbody, and the C interface."""

import ctypes
import json
import re
from pathlib import Path

import numpy as np
import pytest

from harness import DEVICE, NATAL, ask_to_stop, launcher, natal, reference, running

# Chenciner & Montgomery (2000), with Simo's starting values.
EIGHT = """m,x,y,z,vx,vy,vz
1,0.97000436,-0.24308753,0,0.466203685,0.43236573,0
1,-0.97000436,0.24308753,0,0.466203685,0.43236573,0
1,0,0,0,-0.93240737,-0.86473146,0
"""


def load(path):
    return np.loadtxt(path, delimiter=",", skiprows=1, ndmin=2)


def nbody(folder, *arguments, ranks=1):
    """The final bodies, and the report."""
    output = natal("nbody", *arguments, "-o", folder / "end.csv", "--device", DEVICE, ranks=ranks).stdout
    return load(folder / "end.csv"), {line[:16].strip(): line[16:] for line in output.splitlines()}


@pytest.mark.parametrize("name", ["figure_eight", "outer_solar_system", "plummer_256"])
def test_hermite_ends_where_ias15_does(tmp_path, name):
    case = json.loads(reference("nbody/cases.json").read_text())["cases"][name]
    start, expected = reference(f"nbody/{case['initial']}"), load(reference(f"nbody/{case['final']}"))
    found, report = nbody(tmp_path, start, "--end", case["t_end"], "--G", case["G"], "--softening", case["softening"])
    size = np.sqrt((expected[:, 1:4] ** 2).sum(axis=1).mean())
    assert np.linalg.norm(found[:, 1:4] - expected[:, 1:4], axis=1).max() < 1e-6 * size
    assert float(report["energy error"]) < 1e-8


@pytest.mark.parametrize("options, error", [((), 1e-6), (("--precision", "single"), 1e-4), (("--dt", 1e-3), 1e-4)])
def test_the_figure_eight_closes(tmp_path, options, error):
    (tmp_path / "eight.csv").write_text(EIGHT)
    found, report = nbody(tmp_path, tmp_path / "eight.csv", "--end", 6.32591398, *options)
    assert np.abs(found - load(tmp_path / "eight.csv")).max() < error
    assert report["integrator"] == ("leapfrog" if "--dt" in options else "hermite")


def test_the_reported_energy_error_is_that_of_the_files(tmp_path):
    def energy(bodies):
        m, x, v = bodies[:, 0], bodies[:, 1:4], bodies[:, 4:]
        wells = np.outer(m, m) / np.sqrt(((x[:, None] - x) ** 2).sum(axis=2) + 0.1**2)
        return m @ (v**2).sum(axis=1) / 2 - 2 * np.triu(wells, 1).sum()

    common = ["--random", 50, "--G", 2, "--softening", 0.1, "--integrator", "euler", "--dt", 0.01]
    start, (end, report) = nbody(tmp_path, *common, "--end", 0)[0], nbody(tmp_path, *common, "--end", 1)
    assert float(report["energy error"]) == pytest.approx(abs(energy(end) / energy(start) - 1), rel=5e-3)


@pytest.mark.parametrize("model", ["--random", "--plummer", "--discs"])
def test_a_seed_fixes_the_bodies_and_their_file_reads_back_exactly(tmp_path, model):
    other, again, first = (nbody(tmp_path, model, 33, "--seed", seed, "--end", 0)[0] for seed in (6, 5, 5))
    assert np.array_equal(first, again) and not np.array_equal(first, other)
    assert np.array_equal(nbody(tmp_path, tmp_path / "end.csv", "--end", 0)[0], first)


@pytest.mark.parametrize("arguments", [(101, "--dt", 0.01), (101,), (2,)])
def test_three_ranks_agree_with_one(tmp_path, arguments):
    one, three = (
        nbody(tmp_path, "--plummer", *arguments, "--softening", 0.1, "--end", 0.1, ranks=n)[0] for n in (1, 3)
    )
    assert np.abs(one - three).max() < 1e-13


@pytest.mark.parametrize(
    "arguments, message",
    [
        (("twins.csv", "--end", 1), "bodies 3 and 4 coincide at (0, 0, 0)"),
        (("none.csv", "--end", 1), "none.csv: No such file"),
        (("twins.csv", "--random", 5, "--end", 1), "in one way"),
        (("--random", 5), "--end"),
        (("--random", 0, "--end", 1), "from 1 to"),
        (("--random", 5, "--end", 1, "--dt", 0), "--dt must be positive"),
        (("--random", 5, "--end", 1, "--softening", -1), "softening"),
        (("--random", 5, "--end", 1, "--integrator", "leapfrog"), "needs a step"),
        (("--random", 5, "--end", 1, "-o", "no/end.csv"), "cannot write"),
    ],
)
def test_bad_input_is_named(tmp_path, arguments, message):
    (tmp_path / "twins.csv").write_text(EIGHT + "2,0,0,0,1,1,1\n")
    assert message in natal("nbody", *arguments, "--device", DEVICE, cwd=tmp_path, status=2).stderr


def test_the_benchmarks_run_and_their_rungs_agree():
    figures = json.loads(natal("bench", "nbody", "view", "--quick", "--json", "--device", DEVICE).stdout)["figures"]
    differences = [figure["value"] for figure in figures if "differ" in figure["name"]]
    assert len(differences) == 2 and 0 < differences[0] < 1e-5 and 0 < differences[1] < 1e-14


def test_the_c_library_follows_a_circular_orbit():
    class Options(ctypes.Structure):
        text, real = ctypes.c_char_p, ctypes.c_double
        names = "device real_bytes G softening integrator dt accuracy".split()
        _fields_ = list(zip(names, [text, ctypes.c_int, real, real, text, real, real], strict=True))

    library = ctypes.CDLL(Path(NATAL).with_name("libnatal_nbody.so"))
    library.natal_nbody_error.restype = ctypes.c_char_p
    options, two = ctypes.pointer(Options(device=DEVICE.encode(), G=4)), ctypes.c_int64(2)
    mass, (x, v, a) = np.array([1.0, 0]), np.zeros((3, 2, 3))
    x[1, 0], v[1, 1] = 1, 2
    assert library.natal_nbody_accelerations(options, two, mass.ctypes, x.ctypes, a.ctypes) == 0
    assert a == pytest.approx(-4 * x, abs=1e-14)

    system, energy = ctypes.c_void_p(), ctypes.c_double(1)
    assert library.natal_nbody_create(options, two, mass.ctypes, x.ctypes, v.ctypes, ctypes.byref(system)) == 0
    assert library.natal_nbody_advance(system, ctypes.c_double(1)) == 0
    assert library.natal_nbody_state(system, x.ctypes, None) == 0
    assert x[1] == pytest.approx([np.cos(2), np.sin(2), 0], abs=1e-8)
    assert library.natal_nbody_energy(system, ctypes.byref(energy)) == 0 and energy.value == 0
    assert (
        library.natal_nbody_advance(system, ctypes.c_double(0.5)) == 2 and b"from 1 on" in library.natal_nbody_error()
    )
    library.natal_nbody_destroy(system)
    assert library.natal_nbody_create(None, two, None, x.ctypes, v.ctypes, ctypes.byref(system)) == 2 and not system


@pytest.mark.slow
@pytest.mark.parametrize(("options", "ranks"), [((), 1), (("--dt", "1e-3"), 2)], ids=["hermite", "leapfrog"])
def test_a_signal_saves_the_bodies_at_the_time_that_it_names(tmp_path, options, ranks):
    """Two bodies circle at a radius of 1 and an angular speed of 1. No -o is given."""
    (tmp_path / "pair.csv").write_text("m,x,y,z,vx,vy,vz\n4,1,0,0,0,1,0\n4,-1,0,0,0,-1,0\n")
    command = [*launcher(ranks), NATAL, "nbody", "pair.csv", "--end", "1e9", *options, "--device", DEVICE]
    with running(command, cwd=tmp_path) as process:
        assert "left" in process.stderr.readline()
        ask_to_stop(process, ranks)
        said = process.stderr.read()
    assert process.returncode == 0 and said.count("signal received") == 1
    time, name, rest = re.search(r"stopped at t = (\S+): the bodies are in (\S+); .* --end (\S+) ", said).groups()
    time, body = float(time), load(tmp_path / name)[0]
    assert time > 0 and time + float(rest) == pytest.approx(1e9, rel=1e-15)
    assert np.hypot(body[1], body[2]) == pytest.approx(1, abs=1e-5)
    assert abs(body[1] + 1j * body[2] - np.exp(1j * time)) < 1e-5 * time
