#pragma once

#include "admission/json/writer.h"
#include "admission/values/resource_list.h"

namespace allot {

// Parts of the stored form that several kinds of charge share.

// A sum can have more digits than a quantity may. It then stands for more than any quota allows.
inline std::string stored_amount(const Quantity& amount) {
  const std::string text = amount.to_string();
  return text.size() <= Quantity::max_text_bytes && Quantity::parse(text) ? text : "999999999999e999";
}

inline void write_amounts(JsonWriter& out, std::string_view name, const ResourceList& list) {
  out.object(name, [&] {
    for (const auto& [key, amount] : list) out.member(key, stored_amount(amount));
  });
}

inline bool is_true(const Field& flag) { return flag.boolean().value_or(false); }

}  // namespace allot
