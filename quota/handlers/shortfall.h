#pragma once

#include "quota/handlers/room_check.h"

namespace allot {

// Whom a set of limits is for: all members of a level together, each namespace, or each value of a label.
struct Bound {
  const Level* level = nullptr;
  bool per_namespace = false;
  const CapByLabel* cap = nullptr;
  std::string_view value;

  bool is_of_level() const { return !per_namespace && cap == nullptr; }
  bool operator==(const Bound&) const = default;
};

// The keys of one bound that a write does not fit under, and the words for that.
class Shortfall {
 public:
  struct Key {
    std::string_view key;
    std::uint32_t meter = 0;
    Quantity requested;
    Quantity of_group;  // What the pod's group needs beyond the pod.
    Quantity used;
    Quantity in_flight;
    Quantity for_floors;
    Quantity for_groups;
    Quantity reserve;
    Quantity limit;
  };

  explicit operator bool() const { return !keys_.empty(); }
  // Only the keys of the first bound are kept.
  void add(const Bound& bound, Key key);

  Room tell(Room::Fit fit, const Membership& membership, const Write& write) const;

 private:
  // "cpu=1,pods=2". With a title, "title: cpu=1, " for the keys that have any, or else nothing.
  std::string list(Quantity Key::*amount, std::string_view title = {}) const;
  std::string say_sharing() const;
  std::string say_holders(const Membership& membership) const;
  std::string say_remedy(const Membership& membership, const Write& write) const;

  Bound bound_;
  std::vector<Key> keys_;
};

}  // namespace allot
