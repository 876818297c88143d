#pragma once

#include <functional>

#include "quota/ledger/totals.h"
#include "quota/ledger/usage_counter.h"

namespace allot {

// Stored usage and open reservations, kept in step with `state`, which must be empty at first and outlive it.
// A reservation ends in the same step in which the state shows its write, so room is never free in between.
class Ledger {
 public:
  explicit Ledger(State& state);
  Ledger(const Ledger&) = delete;
  Ledger& operator=(const Ledger&) = delete;

  const Totals& totals() const { return totals_; }
  const Reservations& reservations() const { return reservations_; }
  UsageCounter& usage() { return usage_; }

  // Holds room for a write, unless the state is past it already. Writes to one name that keep failing become one
  // reservation, for the most of them and for as long as the last.
  void reserve(Reservation reservation);
  // Told of each write that `reserve` holds room for.
  void observe(std::function<void(const Reservation&)> observer) { observer_ = std::move(observer); }

  std::vector<Reservation> all() const;

  // Silence proves nothing, so once the commit window is over a reservation is looked up. `found` is what the API
  // server then had under the name, or null; for one with no name, the newest object there. The cache has every write
  // up to `reached`. Frees the room if that proves it safe, and says so. Otherwise it is held until the watch has come
  // as far.
  bool settle(const Reservation& overdue, const Object* found, ResourceVersion reached);
  void release(const Reservation& reservation);
  void drop_reservations();

  // See Totals.
  void count_in_slices(std::size_t slice) { totals_.count_in_slices(slice); }
  void count_on() { totals_.count_on(); }
  void advance_to(WallTime now);
  void set_minor_version(int minor) {
    const bool is_other = minor != state_.kube_version().minor;
    state_.set_kube_version({minor, true});
    if (is_other) totals_.count_anew();
  }

 private:
  void follow(const ObjectPtr& before, const ObjectPtr& after);
  void absorb_earlier(Reservation& reservation);

  // Takes back all that one name is charged, lets `edit` change its reservations, and charges it anew.
  void recharge(const Object& subject, const Object* stored_before, const Object* stored_after, auto edit);
  void restate_groups();

  State& state_;
  Reservations reservations_;
  Groups groups_;
  Totals totals_{{state_, reservations_, groups_}};
  UsageCounter usage_{state_, totals_};
  std::function<void(const Reservation&)> observer_;
  std::uint64_t last_id_ = 0;
};

}  // namespace allot
