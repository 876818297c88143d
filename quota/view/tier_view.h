#pragma once

#include "quota/charge/settings.h"
#include "quota/ledger/totals.h"

namespace allot {

// A copy of one quota or share and of its members, from which a status is written with no lock.
struct TierView {
  struct User {
    std::string name;
    Amounts used;  // For each line.
  };

  Level level;
  Mode mode = Mode::enforce;
  std::vector<Counting> counting;                  // For each line.
  std::vector<std::optional<Quantity>> available;  // For each line: see `available_at`.
  std::vector<std::string> gaps;
  std::vector<std::string> lost;
  std::vector<User> users;
  std::vector<ObjectPtr> namespaces;  // For each user.

  // Where copying the members has got to.
  std::size_t next_tier = 0;
  std::string last_member;

  TierView() = default;
  TierView(const State& state, const QuotaSettings& settings, const Account& account, const Tier& tier);

  // Copies about that many more. Returns whether any are left.
  bool add_members(const State& state, const Account& account, const Tier& tier, std::size_t most);
};

// What a namespace at `tier` could add under one meter, by stored usage. Nothing if no limit on the way has that key.
std::optional<Quantity> available_at(const Tier& tier, std::size_t meter);

}  // namespace allot
