#pragma once

#include <optional>
#include <vector>

#include "admission/state.h"
#include "quota/reservations.h"
#include "quota/totals.h"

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

  // Holds room for `object`, unless the state is past that write already. `old_version` is 0 for a create.
  void reserve(ObjectPtr object, ResourceVersion old_version, Instant now);

  // Those made before `time`. Silence proves nothing, so each must be looked up and then settled.
  std::vector<Reservation> made_before(Instant time) const;

  // `found` is what the API server had under the name once the commit window was over, or null. Frees the room if
  // that proves that the write did not happen, and says so; otherwise it is held until the watch shows the write.
  bool settle(const Reservation& overdue, const Object* found);

  void drop_reservations();

  // See Totals.
  void count_in_slices(std::size_t slice) { totals_.count_in_slices(slice); }
  void count_on() { totals_.count_on(); }

 private:
  void follow(const ObjectPtr& old, const ObjectPtr& now);
  template <class Edit>
  void edit_reservations(const Object& subject, Edit edit);

  const State& state_;
  Reservations reservations_;
  Totals totals_{state_, reservations_};
  std::uint64_t last_id_ = 0;
};

}  // namespace allot
