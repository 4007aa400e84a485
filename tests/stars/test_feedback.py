"""The accretion radius, protostars, the laws of outflows, winds, and the members of star particles."""

import h5py
import numpy as np
import pytest

from harness import DEVICE, natal
from runs import Run, example, run, write_problem

PC, YEAR, SUN, KM, G, MH = 3.0856776e18, 3.15576e7, 1.98841e33, 1e5, 6.6743e-8, 1.6735328e-24
LSUN, RSUN, MYR = 3.828e33, 6.957e10, 1e6 * YEAR
NEVER = 1e30  # a density for stars that no gas reaches


def box(cells, width, **more):
    return {"cells": [cells] * 3, "lower": [-width / 2] * 3, "upper": [width / 2] * 3, **more}


def star_history(result):
    return np.atleast_1d(np.genfromtxt(result.folder / "stars.csv", delimiter=",", names=True))


def vector(row, prefix):
    return np.array([row[prefix + axis] for axis in "xyz"])


@pytest.mark.parametrize("radius", [2, 6.5])
def test_a_sink_takes_the_dense_gas_within_its_accretion_radius(tmp_path, radius):
    gas = run(
        tmp_path,
        mesh=box(16, 1, block=[8] * 3),
        fluid={"sound_speed": 0.1},
        initial={"density": 2},
        gravity={"G": 1},
        stars={"density": 1, "bodies": [[1, 0, 0, 0, 0, 0, 0]], "accretion_radius": radius},
        time={"end": 1e-14},
    ).last()
    assert np.allclose(gas["dens"], np.where(gas.r < radius / 16, 1, 2), rtol=1e-12)


@pytest.mark.parametrize(("radius", "bound"), [(2, 0.008), (6, 0.004)])
def test_bondis_rate_does_not_depend_on_the_accretion_radius(tmp_path, radius, bound):
    mass = 0.1 / 16
    result = run(
        tmp_path,
        mesh=box(16, 1, boundary="inflow"),
        fluid={"sound_speed": 1},
        initial={"density": f"1e-6 * exp({mass} / max(r, 0.05))"},
        gravity={"G": 1},
        stars={"density": NEVER, "bodies": [[mass, 0.001, 0.002, 0, 0, 0, 0]], "accretion_radius": radius},
        time={"end": 1},
    )
    rate = star_history(result)["accretion_rate"][-1]
    assert rate / (1e-6 * np.pi * np.exp(1.5) * mass**2) == pytest.approx(1, abs=bound)


def core(**stars):
    """A rough, spinning, magnetised core, which makes a star within a few steps."""
    return {
        "mesh": box(16, 0.1 * PC, block=[4] * 3),
        "refine": {"levels": 1, "when": "r < 0.01 * pc"},
        "fluid": {"sound_speed": 0.2 * KM, "alfven_limit": 10 * KM},
        "initial": {
            "density": "1e-19 + 2e-17 / (1 + (r / (0.01 * pc))^4)",
            "velocity": ["-2e-13 * y", "2e-13 * x", 0],
            "magnetic_field": [1e-5, 0, 2e-5],
        },
        "turbulence": {"mach": 0.5, "wavenumbers": [1, 3]},
        "gravity": {"G": "G"},
        "stars": stars,
        "time": {"steps": 5},
        "output": {"checkpoint_steps": 3},
    }


def assert_same_on_other_ranks_and_after_a_restart(folder, one, sections):
    for other in (run(folder, ranks=2, **sections), run(folder, one.checkpoints[0])):
        one.assert_identical(other)
        assert (other.folder / "stars.csv").read_text() == (one.folder / "stars.csv").read_text()


@pytest.mark.slow
def test_a_protostar_with_a_jet_shines_by_its_accretion_and_changes_no_bit_with_ranks_or_a_restart(tmp_path):
    sections = core(protostars=True, outflow_law="federrath", outflow_radius=7, accretion_radius=3)
    one = run(tmp_path, **sections)
    rows, history = star_history(one), one.history
    assert rows["step"][0] < 3 and np.all(rows["radius"] > RSUN) and np.all(rows["radius"] < 20 * RSUN)
    last = rows[-1]
    infall = G * last["m"] * last["accretion_rate"] / last["radius"]
    assert 0.75 * infall < last["luminosity"] < 0.8 * infall
    assert last["outflow_mass"] == pytest.approx(0.3 * last["accreted_mass"], rel=1e-12)
    assert np.ptp(history["mass"] + history["star_mass"] - history["added_mass"]) < 1e-13 * history["mass"][0]
    assert_same_on_other_ranks_and_after_a_restart(tmp_path, one, sections)


