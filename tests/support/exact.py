"""Exact solutions."""

import numpy as np
from scipy.optimize import brentq


def riemann_density(left, right, gamma, speeds):
    """The density at x / t = `speeds` between two states (density, velocity, pressure); Toro (2009), chapter 4."""

    def velocity_jump(p, state):
        density, _, pressure = state
        if p > pressure:
            return (p - pressure) * np.sqrt(2 / (density * ((gamma + 1) * p + (gamma - 1) * pressure)))
        return 2 * np.sqrt(gamma * pressure / density) / (gamma - 1) * ((p / pressure) ** (0.5 - 0.5 / gamma) - 1)

    p = brentq(lambda p: velocity_jump(p, left) + velocity_jump(p, right) + right[1] - left[1], 1e-14, 1e8)
    contact = left[1] - velocity_jump(p, left)

    def left_of_contact(state, s):
        density, velocity, pressure = state
        sound = np.sqrt(gamma * pressure / density)
        if p > pressure:
            shock = velocity - np.sqrt(((gamma + 1) * p + (gamma - 1) * pressure) / (2 * density))
            compression = ((gamma + 1) * p + (gamma - 1) * pressure) / ((gamma - 1) * p + (gamma + 1) * pressure)
            return np.where(s < shock, density, density * compression)
        in_fan = (2 + (gamma - 1) * (velocity - s) / sound) / (gamma + 1)
        return density * np.clip(in_fan, (p / pressure) ** (0.5 - 0.5 / gamma), 1) ** (2 / (gamma - 1))

    mirrored = (right[0], -right[1], right[2])
    return np.where(speeds < contact, left_of_contact(left, speeds), left_of_contact(mirrored, -speeds))


def mhd_wave(family, sound, field):
    """The speed and the (density, velocity, field) of a wave along x, in gas of density 1 at rest."""
    bx, by, bz = field
    # d/dt q + matrix d/dx q = 0, for q = (density, vx, vy, vz, by, bz) at constant entropy
    matrix = np.array(
        [
            [0, 1, 0, 0, 0, 0],
            [sound**2, 0, 0, 0, by, bz],
            [0, 0, 0, 0, -bx, 0],
            [0, 0, 0, 0, 0, -bx],
            [0, by, -bx, 0, 0, 0],
            [0, bz, 0, -bx, 0, 0],
        ]
    )
    speeds, vectors = np.linalg.eig(matrix)
    n = np.argsort(speeds.real)[{"slow": 3, "alfven": 4, "fast": 5}[family]]
    q = vectors[:, n].real
    return speeds[n].real, q[0], q[1:4], np.array([0, q[4], q[5]])
