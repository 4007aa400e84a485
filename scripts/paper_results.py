"""Reduces a run of examples/papers to the small tables in docs/results, from which paper_plots.py draws.

.venv/bin/python scripts/paper_results.py cluster runs/ngc1333_gas ngc1333_2048_gas
.venv/bin/python scripts/paper_results.py cluster_view runs/ngc1333_gas ngc1333_2048_gas
.venv/bin/python scripts/paper_results.py cluster runs/driven_jets driven_512_jets
.venv/bin/python scripts/paper_results.py mass_function runs/mass_function mass_function_400au_1
.venv/bin/python scripts/paper_results.py disc runs/disc_diffusing disc_diffusing
.venv/bin/python scripts/paper_results.py core runs/first_core first_core
.venv/bin/python scripts/paper_results.py galaxy runs/galactic_disc galactic_disc
.venv/bin/python scripts/paper_results.py heated runs/cloud_heated cloud_heated
"""

import argparse
from pathlib import Path

import h5py
import numpy as np
from numpy.typing import NDArray

RESULTS = Path(__file__).resolve().parents[1] / "docs" / "results"
SUN, AU, PARSEC, YEAR, KM = 1.98841e33, 1.495978707e13, 3.0856775815e18, 3.15576e7, 1e5
GAUSS = (4 * np.pi) ** -0.5
ROWS = 80
Column = NDArray[np.float64]


def read(path: Path) -> dict[str, Column]:
    table = np.genfromtxt(path, delimiter=",", names=True, ndmin=1)
    return {name: table[name] for name in table.dtype.names or ()}


def write(name: str, **columns: Column) -> None:
    rows = np.column_stack(list(columns.values()))
    np.savetxt(RESULTS / f"{name}.csv", rows, fmt="%.5g", delimiter=",", header=",".join(columns), comments="")


def keep_last_image(folder: Path, image: str, name: str, number: str = "*") -> None:
    """As its logarithm."""
    with h5py.File(max(folder.glob(f"{image}_{number}.h5"))) as file:
        np.save(RESULTS / f"{name}_{image}.npy", np.log10(file["image"][()]).astype(np.float16))


def stars_near(folder: Path, myr: float) -> dict[str, Column]:
    """The listing in stars.csv that is nearest to that time."""
    stars = read(folder / "stars.csv")
    nearest = stars["time"][np.argmin(abs(stars["time"] - myr * 1e6 * YEAR))]
    return {name: column[stars["time"] == nearest] for name, column in stars.items()}


def cluster(folder: Path, name: str, share: float = 1 / 3) -> None:
    """Until that share of the gas is stars, or the run ends."""
    history, stars = read(folder / "history.csv"), read(folder / "stars.csv")
    time, in_stars = history["time"], history["star_mass"]
    times = np.linspace(0, np.interp(share * history["mass"][0], np.maximum.accumulate(in_stars), time), ROWS)
    listed = np.unique(stars["time"])
    masses = [stars["m"][stars["time"] == when] / SUN for when in listed]
    last_listed = np.searchsorted(listed, times * (1 + 1e-12), side="right")  # 0 before the first
    write(
        name,
        myr=times / (1e6 * YEAR),
        stars=np.interp(times, time, history["stars"]).round(),
        suns=np.interp(times, time, in_stars) / SUN,
        largest_suns=np.array([0, *map(np.max, masses)])[last_listed],
        median_suns=np.array([0, *map(np.median, masses)])[last_listed],
        rms_km_s=np.interp(times, time, np.sqrt(2 * history["kinetic_energy"] / history["mass"])) / KM,
    )


