#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace natal {

/// `; did you mean "gamma"?` for the choice nearest to `word`, or a list of the choices if none is near.
std::string suggestion(std::string_view word, const std::vector<std::string>& choices);

/// A size for people, such as "1.25 GB".
std::string format_bytes(double bytes);

}  // namespace natal
