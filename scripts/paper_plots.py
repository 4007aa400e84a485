"""Draws the figures of the manual's reproductions from docs/results, which paper_results.py fills."""

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.figure import Figure
from paper_results import RESULTS, Column, read

PICTURES = RESULTS.parent / "pictures"
CLUMPS = {"gas": "gas alone", "field": "with the field", "outflows": "with field and outflows"}


def cluster_histories(runs: list[tuple[str, str, str]]) -> Figure:
    """Each run has the name of its table, the format of its lines and a label."""
    figure, panels = plt.subplots(2, 2, figsize=(9, 6.4), sharex=True, layout="constrained")
    quantities = {
        "suns": "mass in stars (suns)",
        "stars": "stars",
        "largest_suns": "largest star (suns)",
        "rms_km_s": "rms speed of the gas (km/s)",
    }
    for name, style, label in runs:
        run = read(RESULTS / f"{name}.csv")
        for panel, (column, title) in zip(panels.flat, quantities.items(), strict=True):
            panel.plot(run["myr"], run[column], style, label=label)
            panel.set_ylabel(title)
    panels[0, 0].legend(frameon=False, fontsize="small", loc="upper left")
    for panel in panels[1]:
        panel.set_xlabel("time (Myr)")
    return figure


def cluster_history() -> Figure:
    return cluster_histories([(f"ngc1333_2048_{case}", "-", label) for case, label in CLUMPS.items()])


def cluster_sinks() -> Figure:
    rules = {"enzo": "Enzo's rule", "checked": "checked births", "merging": "checked, and bound pairs merge"}
    coarse = [
        (f"ngc1333_{cells}_{rule}", f"C{colour}{style}", f"{label}, {cells}³")
        for colour, (rule, label) in enumerate(rules.items())
        for cells, style in ((512, "--"), (256, ":"))
    ]
    return cluster_histories([("ngc1333_2048_gas", "C0-", "Enzo's rule, 2048³"), *coarse])


def cluster() -> Figure:
    figure, panels = plt.subplots(
        1, len(CLUMPS), figsize=(1.5 + 3.5 * len(CLUMPS), 3.9), sharey=True, layout="constrained"
    )
    for panel, (case, label) in zip(panels, CLUMPS.items(), strict=True):
        column = np.load(RESULTS / f"ngc1333_2048_{case}_column.npy").T.astype(float)
        shown = panel.imshow(column, origin="lower", extent=(-1, 1, -1, 1), cmap="inferno", vmin=-1.7, vmax=0.3)
        stars = read(RESULTS / f"ngc1333_2048_{case}_stars.csv")
        panel.scatter(stars["x_pc"], stars["z_pc"], s=2 * np.sqrt(stars["suns"]) + 1, c="cyan", lw=0)
        panel.set(title=label, xlabel="x (pc)")
    panels[0].set_ylabel("z (pc)")
    figure.colorbar(shown, label="log column (g/cm²)")
    return figure


def driven_cloud() -> Figure:
    """It also prints each run's share of stars in a free-fall time, while that share goes from 1% to 10%."""
    suns, free_fall_myr = 388, 1.16

    def rate(name: str) -> float:
        run = read(RESULTS / f"{name}.csv")
        first, last = np.interp([0.01 * suns, 0.1 * suns], run["suns"], run["myr"])
        share = float(0.09 * free_fall_myr / (last - first))
        print(f"{name}: {share:.3f}, from {first:.2f} to {last:.2f} Myr")
        return share

    figure, (shares, speeds, rates) = plt.subplots(1, 3, figsize=(11, 3.6), layout="constrained")
    cases = {"gas": "gas alone", "field": "with the field", "jets": "with jets too"}
    for case, label in cases.items():
        run = read(RESULTS / f"driven_512_{case}.csv")
        shares.plot(run["myr"], 100 * run["suns"] / suns, label=label)
        speeds.plot(run["myr"], run["rms_km_s"])
    for seed in range(1, 9):
        names = [f"driven_64_{case}_{seed}" for case in cases]
        coarse = rates.plot([rate(name) for name in names if (RESULTS / f"{name}.csv").exists()], ".-", c="0.6", lw=0.8)
    fine = rates.plot([rate(f"driven_512_{case}") for case in cases], "ko-")
    published = rates.plot(2, 0.04, "C3*", ms=10)
    rates.legend([*fine, *coarse, *published], ["512³", "64³, eight seeds", "Federrath"], frameon=False)
    rates.set(ylabel="share in a free-fall time", yscale="log", xlim=(-0.3, 2.3))
    rates.set_xticks(range(3), list(cases.values()))
    shares.set(xlabel="time with gravity (Myr)", ylabel="mass in stars (%)", ylim=(0, None))
    speeds.set(xlabel="time with gravity (Myr)", ylabel="rms speed of the gas (km/s)", ylim=(0, None))
    shares.legend(frameon=False, fontsize="small", loc="upper right")
    return figure


