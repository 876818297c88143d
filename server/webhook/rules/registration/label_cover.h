#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "admission/values/labels.h"

namespace allot {

// The requirement that exactly the other subjects meet.
Requirement opposite_of(Requirement requirement);

// A few requirements, one for each label, such that every namespace which any of some selectors picks meets at least
// one. A webhook's selector has no "or", so each requirement becomes an entry.
struct LabelCover {
  // With more labels than this, it covers all namespaces.
  static constexpr std::size_t max_labels = 8;

  bool is_everything = false;
  std::vector<Requirement> any_of;

  bool is_empty() const { return !is_everything && any_of.empty(); }
  bool operator==(const LabelCover&) const = default;

  // Selectors that share no namespace, and together pick those that are covered.
  std::vector<LabelSelector> inside() const;
  // The selector of all others. Nothing if there are none.
  std::optional<LabelSelector> outside() const;
};

// With `by_values` false, a namespace is covered if it has the label at all.
LabelCover cover_of(const std::vector<const LabelSelector*>& selectors, bool by_values);

}  // namespace allot