def test_a_step_that_is_cut_short_does_not_make_a_protostar_flare(tmp_path):
    """Its listed sink takes the gas above the threshold at once, however short the step."""
    rows = star_history(
        run(
            tmp_path,
            mesh=box(16, 0.1 * PC),
            fluid={"sound_speed": 0.2 * KM},
            initial={"density": 1.01e-19},
            gravity={"G": G},
            stars={"density": 1e-19, "bodies": [[SUN, 0, 0, 0, 0, 0, 0]], "protostars": True},
            time={"end": YEAR},
        )
    )
    accretion = G * rows["m"][-1] * rows["accretion_rate"][-1] / rows["radius"][-1]
    assert accretion > 100 * rows["luminosity"][0] and rows["luminosity"][-1] < 2 * rows["luminosity"][0]


def test_a_run_with_the_older_columns_continues_with_protostars_and_a_law(tmp_path):
    first = run(tmp_path, None, "time.steps=3", "refine.levels=0", **core())
    old = [",".join(line.split(",")[:18]) for line in (first.folder / "stars.csv").read_text().splitlines()]
    assert old[0].endswith("exploded") and len(old) > 1
    (first.folder / "stars.csv").write_text("\n".join(old) + "\n")
    with h5py.File(first.checkpoints[-1]) as file:
        assert not file["natal/notes/stars/luminosity"][()].any()
    changes = "time.steps=4", "stars.protostars=true", "stars.outflow_law=enzo"
    natal("run", first.checkpoints[-1], *changes, "--out", first.folder)
    rows = star_history(first)
    assert not rows["luminosity"][:-1].any() and rows["luminosity"][-1] > LSUN and rows["outflow_mass"][-1] > 0


def one_launch(folder, *overrides, **stars):
    """A sink of 2 solar masses gets a little more in one step, which is too short for the gas to move."""
    result = run(
        folder,
        None,
        *overrides,
        mesh=box(40, 0.01 * PC, block=[8] * 3),
        fluid={"sound_speed": 0.2 * KM},
        initial={
            "density": 2e-17,
            "velocity": ["-6e-12 * y", "6e-12 * x - 8e-12 * z", "8e-12 * y"],
            "magnetic_field": [0, 1e-6, 0],
        },
        gravity={"G": "G", "tolerance": 0.01},
        stars={"density": 1e-17, "bodies": [[2 * SUN, 1e14, -2e14, 3e14, 0, 0, 0]], **stars},
        time={"end": 1e-6},
    )
    first, last = result.first(), result.last()
    momenta = [np.array([gas["dens"] * gas.volume * gas[f"vel{a}"] for a in "xyz"]).T for gas in (first, last)]
    return star_history(result)[-1], last, momenta[1] - momenta[0]


@pytest.mark.parametrize("fraction", [None, 0.5])
def test_enzos_outflow_has_its_momentum_along_the_field_for_the_mass_gained(tmp_path, fraction):
    overrides = [f"stars.outflow_fraction={fraction}"] if fraction else []
    star, gas, momentum = one_launch(tmp_path, *overrides, outflow_law="enzo")
    assert star["outflow_mass"] == pytest.approx((fraction or 0.2) * star["accreted_mass"])
    expected = 16 * KM * (2 + star["accreted_mass"] / SUN) ** 0.5 * (star["m"] - 2 * SUN)
    thrown = momentum[gas["ejecta"] > 0]
    assert abs(thrown[:, 1]).sum() == pytest.approx(expected, rel=1e-7)
    assert abs(thrown[:, [0, 2]]).sum() < 1e-4 * expected