def chabrier(suns: Column) -> Column:
    """Single stars in a decade of mass (Chabrier 2005), not normalised."""
    lognormal = np.exp(-(np.log10(np.minimum(suns, 1) / 0.2) ** 2) / (2 * 0.55**2))
    return np.asarray(lognormal * np.maximum(suns, 1) ** -1.35)


def mass_function() -> Figure:
    """The seeds of a resolution are pooled. It also prints the half-mass star, and the likeliest slope above 5 suns."""
    figure, (function, medians) = plt.subplots(1, 2, figsize=(10, 4), width_ratios=(3, 2), layout="constrained")
    decades = np.linspace(-2, 2, 401)
    observed = chabrier(10**decades)
    observed *= 100 / np.trapezoid(observed * 10**decades, decades)
    function.loglog(10**decades, observed, "k--", lw=0.8, label="Chabrier")
    edges = np.arange(-2, 2.1, 0.25)
    cases = {"400au_?": "cells of 400 au", "800au_?": "800 au", "800au_outflows": "800 au with outflows"}
    for colour, (pattern, case) in enumerate(cases.items()):
        names = [path.stem for path in sorted(RESULTS.glob(f"mass_function_{pattern}.csv"))]
        suns = np.concatenate([read(RESULTS / f"{name}_masses.csv")["suns"] for name in names])
        counts, per_star = np.histogram(np.log10(suns), edges)[0], 100 / (suns.sum() * np.diff(edges))
        label = f"{case}, {len(suns)} stars"
        function.stairs(counts * per_star, 10**edges, color=f"C{colour}", label=label)
        middles = 10 ** (edges[1:] - np.diff(edges) / 2)
        function.errorbar(middles, counts * per_star, np.sqrt(counts) * per_star, fmt=f"C{colour}", ls="", lw=0.8)
        for name in names:
            run = read(RESULTS / f"{name}.csv")
            medians.plot(run["suns"], run["median_suns"], f"C{colour}")
        heavy = np.log(suns[suns > 5] / 5)
        slope = -1 / heavy.mean()
        half_mass = np.interp(suns.sum() / 2, np.cumsum(np.sort(suns)), np.sort(suns))
        print(f"{label}: median {np.median(suns):.2f}, half-mass {half_mass:.1f}", end=", ")
        print(f"slope {slope:.2f} +- {-slope / np.sqrt(len(heavy)):.2f}")
    function.set(xlabel="mass (suns)", ylabel="stars in a decade, for 100 suns in stars", ylim=(0.1, 500))
    function.legend(frameon=False, fontsize="small", loc="upper right")
    medians.set(xlabel="mass in stars (suns)", ylabel="median star (suns)", ylim=(0, None))
    return figure


def heated_cloud() -> Figure:
    figure, rows = plt.subplots(2, 3, figsize=(11, 6.4), layout="constrained")
    titles = {"cloud": "2,000 suns, with cells of 800 au", "piece": "30 suns, with cells of 100 au"}
    for (size, title), (heat, count, masses) in zip(titles.items(), rows, strict=True):
        for case, label in {"heated": "with starlight", "unheated": "without"}.items():
            run = read(RESULTS / f"{size}_{case}.csv")
            heat.plot(run["kyr"], run["dense_kelvin"], label=label)
            count.plot(run["suns"], run["stars"])
            suns = read(RESULTS / f"{size}_{case}_masses.csv")["suns"]
            masses.step([suns[0], *suns], np.arange(len(suns) + 1), where="post")
        heat.set(xlabel="time (kyr)", ylabel="temperature of the dense gas (K)", ylim=(0, None))
        count.set(title=title, xlabel="mass in stars (suns)", ylabel="stars", ylim=(0, None))
        masses.set(xlabel="mass (suns)", ylabel="stars up to that mass, at the end", xscale="log", ylim=(0, None))
    rows[0, 0].legend(frameon=False)
    return figure


