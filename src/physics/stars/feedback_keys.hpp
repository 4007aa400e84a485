#pragma once

// Reads the keys of [stars] that say what stars give back to the gas.

#include "physics/fluid/settings.hpp"
#include "physics/stars/settings.hpp"

namespace natal {

/// Comes before the gas is read, since feedback adds a scalar.
void prepare_feedback(config::Document& document);

/// `stars` has its other settings already.
void read_feedback(config::Document& document, const Geometry& geometry, const FluidSettings& fluid,
                   StarSettings& stars);

/// Names the keys that shape outflows in a problem that can have none. Release 1.0.0 accepts these, whatever they hold.
std::vector<std::string> idle_outflow_notices(const config::Document& document);

}  // namespace natal
