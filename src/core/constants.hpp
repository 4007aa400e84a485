#pragma once

#include <numbers>

/// Constants in cgs, from CODATA 2018 and the IAU's 2012 and 2015 resolutions.
namespace natal::cgs {

inline constexpr double km = 1e5;
inline constexpr double au = 1.495978707e13;
inline constexpr double parsec = au * 648000 / std::numbers::pi;
inline constexpr double year = 365.25 * 86400;
inline constexpr double gravity = 6.67430e-8;
inline constexpr double solar_mass = 1.3271244e26 / gravity;
inline constexpr double boltzmann = 1.380649e-16;
inline constexpr double hydrogen_mass = 1.6735328e-24;
inline constexpr double electron_volt = 1.602176634e-12;
/// One gauss in natal's B, whose pressure is B^2/2.
inline constexpr double gauss = std::numbers::inv_sqrtpi / 2;

}  // namespace natal::cgs
