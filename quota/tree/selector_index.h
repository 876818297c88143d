#pragma once

#include <algorithm>
#include <vector>

#include "admission/base/string_map.h"
#include "admission/values/labels.h"

namespace allot {

// Finds, among many label selectors, those that may match a set of labels.
template <class Item>
class SelectorIndex {
 public:
  void add(const LabelSelector& selector, Item item) {
    for_each_list(selector, [&](std::vector<Item>& items) {
      if (items.empty() || items.back() != item) items.push_back(item);
    });
  }
  void remove(const LabelSelector& selector, Item item) {
    for_each_list(selector, [&](std::vector<Item>& items) { std::erase(items, item); });
    if (const Requirement* needed = listed_label(selector)) {
      auto& by_value = by_label_[needed->key];
      for (const std::string& value : needed->values)
        if (by_value[value].empty()) by_value.erase(value);
      if (by_value.empty()) by_label_.erase(needed->key);
    }
  }

  // Each once, in no order.
  void for_each_candidate(const Labels& labels, auto visit) const {
    for (const Item& item : others_) visit(item);
    for (const auto& [key, by_value] : by_label_)
      if (const auto value = find_label(labels, key))
        if (const auto* items = find_in(by_value, *value))
          for (const Item& item : *items) visit(item);
  }

 private:
  static const Requirement* listed_label(const LabelSelector& selector) {
    // A share often repeats its parent's label before its own.
    const auto& all = selector.requirements;
    const auto found =
        std::find_if(all.rbegin(), all.rend(), [](auto& one) { return one.op == Requirement::Operator::in; });
    return found == all.rend() ? nullptr : &*found;
  }

  void for_each_list(const LabelSelector& selector, auto visit) {
    const Requirement* needed = listed_label(selector);
    if (needed == nullptr) return visit(others_);
    for (const std::string& value : needed->values) visit(by_label_[needed->key][value]);
  }

  StringMap<StringMap<std::vector<Item>>> by_label_;
  std::vector<Item> others_;
};

}  // namespace allot
