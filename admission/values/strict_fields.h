#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <initializer_list>

#include "admission/base/spelling.h"
#include "admission/json/field.h"

namespace allot {

// For allot's own kinds, of which no newer version can have more fields. These throw BadInput.

inline void require_only(const Field& object, std::initializer_list<std::string_view> known) {
  for (const auto& [key, value] : object.members()) {
    if (std::find(known.begin(), known.end(), key) != known.end()) continue;
    const std::string_view likely = likely_spelling(key, known);
    value.fail(likely.empty() ? "is not a field here" : fmt::format("is not a field here (did you mean {}?)", likely));
  }
}

inline auto at_most(std::size_t most, const Field& list) {
  if (list.items().size() > most) list.fail(fmt::format("has more than {} entries", most));
  return list.items();
}

}  // namespace allot
