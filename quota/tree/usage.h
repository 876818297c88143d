#pragma once

#include <vector>

#include "admission/values/quantity.h"

namespace allot {

// One amount, by stored objects alone and with the writes in flight.
struct Tally {
  Quantity stored;
  Quantity all;

  Quantity in_flight() const { return all - stored; }
  bool is_zero() const { return stored.is_zero() && all.is_zero(); }
  // Adds `other`, or with `sign` -1 takes it back.
  void add(const Tally& other, int sign) {
    if (other.is_zero()) return;
    if (sign > 0) {
      stored += other.stored;
      all += other.all;
    } else {
      stored -= other.stored;
      all -= other.all;
    }
  }
};
using Side = Quantity Tally::*;

// What is taken under one key.
struct Load {
  Tally used;
  Tally awaited;  // Kept for the pods that groups still lack.

  Quantity taken(Side side) const { return used.*side + awaited.*side; }
  bool is_zero() const { return used.is_zero() && awaited.is_zero(); }
  void add(const Load& other, int sign) {
    used.add(other.used, sign);
    awaited.add(other.awaited, sign);
  }
};

// One for each meter.
using Usage = std::vector<Load>;

}  // namespace allot
