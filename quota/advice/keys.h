#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "admission/state.h"

namespace allot {

// The candidate that `word` most likely misspells, ignoring case. Empty if none is close.
std::string_view likely_spelling(std::string_view word, std::span<const std::string_view> candidates);

// Why a key of a quota's `hard` limits nothing, and what was probably meant. Nothing for a key that may work.
std::optional<std::string> key_mistake(const State& state, std::string_view key);

}  // namespace allot