def test_federraths_outflow_has_his_profile_and_takes_nine_tenths_of_the_angular_momentum(tmp_path):
    quiet, _, _ = one_launch(tmp_path)
    star, gas, momentum = one_launch(tmp_path, outflow_law="federrath")
    spin = vector(star, "spin_")
    assert spin == pytest.approx(0.1 * vector(quiet, "spin_"), rel=1e-9)
    assert star["outflow_mass"] == pytest.approx(0.3 * star["accreted_mass"])

    places, own = np.array(gas.position).T, star["m"] * vector(star, "v")
    assert abs(momentum.sum(axis=0) + own).max() < 1e-14 * star["outflow_momentum"]
    total = np.cross(places, momentum).sum(axis=0) + spin + np.cross(vector(star, ""), own)
    assert np.linalg.norm(total) < 1e-11 * np.linalg.norm(spin)

    theta = np.linspace(0, np.pi / 6, 6001)
    weight = np.cos(3 * theta) * np.sin(theta)
    profile = 0.25 * np.cos(3 * theta) + 0.75 * np.cos(18 * theta) * (theta < np.pi / 36)
    mean_speed = 200 * KM * np.average(profile, weights=weight)
    assert star["outflow_momentum"] / star["outflow_mass"] == pytest.approx(mean_speed, rel=0.0015)
    offset = (places - vector(star, ""))[gas["ejecta"] > 0]
    distance = np.linalg.norm(offset, axis=1)
    assert distance.max() / (0.01 * PC / 40) == pytest.approx(16, abs=0.05)
    assert (abs(offset @ spin) / distance).min() / np.linalg.norm(spin) == pytest.approx(0.75**0.5, abs=0.002)


def bubble_radius(gas):
    """Of a sphere with the volume of the gas that has over half of the shell's pressure."""
    swept = gas.volume[gas["pres"] > 0.5 * np.median(gas["pres"][gas["dens"] > 1.5])].sum()
    return (3 * swept / (4 * np.pi)) ** (1 / 3)


@pytest.mark.slow
def test_a_wind_blows_weavers_bubble(tmp_path):
    """The shock of an adiabatic bubble is at 0.88 (L t^3 / rho)^(1/5) (Weaver et al. 1977)."""
    result = run(
        tmp_path,
        mesh=box(24, 1),
        initial={"density": 1, "pressure": 1e-3},
        gravity={"G": 1e-12, "tolerance": 0.01},
        stars={
            "density": NEVER,
            "bodies": [[1, 0, 0, 0, 0, 0, 0]],
            "winds": True,
            "wind_rate": 0.02,
            "wind_speed": 10,
        },
        time={"end": 0.28},
    )
    gas, history = result.last(), result.history
    assert history["energy"][-1] - history["energy"][0] == pytest.approx(0.28, rel=1e-9)
    assert bubble_radius(gas) == pytest.approx(0.88 * 0.28**0.6, rel=0.06)


def test_a_wind_at_its_top_speed_keeps_its_momentum(tmp_path):
    wind = {"winds": True, "wind_rate": 0.02, "wind_speed": 10, "wind_top_speed": 2}
    history = run(
        tmp_path,
        mesh=box(16, 1),
        initial={"density": 1, "pressure": 1e-3},
        gravity={"G": 1e-12, "tolerance": 0.01},
        stars={"density": NEVER, "bodies": [[1, 0, 0, 0, 0, 0, 0]], **wind},
        time={"end": 0.1},
    ).history
    mass, energy = np.ptp(history["mass"]), np.ptp(history["energy"])
    assert np.sqrt(2 * energy / mass) == pytest.approx(2, rel=1e-8)
    assert np.sqrt(2 * energy * mass) == pytest.approx(0.02 * 10 * 0.1, rel=1e-8)


def test_only_a_massive_star_has_a_wind_and_it_follows_its_luminosity(tmp_path):
    bodies = [[mass * SUN, x * PC, 0.1 * PC, 0, 0, 0, 0] for mass, x in ((40, -4), (7, 4))]
    result = run(
        tmp_path,
        mesh=box(16, 16 * PC),
        initial={"density": MH, "temperature": 100},
        gravity={"G": 1e-20},
        stars={"density": NEVER, "bodies": bodies, "winds": True, "protostars": True},
        time={"end": 1000 * YEAR},
    )
    heavy, light = star_history(result)[-2:]
    assert heavy["luminosity"] / LSUN == pytest.approx(2.3e5, rel=0.05) and light["wind_mass"] == 0
    assert heavy["wind_mass"] / SUN / 1000 == pytest.approx(1e-15 * (heavy["luminosity"] / LSUN) ** 1.5, rel=1e-4)
    energy = 0.5 * heavy["wind_mass"] * 2.6**2 * 2 * G * heavy["m"] / heavy["radius"]
    assert np.ptp(result.history["energy"]) == pytest.approx(energy, rel=1e-5)
    assert np.ptp(result.history["mass"] + result.history["star_mass"]) < 1e-14 * 47 * SUN


