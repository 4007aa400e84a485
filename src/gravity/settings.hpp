#pragma once

namespace natal {

struct GravitySettings {
  double constant = 0;  ///< G; zero for no self-gravity
  bool isolated = false;
  double tolerance = 1e-5;  ///< of the rms residual, relative to the rms source
};

}  // namespace natal