def protostellar_disc() -> Figure:
    figure, ((radius, mass, field), (edge, face, plateau)) = plt.subplots(2, 3, figsize=(11, 6.4), layout="constrained")
    runs = {"ideal": "ideal", "diffusing": "diffusing", "small_grains": "with small grains"}
    for colour, (name, label) in enumerate(runs.items()):
        run = read(RESULTS / f"disc_{name}.csv")
        radius.plot(run["kyr"], run["radius_au"], label=label)
        mass.plot(run["kyr"], run["disc_suns"], label=label)
        field.plot(run["kyr"], run["dense_gauss"])
        field.plot(run["kyr"], run["disc_gauss"], f"C{colour}", lw=0.6, alpha=0.6)
    for name in ("ideal", "diffusing"):
        bins = read(RESULTS / f"disc_{name}_field.csv")
        plateau.loglog(bins["density"], bins["gauss"])
    run = read(RESULTS / "disc_diffusing.csv")
    expected = 18 * (run["dense_gauss"] / 0.1) ** (-4 / 9) * (run["dense_suns"] / 0.1) ** (1 / 3)
    law = radius.plot(run["kyr"], expected, "k--", lw=0.8)
    radius.legend(law, ["Hennebelle et al."], frameon=False, loc="lower right")
    radius.set(xlabel="time (kyr)", ylabel="radius of the circling gas (au)", yscale="log", ylim=(5, 400))
    mass.set(xlabel="time (kyr)", ylabel="its mass (suns)", ylim=(0, 0.06))
    mass.legend(frameon=False)
    field.set(xlabel="time (kyr)", ylabel="mean field (gauss)", yscale="log", ylim=(0.015, 4))
    field.legend(
        field.lines[2:4], ["of the core", "of the disc"], frameon=False, loc="lower left", ncols=2, fontsize="small"
    )
    for panel in (field, plateau):
        published = panel.axhline(0.1, color="k", ls="--", lw=0.8)
    plateau.legend([published], ["Masson et al."], frameon=False, loc="lower right")
    plateau.set(xlabel="density (g/cm³)", ylabel="mean field at 30 kyr (gauss)", xlim=(1e-18, 5e-9))
    views = {"edge": (edge, "z", 25, "density (g/cm³)"), "face": (face, "y", 30, "column (g/cm²)")}
    for name, (panel, axis, kyr, quantity) in views.items():
        values = np.load(RESULTS / f"disc_diffusing_{name}.npy").T.astype(float)
        shown = panel.imshow(values, origin="lower", extent=(-150, 150, -150, 150), cmap="inferno")
        panel.set(title=f"diffusing, {kyr} kyr", xlabel="x (au)", ylabel=f"{axis} (au)")
        figure.colorbar(shown, label=f"log {quantity}", shrink=0.7)
    return figure


def first_core() -> Figure:
    figure, (track, growth) = plt.subplots(1, 2, figsize=(9, 3.8), layout="constrained")
    for name, label in {"first_core": "natal, with a gamma of 5/3", "first_core_diatomic": "with 7/5"}.items():
        run = read(RESULTS / f"{name}.csv")
        track.loglog(run["density"], run["kelvin"], label=label)
        opaque = run["density"] > 1e-13
        years = run["years"] - np.interp(1e-12, run["density"], run["years"])
        growth.plot(years[opaque], run["core_suns"][opaque])
    corners = np.array([1e-18, 2.5e-16, 3.84e-13, 3e-9])
    kelvin = 11.1 * np.cumprod([1, *(corners[1:] / corners[:-1]) ** [0, 0.1, 0.4]])
    track.plot(corners, kelvin, "k--", lw=0.8, label="Federrath's fit to Masunaga & Inutsuka")
    track.plot(2e-10, 170, "ko", label="Larson")
    track.set(xlabel="central density (g/cm³)", ylabel="central temperature (K)")
    track.legend(frameon=False, fontsize="small", loc="upper left")
    growth.set(xlabel="time since 1e-12 g/cm³ (years)", ylabel="mass of the core (suns)", ylim=(0, None))
    return figure


