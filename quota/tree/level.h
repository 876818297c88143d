#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "quota/charge/metering.h"
#include "quota/tree/commitments.h"
#include "quota/tree/label_caps.h"
#include "quota/tree/selector_index.h"

namespace allot {

struct Member;

// One ClusterQuota, share or ResourceQuota in its tree: its limits, and what its members use.
struct Level {
  struct Line : Load {
    Line(std::uint32_t its_meter, std::string_view its_key) : meter(its_meter), key(its_key) {}

    std::uint32_t meter;
    std::string_view key;          // As `quota`, or else its parent, spells it.
    std::optional<Quantity> hard;  // With its raises.
    Quantity reserve;
    std::optional<Quantity> per_namespace;

    // Where growth stops.
    Quantity growth_limit() const { return *hard - std::min(*hard, reserve); }
  };
  struct Floor {
    Quantity wanted;
    Quantity funded;    // What its parent could fund of that.
    Quantity fundable;  // What it has left to fund for further shares.
    Tally kept;         // Unused, for the floors of the shares below.
    Tally claim;        // What it adds to its parent's `kept`.
    std::uint32_t parent_line = 0;
  };
  // One key of its `hours`. It has a line for that key too.
  struct Budget {
    std::uint32_t meter = 0;
    std::string_view key;
    Quantity hard;
    Commitments commitments;
  };

  std::shared_ptr<const Quota> quota;
  std::vector<Line> lines;    // The root's start with one for each key of its `hard`, in that order.
  std::vector<Floor> floors;  // One for each line, or none for a quota with no shares.
  std::vector<CapByLabel> caps;
  std::vector<Budget> budgets;
  std::vector<std::string> gaps;  // Its keys that the tree has no room for, each with that cause.

  Level* parent = nullptr;
  std::size_t depth = 0;
  std::vector<Level*> children;  // By name.
  std::unique_ptr<SelectorIndex<Level*>> index;
  // For each requirement of a share's selector, the indices of its values in sorted order, for quick matching.
  std::vector<std::vector<std::uint32_t>> value_orders;

  std::size_t member_count = 0;                       // With those of its shares.
  std::map<std::string_view, const Member*> outside;  // Its members that are in none of its shares.
  std::set<std::string_view> lost;                    // Namespaces that it picks, and that an earlier sibling has.
  std::uint64_t revision = 0;                         // Rises whenever its stored usage or its members change.

  std::optional<std::size_t> line_of(std::size_t meter) const;
  Quantity floor(std::size_t line) const { return floors.empty() ? Quantity() : floors[line].funded; }
  Quantity kept(std::size_t line, Side side) const { return floors.empty() ? Quantity() : floors[line].kept.*side; }
  // What is used, and what is kept for groups and for floors.
  Quantity held(std::size_t line, Side side) const { return lines[line].taken(side) + kept(line, side); }
};

// How much room there is: what a namespace at the level `from` may add under one line of `top`, which is that level or
// one above it. `limit` is its `hard`, or where growth stops. The answer is below zero where `top` is over that. With
// `given_back`, the answer also holds after the namespace has freed up to that much and takes it again.
//
// Usage never passes `hard`. Growth first fills the unused floors on the way up, and only the rest adds to what `top`
// holds, which must stay within `limit` too. Where `top` holds more already, only a share that is within its own floor
// may grow, and no share between the two may then use more than its floor.
Quantity room_under(const Level& from, const Level& top, std::size_t line, const Quantity& limit, Side side,
                    const Quantity& given_back = {});

// For each share its parent holds the larger of the floor and what the share holds. What the share uses is in the
// parent's usage already, and this is the rest.
inline Quantity claim_on_parent(const Quantity& floor, const Quantity& used, const Quantity& kept) {
  return std::max(floor - used, kept);
}

// "2 of its floor of cpu=5 can be funded".
std::string say_short_floor(std::string_view key, const Quantity& wanted, const Quantity& funded);

// `used` over `hard`, which may be zero: any use of nothing is infinite.
double part_used(const Quantity& used, const Quantity& hard);

// What is left, never below zero, in the units of `hard`.
Quantity free_of(const Quantity& hard, const Quantity& used);

}  // namespace allot
