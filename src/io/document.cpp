#include "io/document.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include "core/error.hpp"
#include "core/text.hpp"

namespace natal::io {
namespace {

using Kind = Value::Kind;

std::pair<std::string, std::string> split(std::string_view key) {
  const auto dot = key.find('.');
  return {std::string(key.substr(0, dot)), std::string(key.substr(dot + 1))};
}

std::vector<std::string> section_names() {
  std::vector<std::string> names{"constants"};
  for (const Key& key : all_keys()) {
    if (names.back() != key.section) names.emplace_back(key.section);
  }
  return names;
}

bool contains(const std::vector<std::string>& names, const std::string& name) {
  return std::ranges::count(names, name) > 0;
}

/// Says where a key belongs, if it is spelled right but misplaced.
std::string advice(const std::string& name, const std::vector<std::string>& choices) {
  for (const Key& key : all_keys()) {
    if (key.name == name) return fmt::format("; it belongs in [{}]", key.section);
  }
  return suggestion(name, choices);
}

}  // namespace

Document::Document(std::string_view text, std::string file_name)
    : file_name_(std::move(file_name)), sections_(parse_toml(text, file_name_)) {}

void Document::override_with(std::string_view assignment) {
  const auto equals = assignment.find('=');
  const std::string_view key = assignment.substr(0, equals);
  if (equals == std::string_view::npos || key.find('.') == std::string_view::npos) {
    throw InputError(fmt::format("command line: \"{}\" is not of the form section.key=value", assignment));
  }
  const auto [section, name] = split(key);
  if (section == "constants" && !has(key)) {
    throw InputError(fmt::format("command line: {} has no constant \"{}\"{}", file_name_, name,
                                 suggestion(name, names_in(section))));
  }
  if (!has_section(section)) sections_[section].where = "command line";
  Value value = parse_loose_value(assignment.substr(equals + 1), "command line: " + std::string(key));
  value.where = "command line";
  set(key, std::move(value));
}

const Value* Document::find(std::string_view key) const {
  const auto [section_name, name] = split(key);
  const auto section = sections_.find(section_name);
  if (section == sections_.end()) return nullptr;
  const auto entry = section->second.values.find(name);
  return entry == section->second.values.end() ? nullptr : &entry->second;
}

void Document::set(std::string_view key, Value value) {
  const auto [section, name] = split(key);
  sections_[section].values[name] = std::move(value);
}

void Document::set_default(std::string_view key, Value value) {
  if (!has(key)) set(key, std::move(value));
}

void Document::erase(std::string_view key) {
  if (has(key)) sections_[split(key).first].values.erase(split(key).second);
}

void Document::fail(std::string_view key, const std::string& message) const {
  const Value* value = find(key);
  const auto section = sections_.find(split(key).first);
  std::string where = value != nullptr ? value->where : "";
  if (where.empty() && section != sections_.end()) where = section->second.where;
  throw InputError(fmt::format("{}: {} {}", where.empty() ? file_name_ + ":1" : where, key, message));
}

/// The keys that a section may have, in the order of the resolved problem.
std::vector<std::string> Document::names_in(const std::string& section) const {
  std::vector<std::string> names;
  if (section == "constants" && has_section(section)) {
    for (const auto& entry : sections_.at(section).values) names.push_back(entry.first);
  }
  for (const Key& key : all_keys()) {
    if (key.section == section) names.emplace_back(key.name);
  }
  if (section == "initial" && has("fluid.scalars")) {
    for (const Value& scalar : value("fluid.scalars").items) names.push_back(scalar.text);
  }
  return names;
}

void Document::check_names() const {
  for (const auto& [section_name, section] : sections_) {
    if (!section_name.empty() && !contains(section_names(), section_name)) {
      throw InputError(fmt::format("{}: unknown section [{}]{}", section.where, section_name,
                                   suggestion(section_name, section_names())));
    }
    const auto names = names_in(section_name);
    for (const auto& [name, value] : section.values) {
      if (section_name == "constants" || contains(names, name)) continue;
      const std::string place = section_name.empty() ? "above the first section" : "in [" + section_name + ']';
      throw InputError(fmt::format("{}: unknown key \"{}\" {}{}", value.where, name, place, advice(name, names)));
    }
  }
}

void Document::check_type(const Key& key, const Value& value) const {
  const int length = int(value.items.size());
  if (key.count > 1 && length != key.count) fail(key.path(), fmt::format("must be a list of {} entries", key.count));
  if (key.count == 1 && (length < 1 || length > 3)) fail(key.path(), "must be a list of one, two or three entries");
  if (key.count < 0 && value.kind != Kind::list) fail(key.path(), "must be a list");
  if (key.type == Key::Type::boundary) return;
  for (const Value& one : key.count == 0 ? std::span(&value, 1) : std::span(value.items)) {
    if (key.type == Key::Type::boolean && one.kind != Kind::boolean) fail(key.path(), "must be true or false");
    if (key.type == Key::Type::word && one.kind != Kind::text) fail(key.path(), "must be a name in quotes");
  }
}

void Document::validate() {
  for (const Key& key : all_keys()) {
    if (key.section == "driving" && !has_section("driving")) continue;
    if (!key.fallback.empty()) set_default(key.path(), parse_loose_value(key.fallback, ""));
    if (has(key.path())) check_type(key, value(key.path()));
  }
  check_names();
  for (const auto& name : names_in("constants")) {
    if (!is_name(name)) fail("constants." + name, "must be named with letters, digits and _, and start with a letter");
    constants_.constants[name] = formula_text("constants." + name);
  }
}

const Value& Document::value(std::string_view key) const {
  if (!has(key)) fail(key, "is required");
  return *find(key);
}

const Value& Document::item(std::string_view key, int index) const {
  const Value& whole = value(key);
  const bool listed = std::ranges::any_of(all_keys(), [&](const Key& k) { return k.count != 0 && k.path() == key; });
  return listed ? whole.items.at(index) : whole;
}

std::string Document::formula_text(std::string_view key, int index) const {
  const Value& one = item(key, index);
  if (one.kind == Kind::list || (one.kind == Kind::boolean && key != "refine.when"))
    fail(key, "must be a number, or an expression in quotes");
  if (one.kind == Kind::number && !std::isfinite(one.number)) fail(key, "must be finite");
  return one.kind == Kind::text ? one.text : one.to_toml();
}

Expression Document::formula(std::string_view key, const Scope& scope, int index) const {
  const std::string text = formula_text(key, index);
  try {
    return {text, scope};
  } catch (const InputError& error) {
    fail(key, std::string("has a fault: ") + error.what());
  }
}

double Document::number(std::string_view key, int index) const {
  const double result = formula(key, constants_, index)();
  if (!std::isfinite(result)) fail(key, fmt::format("must be finite, but is {}", result));
  return result;
}

double Document::integer(std::string_view key, double least, double most, int index) const {
  const double result = number(key, index);
  if (result != std::floor(result) || result < least || result > most) {
    fail(key, fmt::format("must be a whole number from {:.0f} to {:.0f}, but is {}", least, most, result));
  }
  return result;
}

double Document::positive(std::string_view key, bool or_zero) const {
  const double result = number(key);
  if (result < 0 || (result == 0 && !or_zero))
    fail(key, fmt::format("must be positive{}, but is {}", or_zero ? " or zero" : "", result));
  return result;
}

int Document::choice(std::string_view key, const Value& name, const std::vector<std::string>& choices) const {
  if (name.kind != Kind::text) fail(key, "must be a name in quotes");
  std::string lower = name.text;
  std::ranges::transform(lower, lower.begin(), [](unsigned char letter) { return char(std::tolower(letter)); });
  if (!contains(choices, lower))
    fail(key, fmt::format("has the unknown value \"{}\"{}", name.text, suggestion(name.text, choices)));
  return int(std::ranges::find(choices, lower) - choices.begin());
}

std::string Document::to_toml() const {
  std::string text;
  for (const auto& section : section_names()) {
    std::string lines;
    for (const auto& name : names_in(section)) {
      if (const Value* value = find(fmt::format("{}.{}", section, name)))
        lines += fmt::format("{} = {}\n", name, value->to_toml());
    }
    if (!lines.empty()) text += fmt::format("{}[{}]\n{}", text.empty() ? "" : "\n", section, lines);
  }
  return text;
}

}  // namespace natal::io
