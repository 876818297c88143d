#include "quota/handlers/holding.h"

#include <fmt/core.h>

#include <algorithm>

namespace allot {
namespace {

std::optional<std::string> cap_reached(const Reservations& open, const QuotaSettings& settings, const Object& object) {
  const std::size_t most = open.load() >= settings.max_reservations ? settings.assured_reservations
                                                                    : settings.max_reservations_per_namespace;
  if (open.load_in(object.ns) >= most) return fmt::format("in this namespace (the limit is {})", most);
  if (open.of(object).size() < settings.max_reservations_per_name) return std::nullopt;
  return fmt::format("to this name (the limit is {})", settings.max_reservations_per_name);
}

// A binding and a change to the same pod may both be stored, and neither was judged with the other.
bool races_with_binding(const Reservations& open, const Reservation& reservation) {
  const Reservations::OfName held = open.of(*reservation.object);
  return !reservation.is_create() && std::any_of(held.begin(), held.end(), [&](const Reservation& other) {
    return other.type != reservation.type && other.old_version != 0;
  });
}

}  // namespace

Verdict forward_to_leader() {
  return Verdict::retry("the allot replica that keeps the quota ledger did not answer; try again",
                        Verdict::Action::forward);
}

Verdict hold_room(Ledger& ledger, const QuotaSettings& settings, const Review& review, const Context& context,
                  Reservation reservation) {
  if (context.mode != Mode::enforce || review.dry_run || context.role == Role::alone) return Verdict::allow();
  if (context.role == Role::follower) return forward_to_leader();
  if (context.role == Role::paused)
    return Verdict::retry("no allot replica keeps the quota ledger just now; try again", Verdict::Action::wait);
  if (races_with_binding(ledger.reservations(), reservation))
    return Verdict::retry("another write to this pod is not stored yet; try again", Verdict::Action::wait);
  if (const auto cap = cap_reached(ledger.reservations(), settings, *reservation.object))
    return Verdict::retry(fmt::format("too many writes {} were allowed and are not stored yet; try again", *cap));
  ledger.reserve(std::move(reservation));
  return Verdict::allow();
}

}  // namespace allot
