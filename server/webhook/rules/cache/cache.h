#pragma once

#include <random>

#include "server/judge/judge.h"
#include "server/webhook/rules/cache/counted_kinds.h"
#include "server/webhook/rules/cache/trust.h"

namespace allot {

// Keeps the state in step with what lists and watches bring, and ends the reservations whose writes never happened.
// Whatever may be long is done a slice at a time, by calls that take a cursor and return whether there is more.
class Cache {
 public:
  // What an informer's supervisor must do.
  struct Orders {
    std::set<std::string> start;
    std::set<std::string> interrupt;
  };
  struct Sweep {
    std::vector<Uid> listed;  // Sorted.
    std::string ns;
    std::string name;
  };
  // The overdue reservations of one resource in one namespace.
  struct Lookup {
    std::vector<Reservation> overdue;
    bool by_list = false;  // One list is cheaper than a get for each.
  };
  struct Scan {
    ObjectPtr last;
    std::vector<Lookup> lookups;
  };

  Cache(Judge& judge, Trust& trust, Notes& notes, std::uint32_t seed);

  // Starts and retires the watches of kinds that are only counted.
  void choose_kinds(Instant now);
  // The kinds to watch whatever quotas count.
  void want_also(const std::set<std::string>& resources);
  bool has_orders() const { return !to_start_.empty() || trust_.has_interrupted(); }
  Orders take_orders() { return {std::exchange(to_start_, {}), trust_.take_interrupted()}; }

  // Nothing once the kind is no longer wanted. Its informer then sweeps it out, and asks `is_done_with`.
  std::optional<WatchHealth::Step> next_step(const std::string& resource, Instant now);
  Duration retry_pause(const std::string& resource);
  bool is_done_with(const std::string& resource);
  // Calls `event(WatchHealth&)` if the kind is still watched, and works out what follows.
  void report(std::string_view resource, Instant now, const std::function<void(WatchHealth&)>& event);

  // Each object is stored as it arrives and the missing ones go last, so that usage is never too low on the way.
  void store(const ObjectPtr& object);
  void on_event(std::string_view resource, const ObjectPtr& object, bool deleted, ResourceVersion version, Instant now);
  bool sweep(std::string_view resource, Sweep& sweep);

  // A Namespace that a review needs before the watch has shown it.
  void store_ahead(const ObjectPtr& ns);
  // An object that was shed, read again.
  void restore(const ObjectPtr& whole);
  // A review proves that a resource exists, so a wait for it to be served can end early.
  void notice_resource(std::string_view resource, Instant now);

  bool scan_overdue(Instant made_before, Instant now, Scan& scan);
  // `found` is as for Ledger::settle.
  void settle(const Reservation& overdue, const Object* found);

 private:
  void follow_descriptions(Instant now);

  Judge& judge_;
  Trust& trust_;
  Notes& notes_;
  std::minstd_rand random_;
  CountedKinds counted_;
  Judge::Descriptions described_;
  std::set<std::string> also_wanted_;
  std::optional<bool> chosen_while_enforcing_;
  std::set<std::string> to_start_;
  std::set<std::string> running_;
  std::set<std::string> wanted_;
  Instant last_notice_;
};

}  // namespace allot
