#pragma once

#include <vector>

#include "physics/diffusion/table.hpp"

namespace natal {

/// The charged particles of gas in ionisation equilibrium, by the model of Marchand et al. (2021).
class Ionisation {
 public:
  /// `cosmic_rays` is the rate at which a hydrogen nucleus is ionised.
  Ionisation(double hydrogen, double temperature, double cosmic_rays);

  double electrons() const { return carriers_[0].density; }
  double ions() const { return carriers_[1].density; }

  MagneticDiffusivities diffusivities(double gauss) const;

 private:
  struct Carrier {
    double density, charge, mobility;  // the last is the time between collisions over the mass
  };

  std::vector<Carrier> carriers_;
};

/// What DiffusivityTable::logarithms points to.
std::vector<MagneticDiffusivities> tabulate_diffusivities(double cosmic_rays);

}  // namespace natal
