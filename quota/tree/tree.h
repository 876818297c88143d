#pragma once

#include <map>
#include <set>

#include "quota/tree/level.h"
#include "quota/tree/selector_index.h"

namespace allot {

struct Member;

// A node of a tree.
struct Tier : Level {
  Tier* parent = nullptr;
  std::size_t depth = 0;
  std::vector<Tier*> children;  // By name.
  std::unique_ptr<SelectorIndex<Tier*>> index;
  std::vector<std::string> gaps;  // Its keys that the tree has no room for, each with that cause.

  std::size_t member_count = 0;                       // With those of its shares.
  std::map<std::string_view, const Member*> outside;  // Its members that are in none of its shares.
  std::set<std::string_view> lost;                    // Namespaces that it picks, and that an earlier sibling has.
  std::uint64_t revision = 0;                         // Rises whenever its stored usage or its members change.
};

// A quota and the shares that divide it, as they were when it was built. A ResourceQuota is a tree of one node.
class Tree {
 public:
  static constexpr std::size_t max_depth = 8;
  static constexpr std::size_t max_shares_per_namespace = 1024;
  static constexpr std::size_t max_shares = 4096;
  // Keys that the root lacks: those that the shares of one namespace may bring, and all together.
  static constexpr std::size_t max_new_keys_per_namespace = 16;
  static constexpr std::size_t max_new_keys = 128;

  struct Place {
    Tier* tier;
    std::vector<Tier*> losers;  // Later siblings, on the way, that also pick the namespace.
  };

  // Just the root. `now` decides which raises count.
  Tree(std::shared_ptr<const Quota> root, const State& state, WallTime now, int minor);
  Tree(const Tree&) = delete;
  Tree& operator=(const Tree&) = delete;

  // Looks at one more share, from the root down. False once the tree is whole.
  bool grow(const State& state);

  const Quota& quota() const { return metering_->root(); }
  const Metering& metering() const { return *metering_; }
  std::shared_ptr<const Metering> share_metering() const { return metering_; }
  const Tier& root() const { return *tiers_.front(); }
  // Parents come before their shares.
  const std::vector<std::unique_ptr<Tier>>& tiers() const { return tiers_; }
  const Tier* find(const QuotaRef& ref) const;
  const std::set<std::string>& share_namespaces() const { return share_namespaces_; }
  // When a raise that counts ends, and the tree must be built anew.
  WallTime valid_until() const { return valid_until_; }

  // The node of a namespace that the root selects.
  Place place(const Labels& labels) const;

  // Adds `usage` to `leaf` and to all above it, or with `sign` -1 takes it back.
  static void apply(Tier& leaf, const Usage& usage, int sign);

 private:
  void add_share(const std::shared_ptr<const Quota>& share, Tier& parent, const State& state);
  void add_limits(Tier& tier, const State& state);
  std::vector<std::size_t> lines_for(Tier& tier, const std::string& key, const State& state);
  static void fund(Tier& tier);
  static void restate_claim(Tier& tier, std::size_t line);

  std::shared_ptr<Metering> metering_;
  WallTime now_;
  WallTime valid_until_ = WallTime::max();
  std::vector<std::unique_ptr<Tier>> tiers_;
  std::map<std::pair<std::string_view, std::string_view>, const Tier*> shares_;
  std::set<std::string> share_namespaces_;
  std::map<std::string_view, std::size_t> new_keys_;  // By namespace.
  std::size_t growing_ = 0;                           // The node whose shares are being added,
  std::string last_share_;                            // and the last that was looked at.
};

// The ClusterQuota that `share` is part of, by what is stored, or else why it binds no one.
struct Ancestry {
  const Quota* root = nullptr;
  std::string fault;
};
Ancestry find_ancestry(const State& state, const Quota& share);

}  // namespace allot
