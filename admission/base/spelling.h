#pragma once

#include <span>
#include <string_view>

namespace allot {

// The candidate that `word` most likely misspells, ignoring case. Empty if none is close.
std::string_view likely_spelling(std::string_view word, std::span<const std::string_view> candidates);

}  // namespace allot
