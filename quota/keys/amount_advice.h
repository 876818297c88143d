#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "admission/values/quantity.h"

namespace allot {

bool is_in_bytes(std::string_view resource);

// For a table: bytes in the largest unit that they fill, of the family of `like`, to two decimals. Others are exact.
std::string readable_bytes(const Quantity& amount, const Quantity& like);

// For an amount in the wrong unit, such as 512m of memory: the amount, what it means and what was probably meant.
std::optional<std::string> amount_mistake(std::string_view resource, const Quantity& amount);

}  // namespace allot
