#include "physics/diffusion/operator.hpp"

#include <fmt/format.h>

#include "physics/diffusion/march.hpp"

namespace natal::diffusion {

Terms terms_of(const DiffusionSettings& settings, const FluidSettings& gas) {
  Terms terms{0, 0, 0, gas.scheme.ideal, settings.saturation > 0};
  for (int term = 0; term < diffusivities; ++term) {
    terms.present |= unsigned(settings.has(term)) << term;
    terms.varying |= unsigned(settings.is_tabulated[term] || !settings.formulas[term].is_constant()) << term;
    terms.tabulated |= unsigned(settings.is_tabulated[term]) << term;
  }
  return terms;
}

Specialisation specialisation_of(const DiffusionSettings& settings, const FluidSettings& gas, Precision precision) {
  const Terms terms = terms_of(settings, gas);
  std::vector<Expression> formulas(diffusivities);  // constants stay out, so that one kernel serves all their values
  for (int term = 0; term < diffusivities; ++term) {
    if (terms.varies(term)) formulas[term] = settings.formulas[term];
  }
  return {"diffusion", "",
          fmt::format("diffusion::March<{}, diffusion::Terms{{{}, {}, {}, {}, {}}}, Compiled>",
                      precision == Precision::single ? "float" : "double", terms.present, terms.varying,
                      terms.tabulated, terms.heats, terms.saturates),
          formulas, KeptPlanes(terms).shared_bytes(bytes_of(precision))};
}

}  // namespace natal::diffusion