def galactic_disc() -> Figure:
    figure, panels = plt.subplot_mosaic(
        [["column", "temperature", "height", "flow"], ["column", "temperature", "speed", "shares"]],
        figsize=(11, 6.4),
        width_ratios=(1, 1, 3, 3),
        layout="constrained",
    )
    for image, label in {"column": "log column (g/cm²)", "temperature": "log temperature (K)"}.items():
        values = np.load(RESULTS / f"galactic_disc_{image}.npy").T.astype(float)
        shown = panels[image].imshow(values, origin="lower", extent=(0, 0.5, -2, 2), cmap="inferno")
        figure.colorbar(shown, label=label, aspect=50)
    panels["column"].set(xlabel="x (kpc)", ylabel="z (kpc)")
    panels["temperature"].set(xlabel="x (kpc)", yticklabels=[])
    run = read(RESULTS / "galactic_disc.csv")
    curves = {
        "height": ("rms height (pc)", {"rms_height_pc": ""}),
        "speed": ("rms vertical speed (km/s)", {"rms_km_s": ""}),
        "flow": ("outflow (suns a year)", {"suns_a_year_500_pc": "at 500 pc", "suns_a_year_1_kpc": "at 1 kpc"}),
        "shares": (
            "share",
            {"molecular_share": "H2, by mass", "hot_share": "hot, by volume", "hot_share_near": "hot, within 250 pc"},
        ),
    }
    for panel, (title, columns) in curves.items():
        for column, label in columns.items():
            panels[panel].plot(run["myr"], run[column], label=label)
        panels[panel].set(xlabel="time (Myr)", ylabel=title, ylim=(0, None))
        if len(columns) > 1:
            panels[panel].legend(frameon=False, fontsize="small")
    return figure


def galactic_phases() -> Figure:
    """It also prints the height that holds half of the mass."""
    figure, (phases, profile, flow) = plt.subplots(1, 3, figsize=(11, 3.6), layout="constrained")
    bins = read(RESULTS / "galactic_disc_phases.csv")
    shown = phases.scatter(bins["density"], bins["kelvin"], c=np.log10(bins["share"]), marker="s", s=24, lw=0, vmin=-6)
    figure.colorbar(shown, label="log share of the mass")
    phases.set(xlabel="density (g/cm³)", ylabel="temperature (K)", xscale="log", yscale="log")
    for name, cells in {"galactic_disc": "7.8 pc", "galactic_disc_coarse": "31 pc"}.items():
        layer, run = read(RESULTS / f"{name}_layer.csv"), read(RESULTS / f"{name}.csv")
        label = f"cells of {cells}, {1.5 * run['myr'][-1] - 0.5 * run['myr'][-2]:.0f} Myr"
        profile.stairs(layer["density"], [0, *layer["upper_pc"]], baseline=None, label=label)
        flow.plot(run["myr"], run["suns_a_year_1_kpc"])
        print(f"{label}: half of the mass is within {np.interp(-0.5, -layer['above'], layer['lower_pc']):.0f} pc")
    profile.set(xlabel="height (pc)", ylabel="mean density (g/cm³)", yscale="log")
    profile.legend(frameon=False, fontsize="small")
    flow.set(xlabel="time (Myr)", ylabel="outflow at 1 kpc (suns a year)", ylim=(0, None))
    return figure


if __name__ == "__main__":
    for draw in (
        cluster,
        cluster_history,
        cluster_sinks,
        driven_cloud,
        mass_function,
        heated_cloud,
        protostellar_disc,
        first_core,
        galactic_disc,
        galactic_phases,
    ):
        draw().savefig(PICTURES / f"{draw.__name__}.png", dpi=90)
