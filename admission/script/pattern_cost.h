#pragma once

#include <cstddef>
#include <string_view>

namespace allot {

// The most characters that Lua can compare while it looks for `pattern` in a string of that length. Its matcher
// backtracks and cannot be interrupted, so the worst case is charged beforehand. An anchored search tries one start.
double worst_comparisons(std::string_view pattern, std::size_t length, bool anchored);

}  // namespace allot
