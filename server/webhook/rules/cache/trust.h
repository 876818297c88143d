#pragma once

#include <map>
#include <set>

#include "server/webhook/rules/cache/notes.h"
#include "server/webhook/rules/cache/watch_health.h"

namespace allot {

// Whether the cache may be judged from, by the health of all its watches.
class Trust {
 public:
  enum class Currency {
    current,
    doubtful,  // An essential watch is failing, though not yet for long.
    stale,
  };
  using Watches = std::map<std::string, WatchHealth, std::less<>>;
  using Versions = std::map<std::string, ResourceVersion>;

  Trust(Duration patience, Notes& notes) : patience_(patience), notes_(notes) {}

  void add(const std::string& resource);
  void remove(std::string_view resource) { watches_.erase(std::string(resource)); }
  // Null if it is not watched. Call `reassess` after a change that matters at once.
  WatchHealth* find(std::string_view resource) { return find_in(watches_, resource); }
  const Watches& watches() const { return watches_; }

  // Works out all that follows from the watches, and gives `state` its coverage. Call it as time passes too.
  void reassess(Instant now, State& state);

  bool has_tried_all() const { return tried_all_; }
  Currency currency(Instant now) const;
  // Whether each essential kind is either current or being listed again.
  bool is_only_listing(Instant now) const;
  // Why the cache is stale.
  std::string why_stale() const;
  // Whether the essential kinds have all that was required of them.
  bool is_caught_up() const { return caught_up_; }
  std::uint64_t coverage_changes() const { return coverage_changes_; }

  Versions versions_to_hand_over() const;
  void require_versions(const Versions& versions, Instant now);
  void require_lists(Instant now);

  // Ends the call or the pause that a resource's informer is in.
  void interrupt(const std::string& resource) { interrupted_.insert(resource); }
  // After an outage: interrupts each informer that has no open watch.
  void retry_now();
  bool has_interrupted() const { return !interrupted_.empty(); }
  std::set<std::string> take_interrupted() { return std::exchange(interrupted_, {}); }

 private:
  Duration patience_;
  Notes& notes_;
  Watches watches_;
  std::set<std::string> interrupted_;
  bool tried_all_ = false;
  bool caught_up_ = false;
  bool doubtful_ = false;
  bool said_stale_ = false;
  Instant current_until_ = Instant::min();
  std::string stalest_;
  std::uint64_t coverage_changes_ = 0;
};

}  // namespace allot
