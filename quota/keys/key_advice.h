#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "admission/state.h"

namespace allot {

// Why a key of a quota's `hard` limits nothing, and what was probably meant. Nothing for a key that may work.
std::optional<std::string> key_mistake(const State& state, std::string_view key);

}  // namespace allot