def cluster_view(folder: Path, name: str) -> None:
    """The column density at 0.7 Myr on 256^2 pixels, and the stars."""
    with h5py.File(folder / "column_0014.h5") as file:
        image = file["image"][()]
    column = image.reshape(256, len(image) // 256, 256, -1).mean(axis=(1, 3))
    np.save(RESULTS / f"{name}_column.npy", np.log10(column).astype(np.float16))
    stars = stars_near(folder, 0.7)
    write(f"{name}_stars", suns=stars["m"] / SUN, x_pc=stars["x"] / PARSEC, z_pc=stars["z"] / PARSEC)


def mass_function(folder: Path, name: str) -> None:
    """The masses are those of the listing that is nearest to the table's end."""
    cluster(folder, name, 0.15)
    write(f"{name}_masses", suns=np.sort(stars_near(folder, read(RESULTS / f"{name}.csv")["myr"][-1])["m"]) / SUN)


def heated(folder: Path, name: str) -> None:
    """A newborn sink's jet heats its cells for a step, so each temperature is a median of eleven steps."""
    history, stars = read(folder / "history.csv"), read(folder / "stars.csv")
    listed = np.unique(stars["time"])
    times = listed[np.unique(np.linspace(0, len(listed) - 1, ROWS).astype(int))]
    masses = [stars["m"][stars["time"] == when] / SUN for when in times]
    nearest = np.argsort(abs(history["time"] - times[:, np.newaxis]))[:, :11]

    def at_times(column: str) -> Column:
        return np.asarray(np.interp(times, history["time"], history[column]))

    write(
        name,
        kyr=times / (1e3 * YEAR),
        stars=np.array([*map(len, masses)]),
        suns=at_times("star_mass") / SUN,
        dense_kelvin=np.median(
            history["dense_mass_times_temperature"][nearest] / history["dense_mass"][nearest], axis=1
        ),
        ionised_suns=at_times("ionised_mass") / SUN,
    )
    write(f"{name}_masses", suns=np.sort(masses[-1]))


def disc(folder: Path, name: str) -> None:
    history = read(folder / "history.csv")
    formed = history["disc_mass"] > 1e-3 * SUN
    time, mass = history["time"][formed], history["disc_mass"][formed]
    times = np.linspace(time[0], time[-1], ROWS)
    columns = {
        "radius_au": np.sqrt(2 * history["disc_moment"][formed] / mass) / AU,
        "disc_suns": mass / SUN,
        "disc_gauss": history["disc_field"][formed] / mass,
        "dense_suns": history["core_mass"][formed] / SUN,
        "dense_gauss": history["core_field"][formed] / history["core_mass"][formed],
        "added_suns": history["added_mass"][formed] / SUN,
    }
    write(name, kyr=times / (1e3 * YEAR), **{key: np.interp(times, time, values) for key, values in columns.items()})


def disc_field(folder: Path, name: str) -> None:
    """It needs the field.csv of docs/protostellar-disc.md."""
    bins = read(folder / "field.csv")
    density, field = np.sqrt(bins["x_lower"] * bins["x_upper"]), np.sqrt(bins["y_lower"] * bins["y_upper"]) / GAUSS
    densities = np.unique(density[bins["total"] > 0])
    means = [np.average(field[density == each], weights=bins["total"][density == each]) for each in densities]
    write(f"{name}_field", density=densities, gauss=np.array(means))


def disc_views(folder: Path, name: str) -> None:
    keep_last_image(folder, "edge", name, "0025")
    keep_last_image(folder, "face", name)


def core(folder: Path, name: str) -> None:
    """A row for each twentieth of a decade in density that the history has."""
    history = read(folder / "history.csv")
    rows = np.unique(np.floor(20 * np.log10(history["max_density"])), return_index=True)[1]
    rows = np.union1d(rows, [len(history["time"]) - 1])
    history = {column: values[rows] for column, values in history.items()}
    write(
        name,
        years=history["time"] / YEAR,
        density=history["max_density"],
        kelvin=history["weighted_temperature"] / history["weight"],
        core_suns=history["core_mass"] / SUN,
        core_au=np.cbrt(history["core_volume"] / (4 / 3 * np.pi)) / AU,
    )


def galaxy(folder: Path, name: str) -> None:
    """Each row is a mean over its span of time. It needs the phases.csv and layer.csv of docs/galactic-disc.md."""
    history = read(folder / "history.csv")
    time, mass = history["time"], history["mass"]
    edges = np.linspace(0, time[-1], ROWS + 1)

    def means(values: Column) -> Column:
        integral = np.cumsum(np.diff(time, prepend=0) * values)
        return np.diff(np.interp(edges, time, integral)) / np.diff(edges)

    write(
        name,
        myr=(edges[1:] + edges[:-1]) / (2e6 * YEAR),
        rms_height_pc=np.sqrt(means(history["mass_times_z_squared"] / mass)) / PARSEC,
        rms_km_s=np.sqrt(means(history["mass_times_vz_squared"] / mass)) / KM,
        molecular_share=means(history["molecular_mass"] / mass),
        hot_share=means(history["hot_share"]),
        hot_share_near=means(history["hot_share_near"]),
        suns_a_year_500_pc=means(history["flow_up"] + history["flow_down"]) * YEAR / SUN,
        suns_a_year_1_kpc=means(history["flow_far_up"] + history["flow_far_down"]) * YEAR / SUN,
    )
    for image in ("column", "temperature"):
        keep_last_image(folder, image, name)

    bins = read(folder / "phases.csv")
    filled = {column: values[bins["fraction"] > 1e-7] for column, values in bins.items()}
    density, kelvin = (np.sqrt(filled[f"{axis}_lower"] * filled[f"{axis}_upper"]) for axis in "xy")
    write(f"{name}_phases", density=density, kelvin=kelvin, share=filled["fraction"])

    layer = read(folder / "layer.csv")
    above = np.cumsum((layer["mean"] * layer["weight"])[::-1])[::-1]
    write(
        f"{name}_layer", lower_pc=layer["lower"], upper_pc=layer["upper"], density=layer["mean"], above=above / above[0]
    )


def main() -> None:
    reducers = (cluster, cluster_view, mass_function, heated, disc, disc_field, disc_views, core, galaxy)
    kinds = {kind.__name__: kind for kind in reducers}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("kind", choices=kinds)
    parser.add_argument("folder", type=Path)
    parser.add_argument("name")
    arguments = parser.parse_args()
    kinds[arguments.kind](arguments.folder, arguments.name)


if __name__ == "__main__":
    main()
