#pragma once

#include <functional>
#include <map>
#include <set>

#include "quota/tree/level.h"

namespace allot {

// A quota and the shares that divide it, as they were when it was built. A ResourceQuota is a tree of one level.
class Tree {
 public:
  static constexpr std::size_t max_depth = 8;
  static constexpr std::size_t max_shares_per_namespace = 1024;
  static constexpr std::size_t max_shares = 4096;
  // Keys that the root lacks: those that the shares of one namespace may bring, and all together.
  static constexpr std::size_t max_new_keys_per_namespace = 16;
  static constexpr std::size_t max_new_keys = 128;

  struct Place {
    Level* level;
    std::vector<Level*> losers;  // Later siblings, on the way, that also pick the namespace.
    std::size_t comparisons = 0;
  };

  // Just the root. `now` decides which raises count.
  Tree(std::shared_ptr<const Quota> root, const State& state, WallTime now);
  Tree(const Tree&) = delete;
  Tree& operator=(const Tree&) = delete;

  // Adds one more share, from the root down, or reads which shares one more namespace has. Returns about how many keys
  // and selector values that took, or nothing once the tree is whole. A share that `is_wanted` turns down is left out,
  // with all below it.
  std::optional<std::size_t> grow(const State& state, const std::function<bool(const Quota&)>& is_wanted = {});

  const Quota& quota() const { return metering_->root(); }
  const Metering& metering() const { return *metering_; }
  std::shared_ptr<const Metering> share_metering() const { return metering_; }
  const Level& root() const { return *levels_.front(); }
  // Parents come before their shares.
  const std::vector<std::unique_ptr<Level>>& levels() const { return levels_; }
  const Level* find(const QuotaRef& ref) const;
  // The meters for which any level has a budget in hours.
  const std::set<std::uint32_t>& budget_meters() const { return budget_meters_; }
  // When a raise that counts ends, and the tree must be built anew.
  WallTime valid_until() const { return valid_until_; }

  // The level of a namespace that the root selects.
  Place place(const Labels& labels) const;

  // Lowers the `hard` of a level to that of its newer version, which binds whole only in the next tree.
  void lower_limits(const Quota& newer, WallTime now);

  // Adds `usage` to the lines of `leaf` and of all above it, or with `sign` -1 takes it back.
  static void apply(Level& leaf, const Usage& usage, int sign);

 private:
  using Shares = std::vector<std::shared_ptr<const Quota>>;

  void add_share(const std::shared_ptr<const Quota>& share, Level& parent, const State& state);
  void add_cap(Level& level, const Quota::LabelCap& spec, const State& state);
  // Calls `visit(Level::Line&, const Quantity&)`, with percentages worked out.
  void for_each_portion(Level& level, const Quota::Portions& portions, const State& state, auto visit);
  void add_limits(Level& level, const State& state);
  void add_budgets(Level& level, const State& state);
  std::vector<std::size_t> lines_for(Level& level, const std::string& text, const State& state);
  static void fund(Level& level);
  static void restate_claim(Level& level, std::size_t line);

  std::shared_ptr<Metering> metering_;
  std::set<std::uint32_t> budget_meters_;
  WallTime now_;
  WallTime valid_until_ = WallTime::max();
  std::vector<std::unique_ptr<Level>> levels_;
  std::map<std::pair<std::string_view, std::string_view>, Level*> shares_;
  std::map<std::string_view, std::size_t> new_keys_;  // By namespace.

  // While it grows: the shares of each namespace that was read, by their parent, and the next of them to add.
  std::map<std::string, std::map<QuotaRef, Shares>> waiting_;
  std::size_t growing_level_ = 0;
  std::size_t next_share_ = 0;
};

// Null if it has none, or if that does not exist.
const Quota* find_parent(const State& state, const Quota& quota);

// The ClusterQuota that `share` is part of, by what is stored, or else why it binds no one.
struct Ancestry {
  const Quota* root = nullptr;
  std::string fault;
  bool is_past_a_limit = false;
};
Ancestry find_ancestry(const State& state, const Quota& share);

}  // namespace allot