def cluster(suns, count=1, **stars):
    bodies = [[suns * SUN, 10 * n * PC, 0, 0, 0, 0, 0] for n in range(count)]
    return {
        "mesh": box(8, 8000 * PC),
        "initial": {"density": MH, "temperature": 100},
        "gravity": {"G": 1e-20},
        "stars": {"density": 1, "efficiency": 0.01, "imf": "kroupa", "bodies": bodies, **stars},
    }


def member_masses(checkpoint):
    with h5py.File(checkpoint) as file:
        return file["natal/notes/stars/member_masses"][()] / SUN


@pytest.mark.parametrize(("suns", "count"), [(1e6, 1), (500, 200)])
def test_members_have_kroupas_number_and_slope_in_heavy_and_light_particles(tmp_path, suns, count):
    masses = np.sort(member_masses(run(tmp_path, **cluster(suns, count), time={"end": 1}).checkpoints[-1]))
    m = np.geomspace(0.08, 100, 100001)
    number = np.where(m < 0.5, (m / 0.5) ** -0.3, (m / 0.5) ** -1.3)
    expected = suns * count * number[m > 8].sum() / (number * m).sum()
    assert len(masses) == pytest.approx(expected, abs=3 * expected**0.5)
    below = (8**-1.3 - masses**-1.3) / (8**-1.3 - 100**-1.3)
    assert abs(below - np.arange(len(masses)) / len(masses)).max() < 1.63 / len(masses) ** 0.5  # Kolmogorov, at 1%


def test_members_explode_one_by_one_and_take_their_light_with_them(tmp_path):
    result = run(tmp_path, **cluster(2000), time={"end": 50 * MYR}, output={"checkpoint_steps": 1, "every": MYR})
    rows, history = star_history(result), result.history
    deaths = np.diff(rows["members"]) < 0
    assert rows["members"][0] == deaths.sum() > 10 and rows["members"][-1] == 0
    assert 3.4 * MYR < rows["time"][1:][deaths][0] < 8 * MYR and 20 * MYR < rows["time"][1:][deaths][-1] < 35 * MYR
    assert np.array_equal(np.diff(rows["luminosity"]) < 0, deaths)
    assert np.diff(history["energy"])[deaths] == pytest.approx(1e51, rel=1e-9)
    thrown = -np.diff(rows["m"])[deaths] / SUN
    assert thrown == pytest.approx(member_masses(result.checkpoints[0]) - 1.4, rel=1e-6)


def test_members_give_the_rays_their_photons(tmp_path):
    sections = cluster(1e6) | {"mesh": box(8, 8 * PC), "chemistry": {"network": "hydrogen"}, "time": {"end": 1}}
    photons = run(tmp_path, **sections).history["photons_emitted"][-1]
    assert photons == pytest.approx(1e6 * 4.4e46, rel=0.08)  # three standard deviations of such a sample


@pytest.mark.slow
def test_new_particles_with_members_and_winds_change_no_bit_with_ranks_or_a_restart(tmp_path):
    sections = {
        "mesh": box(16, 160 * PC, block=[4] * 3),
        "refine": {"levels": 1, "when": "r < 10 * pc"},
        "fluid": {"sound_speed": 5 * KM},
        "initial": {"density": "(r < 10 * pc ? 300 : 10) * mH", "magnetic_field": [0, 0, 1e-6]},
        "gravity": {"G": "G"},
        "stars": {"density": 100 * MH, "efficiency": 5, "particle_mass": 300 * SUN, "softening": 1, "imf": "kroupa"}
        | {"winds": True, "supernova_age": "3 * Myr * Msun / star_mass"},
        "time": {"steps": 12},
        "output": {"checkpoint_steps": 6},
        "run": {"precision": "single"},
    }
    one = run(tmp_path, **sections)
    rows = star_history(one)
    saved = rows[(rows["step"] == 6) & (rows["members"] > 0)]
    later = rows[(rows["step"] == 12) & np.isin(rows["id"], saved["id"])]
    assert later["members"].sum() < saved["members"].sum() and later["wind_mass"].sum() > saved["wind_mass"].sum() > 0
    assert np.ptp(one.history["mass"] + one.history["star_mass"]) < 1e-6 * one.history["mass"][0]
    assert_same_on_other_ranks_and_after_a_restart(tmp_path, one, sections)


