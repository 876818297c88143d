#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "quota/charge/metering.h"

namespace allot {

struct Tally {
  Quantity stored;
  Quantity all;  // With what open reservations add.

  Quantity reserved() const { return all - stored; }
  bool is_zero() const { return stored.is_zero() && all.is_zero(); }
  Tally& operator+=(const Tally& other) { return stored += other.stored, all += other.all, *this; }
  Tally& operator-=(const Tally& other) { return stored -= other.stored, all -= other.all, *this; }
};
using Side = Quantity Tally::*;

// One for each meter.
using Usage = std::vector<Tally>;

// The limits of one quota or share, and what its members use.
struct Level {
  struct Line {
    std::uint32_t meter = 0;
    std::string_view key;          // As `quota` spells it.
    std::optional<Quantity> hard;  // With its raises.
    std::optional<Quantity> per_namespace;
    Tally used;
  };
  struct Floor {
    Quantity wanted;
    Quantity funded;  // For the root, all that it can fund.
    Quantity given;   // To its shares.
    Tally kept;       // Unused, for the floors of the shares below. What is held is what is used and kept.
    Tally claim;      // What this adds to its parent's `kept`.
    std::uint32_t parent_line = 0;
  };

  std::shared_ptr<const Quota> quota;
  std::vector<Line> lines;    // The root's start with one for each key of its `hard`, in that order.
  std::vector<Floor> floors;  // One for each line, or none for a quota with no shares.

  std::optional<std::size_t> line_of(std::size_t meter) const;
  Quantity kept(std::size_t line, Side side) const { return floors.empty() ? Quantity() : floors[line].kept.*side; }
  Quantity held(std::size_t line, Side side) const { return lines[line].used.*side + kept(line, side); }
  Quantity floor(std::size_t line) const {
    return floors.empty() || !quota->is_share() ? Quantity() : floors[line].funded;
  }
};

// From a namespace's own share to the root.
using Path = std::span<const Level* const>;

// How much of what is unused under a line of `path[top]` a namespace may not take, since it is kept for other shares.
// With `own`, the answer also holds after the namespace has given back up to that much.
Quantity kept_from(Path path, std::size_t top, std::size_t line, Side side, const Quantity& own = {});

// `used` over `hard`, which may be zero: any use of nothing is infinite.
double part_used(const Quantity& used, const Quantity& hard);

// What is left, never below zero, in the units of `hard`.
Quantity free_of(const Quantity& hard, const Quantity& used);

// Where one namespace stands under one ResourceQuota or ClusterQuota. It is a copy, and needs no lock.
struct Standing {
  // One bound on one key, as that namespace meets it.
  struct Limit {
    const Level* level;
    const Level::Line* line;
    bool per_namespace;
    Quantity hard;
    Quantity used;  // By stored objects.
    Quantity kept;
  };

  std::shared_ptr<const Metering> metering;
  Usage own;
  std::vector<Level> path;

  const Quota& root() const { return metering->root(); }
  // From its own share to the root. With `lasting`, they also hold while its usage falls and grows again.
  std::vector<Limit> limits(bool lasting = false) const;
};

}  // namespace allot
