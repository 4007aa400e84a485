#include "physics/fluid/specialised.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "comm/world.hpp"
#include "core/error.hpp"
#include "core/progress_bar.hpp"
#include "expression/source_text.hpp"

namespace natal {
namespace embedded {
extern const std::string_view kernel_headers;
}
namespace {

constexpr const char* compiled_type = R"cuda(
namespace natal {{
struct Compiled {{
  static constexpr int blocks_per_processor = 0;
  template <class Read>
  NATAL_INLINE static double evaluate(int number, const Program& program, const Read& read) {{
    {formulas}
    return 0;
  }}
  NATAL_INLINE static int quantity(const int*, int field) {{ return {quantities} 0; }}
  template <class T>
  NATAL_INLINE static FluidView<T> known(FluidView<T> fluid) {{
    fluid.field.layout = {{{{{size}}}, {{{active}}}, {variables}, {faces}}};
    fluid.ideal = {ideal};
    fluid.species.count = {species};
    if (!{dual_energy}) fluid.entropy = 0;
    return fluid;
  }}
}};
}}
)cuda";

bool is_worth_compiling(const Specialisation& wanted, const Geometry& geometry, bool is_refined) {
  constexpr double least_cells = 1 << 18;
  constexpr int most_operations = 2000;  // or the compiler would take long
  if (const char* choice = std::getenv("NATAL_COMPILE")) {
    if (choice != std::string("0") && choice != std::string("1")) throw InputError("NATAL_COMPILE must be 0 or 1");
    return *choice == '1';
  }
  std::ptrdiff_t operations = 0;
  for (const Expression& formula : wanted.formulas)
    operations += std::ranges::find(formula.code(), Operation::data, &Instruction::operation) - formula.code().begin();
  const double cells = double(geometry.cells.x) * geometry.cells.y * geometry.cells.z;
  return cells * (is_refined ? 8 : 1) >= least_cells && operations <= most_operations;
}

}  // namespace

exec::MachineCode compile(const Specialisation& wanted, const FluidSettings& gas, const Geometry& geometry,
                          int capability) {
  std::string formulas, quantities;
  for (int n = 0; const Expression& formula : wanted.formulas)
    formulas += fmt::format("if (number == {}) {{\n{}}}\n", n++, source_text(formula));
  for (int n = 0; const OutputField& field : expression_fields(gas))
    quantities += fmt::format("field == {} ? {} : ", n++, field.quantity);
  const Layout layout = gas.layout(geometry);
  const auto list = [](Int3 v) { return fmt::format("{}, {}, {}", v.x, v.y, v.z); };
  const std::string own = fmt::format(compiled_type, fmt::arg("formulas", formulas), fmt::arg("quantities", quantities),
                                      fmt::arg("size", list(layout.size)), fmt::arg("active", list(layout.active)),
                                      fmt::arg("variables", layout.variables), fmt::arg("faces", layout.faces),
                                      fmt::arg("ideal", gas.scheme.ideal), fmt::arg("species", gas.species.count),
                                      fmt::arg("dual_energy", gas.dual_energy));
  const std::string kernel = wanted.result.empty()
                                 ? fmt::format("natal::exec::gpu::thread_blocks<{}>", wanted.body)
                                 : fmt::format("natal::exec::gpu::reduce_groups<{}, {}>", wanted.result, wanted.body);
  return exec::compile(std::string(embedded::kernel_headers) + own + "using namespace natal;\n", kernel, capability,
                       comm::is_root() ? wanted.what : "");
}

std::optional<exec::CompiledKernel> specialise(const Specialisation& wanted, const FluidSettings& gas, const Mesh& mesh,
                                               bool is_refined) {
  if (mesh.device() == Device::cpu || !is_worth_compiling(wanted, mesh.geometry(), is_refined)) return std::nullopt;
  if (wanted.shared_bytes > exec::describe_gpu().shared_bytes) return std::nullopt;
  try {
    return exec::CompiledKernel(compile(wanted, gas, mesh.geometry(), exec::describe_gpu().capability),
                                wanted.shared_bytes);
  } catch (const std::runtime_error& error) {
    if (comm::is_root())
      print_line(fmt::format("{} will be interpreted, which is slower: {}", wanted.what, error.what()));
    return std::nullopt;
  }
}

}  // namespace natal
