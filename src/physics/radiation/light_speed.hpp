#pragma once

#include "module/problem.hpp"
#include "physics/radiation/settings.hpp"

namespace natal::radiation {

/// The default reduced speed is this many times speed_to_exceed(), and a run warns below the second.
inline constexpr double default_margin = 30, least_margin = 5;

/// The least and the greatest of the gas, in a sample of the initial state.
std::pair<double, double> initial_temperatures(const Problem& problem, const Settings& settings);

/// A reduced speed of light that suits a sample of the initial state.
double choose_light_speed(const Problem& problem, const Settings& settings);

}  // namespace natal::radiation