PARTICLES = "stars.outflow_fraction=0", "stars.efficiency=0.1"


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["stars.accretion_radius=1"], "stars.accretion_radius must be from 2 to 16"),
        (["stars.accretion_radius=8", "stars.outflow_radius=9"], "stars.outflow_radius must be from 10 to 32"),
        ([*PARTICLES, "stars.accretion_radius=3"], "stars.accretion_radius needs sinks"),
        ([*PARTICLES, "stars.protostars=true"], "stars.protostars needs sinks"),
        ([*PARTICLES, "stars.winds=true"], "stars.winds needs stars.imf"),
        (["stars.outflow_law=enso"], 'did you mean "enzo"'),
        (["stars.outflow_law=enzo", "stars.outflow_speed=1"], "exclude each other"),
        (["stars.outflow_spin=2"], "stars.outflow_spin must be from 0 to 1"),
        (["stars.wind_rate=1"], "has no effect without stars.winds"),
        (["stars.imf=kroupa"], "has no effect without stars.efficiency"),
        (["stars.terminal_momentum=true"], "has no effect without stars.supernova_age"),
    ],
)
def test_bad_feedback_is_refused(overrides, message):
    assert message in natal("check", example("cluster"), "mesh.cells=[32,32,32]", *overrides, status=2).stderr


@pytest.mark.parametrize("key", ["outflow_radius=9", "outflow_angle=20", "outflow_axis=spin"])
def test_an_outflow_key_without_outflows_is_named(tmp_path, key):
    gas = {"mesh": {"cells": [16] * 3}, "initial": {"density": 1, "pressure": 1}, "time": {"steps": 1}}
    problem = write_problem(tmp_path / "problem.toml", **gas, gravity={"G": 1}, stars={"density": 10})
    notice = f"stars.{key.partition('=')[0]} does nothing"
    idle = natal("check", problem, f"stars.{key}")
    assert notice in idle.stdout + idle.stderr
    blowing = natal("check", problem, f"stars.{key}", "stars.outflow_speed=1", "stars.outflow_fraction=0.1")
    assert notice not in blowing.stdout + blowing.stderr


@pytest.mark.parametrize(
    "override", ["protostars=true", "winds=true", "outflow_law=enzo", "imf=kroupa stars.efficiency=0.1"]
)
def test_laws_in_cgs_are_refused_in_other_units(tmp_path, override):
    sections = {"fluid": {"sound_speed": 1}, "initial": {"density": 1}, "gravity": {"G": 1}, "time": {"end": 1}}
    problem = write_problem(tmp_path / "p.toml", mesh=box(16, 1), stars={"density": 2}, **sections)
    error = natal("check", problem, *f"stars.{override}".split(), status=2).stderr
    assert f"stars.{override.split('=')[0]} is for a problem in cgs" in error


def test_the_wind_of_an_old_star_starts_with_short_steps(tmp_path):
    wind = {"winds": False, "wind_rate": 0.02, "wind_speed": 10}
    result = run(
        tmp_path,
        mesh=box(16, 1),
        initial={"density": 1, "pressure": 1e-6},
        gravity={"G": 1e-12, "tolerance": 0.01},
        stars={"density": NEVER, "bodies": [[1, 0, 0, 0, 0, 0, 0]], **wind},
        time={"end": 5, "cfl": 0.3},
    )
    calm = len(result.history)
    natal("run", result.folder, "stars.winds=true", "time.end=5.01", "--device", DEVICE)
    assert Run(result.folder).history["dt"][calm] == pytest.approx(0.3 / 16 / 10)
