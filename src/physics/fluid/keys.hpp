#pragma once

// The gas's keys; module.cpp reads them.

#include <array>

#include "config/keys.hpp"

namespace natal::gas_keys {

using namespace config::key_words;

inline constexpr auto all = std::to_array<config::Key>({
    {"fluid", "gamma", number, one, "",
     "The ratio of specific heats, above 1. Default 5/3, unless `sound_speed` is given."},
    {"fluid", "sound_speed", number, one, "", "Makes the gas isothermal."},
    {"fluid", "stiffening_density", number, one, "",
     "Makes isothermal gas barotropic: p = c^2 rho (1 + (rho / this)^(stiff_gamma - 1))."},
    {"fluid", "stiff_gamma", number, one, "", "The exponent of barotropic gas when it is dense, above 1. Default 5/3."},
    {"fluid", "riemann", word, one, "", "`hll`, `hllc` or `hlld`. Default `hllc`, or `hlld` with a magnetic field."},
    {"fluid", "reconstruction", word, one, R"("linear")",
     "`linear`, `ppm` or `weno`. The [last two](method.md#reconstruction-and-time-steps) need blocks of 8 or more "
     "cells along each axis."},
    {"fluid", "integrator", word, one, "", "`rk2`, `rk3` or `rk4`. Default `rk2`, or `rk3` with `ppm` and `weno`."},
    {"fluid", "fused", boolean, one, "true",
     "`false` takes the [general stage](method.md#stages-and-kernels) even where a faster, fused kernel would do."},
    {"fluid", "limiter", word, one, R"("van_leer")",
     "`minmod`, `van_leer` or `mc`: of linear reconstruction, to which `ppm` and `weno` step down near strong shocks."},
    {"fluid", "shock_fix", boolean, one, "true",
     "Keeps `hllc` and `hlld` from [breaking a shock into stripes](method.md#shocks). `hll` needs no such cure."},
    {"fluid", "conserve_angular_momentum", boolean, one, "false",
     "Keeps a coarsely resolved core or disc from [spinning itself up](method.md#angular-momentum). It is slower."},
    {"fluid", "poynting_flux", word, one, "",
     "For ideal gas with a field: `faces`; `edges`, which is slower but [keeps the heat right "
     "at a low plasma beta](method.md#low-plasma-beta); or the default, `auto`, which turns to `edges` when a cell is "
     "first lost."},
    {"fluid", "scalars", word, any_length, "[]",
     "Names of advected mass fractions. `[initial]` sets each under its name; default 0."},
    {"fluid", "frozen", boolean, one, "false", "Holds the gas still."},
    {"fluid", "dual_energy", boolean, one, "",
     "Takes the pressure of [cold, fast gas](chemistry.md#cold-fast-gas) from its entropy. Default `true` for moving "
     "gas "
     "with chemistry, else `false`."},
    {"fluid", "mean_molecular_weight", number, one, "",
     "In hydrogen masses; turns `initial.temperature` into pressure. Default 1. Given for isothermal gas in cgs, it "
     "adds a temperature to the snapshots."},
    {"fluid", "density_floor", number, one, "0", "Mass is added where the density would be lower; 0 for none."},
    {"fluid", "pressure_floor", number, one, "0", "Heat is added where the pressure would be lower; 0 for none."},
    {"fluid", "alfven_limit", number, one, "0",
     "Mass is added where the Alfven speed would be higher, which keeps the time step long; 0 for none."},
    {"initial", "from", word, one, "",
     "A snapshot, a checkpoint or a run's folder, whose gas this problem [starts "
     "from](problems.md#starting-from-another-run)."},
    {"initial", "from_fields", word, any_length, "", "The fields to take from it. Default all."},
    {"initial", "from_means", number, any_length, "",
     "Their means, which natal fills in, so that a run can continue without that file."},
    {"initial", "density", formula, one, "", "Required, unless `from` is given."},
    {"initial", "pressure", formula, one, "", "Ideal gas needs this or `temperature`."},
    {"initial", "temperature", formula, one, "", "In K, for a problem in cgs."},
    {"initial", "velocity", formula, 3, "[0, 0, 0]", "Three components, however many axes there are."},
    {"initial", "magnetic_field", formula, 3, "",
     "Switches MHD on. Magnetic pressure is B^2/2. It is averaged over each face, and must be free of divergence."},
    {"initial", "vector_potential", formula, 3, "", "Switches MHD on. Its curl adds to `magnetic_field`."},
});

}  // namespace natal::gas_keys
