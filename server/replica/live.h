#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "server/judge/judge.h"
#include "server/kube/discovery.h"

namespace allot {

// How the list and watch of one resource are doing.
struct Watch {
  enum class Trouble { none, failing, forbidden, not_served, not_countable };

  // No quota can be judged without it. Trouble with any other kind costs only the checks that read that kind.
  bool essential = false;
  std::optional<ServedResource> served;  // Once known.

  bool listing = false;
  std::optional<Instant> listed;  // When the last whole list began.
  ResourceVersion reached = 0;    // The cache has every write up to here.
  ResourceVersion newest = 0;     // The newest write that it has seen.
  Instant heard;                  // When the API server last gave a sign of life.

  Trouble trouble = Trouble::none;
  std::string cause;
  Instant troubled_since;

  // What a new owner of the ledger needs of this cache before it reserves.
  ResourceVersion must_reach = 0;
  Instant must_reach_since;
  Instant must_list_after = Instant::min();

  // Ends the call or the pause that its informer is in. It then lists anew.
  std::function<void()> interrupt;

  void require_list(Instant now) {
    must_list_after = now;
    interrupt();
  }
  bool needs_list() const { return !listed || *listed < must_list_after; }
  bool is_behind() const { return needs_list() || reached < must_reach; }
};

// This replica's place with regard to the Lease.
struct Tenure {
  Instant owns_from = Instant::max();  // After a crash, only once the commit window has passed.
  Instant owns_until = Instant::min();
  std::string owner_address;  // Of another replica that holds the Lease.
};

// All that the threads of `allot serve` share, and its one lock. Hold `mutex` for every member and call.
class Live {
 public:
  // `patience` is how long a watch may fail before its cache is no longer trusted. Without one there is no cluster.
  Live(JudgeSettings settings, std::optional<Duration> patience);

  bool in_cluster() const { return patience_.has_value(); }
  bool synced() const { return synced_; }
  Role role(Instant now) const;

  // Why this replica should get no reviews, or nothing.
  std::optional<std::string> unfit() const;

  // Works out all that follows from `watches`. Call it when one changes, and as time passes.
  void reassess(Instant now);
  std::uint64_t coverage_changes() const { return coverage_changes_; }

  // A review proves that a resource exists, so a wait for it to be served can end early.
  void notice_resource(std::string_view resource, Instant now);

  std::mutex mutex;
  Judge judge;
  std::map<std::string, Watch, std::less<>> watches;
  Tenure tenure;
  bool plugin_known = true;  // False until `--resource-quota auto` has its answer.

 private:
  Coverage coverage_of(const Watch& watch, bool given_up) const;

  std::optional<Duration> patience_;
  bool synced_;
  bool caught_up_ = false;
  std::optional<std::string> broken_;
  std::uint64_t coverage_changes_ = 0;
  Instant last_notice_;
};

}  // namespace allot
