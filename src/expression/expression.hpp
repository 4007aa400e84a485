#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/vec3.hpp"
#include "expression/program.hpp"

namespace natal {

class DataFiles;

/// The names that an expression may use, beside functions and built-in constants.
struct Scope {
  std::map<std::string, std::string, std::less<>> constants;  ///< name and text; these hide all other names
  bool place_and_time = false;                                ///< x, y, z, r, t
  bool stencils = false;                                      ///< gradient() and curvature()
  std::vector<std::string> variables;                         ///< numbered from first_own_variable
  std::shared_ptr<DataFiles> files{};                         ///< for table() and grid()
  bool from_command_line = false;  ///< if so, the names of files start from the current folder
  bool stars = false;              ///< star_distance
};

/// A formula from a problem file, compiled, with its constant parts folded.
class Expression {
 public:
  Expression(double value = 0) : code_(std::make_shared<Code>(Code{Instruction{.number = value}})) {}
  /// Throws InputError, saying what is wrong and where in `text`.
  Expression(std::string_view text, const Scope& scope);

  bool is_constant() const { return code().size() == 1 && code()[0].operation == Operation::number; }
  bool is_zero() const { return is_constant() && code()[0].number == 0; }
  bool uses(int variable) const;
  bool uses_stars() const;
  /// With these values in place of the scope's own variables.
  Expression with(std::span<const double> values) const;
  const std::vector<Instruction>& code() const { return *code_; }
  double operator()(Event event = {}) const { return evaluate({code().data(), int(code().size())}, event); }

 private:
  using Code = std::vector<Instruction>;
  std::shared_ptr<const Code> code_;  // copies share it, since a grid makes it large
};

inline bool is_zero(const Vec3<Expression>& v) { return v.x.is_zero() && v.y.is_zero() && v.z.is_zero(); }
inline bool varies_in_time(const Vec3<Expression>& v) {
  return v.x.uses(variable_t) || v.y.uses(variable_t) || v.z.uses(variable_t);
}

/// Whether `word` could name a constant or a field in an expression.
bool is_name(std::string_view word);

}  // namespace natal
