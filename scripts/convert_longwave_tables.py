#!/usr/bin/env python3
"""Makes data/longwave/g256.h5 and g128.h5 from RRTMGP's tables.

    micromamba create -p rrtmgp -c conda-forge --no-deps rte_rrtmgp==v1.9.0
    scripts/convert_longwave_tables.py rrtmgp/share/rte-rrtmgp data/longwave

data/longwave/README.md describes the result.
"""

import argparse
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

BANDS, SLOTS = 16, 16  # a band's g-points are padded with zeros to SLOTS
AVOGADRO = 6.02214076e23  # per mole instead of per molecule, so that coefficients are normal single-precision numbers
HOTTEST = 2000  # K
CREDIT = "RRTMGP (Pincus, Mlawer & Delamere 2019), from rte_rrtmgp 1.9.0; BSD 3-clause, see LICENSE"


def strings(dataset: Array) -> list[str]:
    return [b"".join(row).decode().strip() for row in dataset[:]]


def padded(values: Array) -> Array:
    return np.pad(values, [(0, 0)] * (values.ndim - 1) + [(0, SLOTS - values.shape[-1])])


def shortened(values: Array) -> Array:
    """Rounds to 16 significant bits, which leaves a byte in four for the compressor to drop."""
    fraction, exponent = np.frexp(values)
    return np.asarray(np.ldexp(np.round(fraction * 2**16), exponent - 16))


def major_gases(source: h5py.File) -> dict[str, Array]:
    both = np.stack([source["kmajor"][:] * AVOGADRO, source["plank_fraction"][:]], axis=-2)
    limits = source["bnd_limits_gpt"][:]
    keys = source["key_species"][:]
    keys[(keys == 0).all(axis=-1)] = 2
    reference = source["vmr_ref"][:]
    ratios = [[reference[:, a, region] / reference[:, b, region] for region, (a, b) in enumerate(k)] for k in keys]
    return {
        "g_points": limits[:, 1] - limits[:, 0] + 1,
        "major": shortened(np.stack([padded(both[..., first - 1 : last]) for first, last in limits])),
        "key_absorbers": keys,
        "key_ratio": np.array(ratios),
    }


def minor_gases(source: h5py.File) -> dict[str, Array]:
    gases = ["dry air", *strings(source["gas_names"])]
    gas_of = dict(zip(strings(source["identifier_minor"]), strings(source["gas_minor"]), strict=True))
    band_starts = list(source["bnd_limits_gpt"][:, 0])
    continua: list[tuple[int, int, int]] = []
    entries = []
    for region, name in enumerate(["lower", "upper"]):
        coefficients = source[f"kminor_{name}"][:] * AVOGADRO
        partners = strings(source[f"scaling_gas_{name}"])
        for n, identifier in enumerate(strings(source[f"minor_gases_{name}"])):
            absorber = gases.index(gas_of[identifier])
            if source[f"minor_scales_with_density_{name}"][n]:
                partner = gases.index(partners[n]) if partners[n] else 0
                continuum = (absorber, partner, int(source[f"scale_by_complement_{name}"][n]))
                if continuum not in continua:
                    continua.append(continuum)
                absorber = len(gases) + continua.index(continuum)
            first, last = source[f"minor_limits_gpt_{name}"][n]
            start = source[f"kminor_start_{name}"][n] - 1
            table = padded(coefficients[..., start : start + last - first + 1])
            entries.append((2 * band_starts.index(first) + region, absorber, table))
    entries.sort(key=lambda entry: entry[0])
    groups, absorbers, tables = zip(*entries, strict=True)
    return {
        "minor": np.stack(tables),
        "minor_absorber": np.array(absorbers),
        "minor_start": np.searchsorted(groups, np.arange(2 * BANDS + 1)),
        "continua": np.array(continua),
    }


def planck(source: h5py.File) -> Array:
    """Radiance in each band at every whole kelvin: RRTMGP's from 160 to 355 K, and Planck's law beyond."""
    kelvin = np.maximum(np.arange(HOTTEST + 1.0), 5)[:, None]
    nodes, weights = np.polynomial.legendre.leggauss(64)
    table = np.zeros((BANDS, HOTTEST + 1))
    for band, (low, high) in enumerate(source["bnd_limits_wavenumber"][:]):
        wavenumber = low + (high - low) * (nodes + 1) / 2
        boltzmann = np.exp(-1.438776877 * wavenumber / kelvin)
        table[band] = 1.191042972e-8 * wavenumber**3 * boltzmann / (1 - boltzmann) @ weights * (high - low) / 2
    coldest, hottest = source["temp_ref"][:][[0, -1]].astype(int)
    published = source["totplnk"][:]
    assert np.allclose(table[:, coldest : hottest + 1], published, rtol=2e-3)
    table[:, coldest : hottest + 1] = published
    return np.maximum(table, 1e-12)


def clouds(source: h5py.File) -> dict[str, Array]:
    medium_roughness = 1
    return {
        "liquid": np.stack([source["extliq"][:], source["ssaliq"][:]], axis=-1),
        "ice": np.stack([source["extice"][medium_roughness], source["ssaice"][medium_roughness]], axis=-1),
        "liquid_radius": np.array([source["radliq_lwr"][()], source["radliq_upr"][()]]),
        "ice_diameter": np.array([source["diamice_lwr"][()], source["diamice_upr"][()]]),
    }


def convert(folder: Path, g_points: int, output: Path) -> None:
    with (
        h5py.File(folder / f"rrtmgp-gas-lw-g{g_points}.nc") as gas,
        h5py.File(folder / "rrtmgp-clouds-lw-bnd.nc") as cloud,
        h5py.File(output, "w") as result,
    ):
        tables = {
            **major_gases(gas),
            **minor_gases(gas),
            **clouds(cloud),
            "planck": planck(gas),
            "temperature": gas["temp_ref"][:],
            "pressure": gas["press_ref"][:],
            "tropopause": np.array([gas["press_ref_trop"][()]]),
        }
        for name, values in tables.items():
            stored = values.astype("f4" if values.dtype.kind == "f" else "i4")
            stored[np.abs(stored) < np.finfo("f4").tiny] = 0
            packing = {"chunks": (1, *stored.shape[1:]), "shuffle": True, "compression": "gzip", "compression_opts": 9}
            result.create_dataset(name, data=stored, track_times=False, **(packing if stored.size > 1e4 else {}))
        result.attrs["credit"] = np.bytes_(CREDIT)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("source", type=Path, help="the folder of rrtmgp-gas-lw-g256.nc and its kin")
    parser.add_argument("output", type=Path, help="the folder to write to")
    arguments = parser.parse_args()
    for count in (256, 128):
        convert(arguments.source, count, arguments.output / f"g{count}.h5")
