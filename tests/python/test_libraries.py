"""natal.nbody, natal.longwave and natal.stage."""

import os
import signal
import threading

import numpy as np
import pytest

import natal
from harness import DEVICE, needs_gpu

STEFAN_BOLTZMANN = 5.670374e-8


def test_a_binary_returns_after_its_period():
    position, velocity = [[-0.25, 0, 0], [0.75, 0, 0]], [[0, -1, 0], [0, 3, 0]]
    binary = natal.nbody.System([3, 1], position, velocity, G=4, accuracy=0.002, device=DEVICE)
    assert binary.energy() == pytest.approx(-6)
    assert binary.run(np.pi / 4).position == pytest.approx(-np.array(position), abs=1e-5)
    assert binary.run(np.pi / 2).velocity == pytest.approx(np.array(velocity), abs=1e-4)


@pytest.mark.parametrize("dt", [None, 1e-3])
def test_ctrl_c_interrupts_bodies_and_they_go_on(dt):
    binary = natal.nbody.System(2, [[-0.5, 0, 0], [0.5, 0, 0]], [[0, -1, 0], [0, 1, 0]], dt=dt, accuracy=1e-3)
    threading.Timer(0.05, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        binary.run(1e8)
    assert 0 < binary.time < 1e8
    before = binary.position
    with pytest.raises(natal.InputError, match="must be a time from"):
        binary.run(binary.time / 2)
    assert binary.run(binary.time + np.pi / 2).position == pytest.approx(-before, abs=1e-3)


def test_accelerations_are_the_direct_sum():
    rng = np.random.default_rng(1)
    mass, position = rng.uniform(size=50), rng.normal(size=(3, 50)).T
    apart = position - position[:, None]
    exact = 2 * (mass[:, None] * apart / ((apart**2).sum(-1, keepdims=True) + 0.01) ** 1.5).sum(1)
    assert natal.nbody.accelerations(mass, position, G=2, softening=0.1, device=DEVICE) == pytest.approx(exact)
    with pytest.raises(natal.InputError, match="shape"):
        natal.nbody.System(mass, position, position[:3])


def atmosphere(layers=20):
    p_lev = np.linspace(1e5, 5e3, layers + 1)
    return {"p_lev": p_lev, "p_lay": (p_lev[1:] + p_lev[:-1]) / 2, "co2": 4e-4, "h2o": np.geomspace(1e-2, 1e-5, layers)}


@pytest.mark.parametrize("precision", ["double", "single"])
def test_isothermal_columns_shine_as_black_bodies(precision):
    kelvin = np.array([[250.0, 270, 290], [255, 275, 295]])[..., None]
    air = atmosphere()
    out = natal.longwave.fluxes(air, t_lay=kelvin, t_lev=kelvin, by_band=True, device=DEVICE, precision=precision)
    assert out["flux_up"] == pytest.approx(np.broadcast_to(STEFAN_BOLTZMANN * kelvin**4, (2, 3, 21)), rel=2e-3)
    assert out["band_down"].sum(-1) == pytest.approx(out["flux_down"], rel=1e-5)
    net = out["flux_up"] - out["flux_down"]
    assert out["heating_rate"] == pytest.approx(
        86400 * 9.80665 / 1004.64 * np.diff(net) / np.diff(air["p_lev"]), rel=5e-3
    )


def test_a_dataset_gives_the_same_in_any_order_and_units():
    xarray = pytest.importorskip("xarray")
    air, t_lay = atmosphere(), np.linspace([280, 290], 220, 20)
    dataset = xarray.Dataset(
        {
            "p_lev": ("lev", air["p_lev"] / 100, {"units": "hPa"}),
            "p_lay": ("lay", air["p_lay"]),
            "t_lay": (("lay", "site"), t_lay),
            "t_lev": ("lev", np.linspace(290, 220, 21)),
            "h2o": ("lay", air["h2o"]),
            "co2": ((), 400, {"units": "ppm"}),
            "sfc_emis": ("site", [0.9, 1]),
        },
        coords={"site": ["north", "south"]},
    )
    out = natal.longwave.fluxes(dataset, device=DEVICE)
    expected = natal.longwave.fluxes(air, t_lay=t_lay[:, 0], t_lev=dataset.t_lev.values, sfc_emis=0.9, device=DEVICE)
    assert out.flux_up.sel(site="north").values == pytest.approx(expected["flux_up"])
    assert out.heating_rate.dims == ("site", "lay")
    dataset.t_lay.attrs["units"] = "degF"
    with pytest.raises(natal.InputError, match="degF"):
        natal.longwave.fluxes(dataset)


@pytest.mark.parametrize(
    ("change", "message"), [({"h2o": -1}, "negative"), ({"t_lev": np.ones(7)}, "shapes"), ({"c02": 1}, "unknown")]
)
def test_bad_columns_raise(change, message):
    with pytest.raises(natal.InputError, match=message):
        natal.longwave.fluxes(atmosphere(), **{"t_lay": 280, "t_lev": 280, **change})


def test_a_space_joins_pieces_and_cuts_boxes(tmp_path):
    whole = np.arange(48.0).reshape(6, 8)
    with (
        natal.stage.Space(tmp_path / "contact", serve=True),
        natal.stage.Space(tmp_path / "contact", wait=0.1) as space,
    ):
        space.put("a", 3, whole[:, :5])
        space.put("a", 3, np.asfortranarray(whole[:, 5:]), at=(0, 5))
        assert space.next("a", 0) == 3 and np.array_equal(space.get("a", 3), whole)
        assert np.array_equal(space.get("a", 3, ([1, 4], [3, 7])), whole[1:3, 4:7])
        with pytest.raises(TimeoutError):
            space.get("a", 4)
        with pytest.raises(natal.InputError, match="contiguous"):
            space.get_into("a", 3, whole[:, ::2])
    with pytest.raises(natal.InputError, match="closed"):
        space.get("a", 3)


@needs_gpu
def test_a_space_takes_arrays_on_the_gpu():
    cupy = pytest.importorskip("cupy")
    given, got = cupy.arange(24.0).reshape(4, 6), cupy.zeros((2, 6))
    with natal.stage.Space() as space:
        space.put("a", 0, given)
        space.get_into("a", 0, got, at=(1, 0))
    assert bool((got == given[1:3]).all())
