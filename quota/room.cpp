#include "quota/room.h"

#include <fmt/core.h>

#include <algorithm>

namespace allot {
namespace {

// The keys that do not fit, as the lists of a message.
struct Shortfall {
  std::string requested;
  std::string used;
  std::string reserved;
  std::string limited;
};

void append(std::string& list, const Meter& meter, const Quantity& amount) {
  list += fmt::format("{}{}={}", list.empty() ? "" : ",", meter.key, amount.to_string());
}

std::string sharing(const Account& account) {
  if (!account.quota->is_shared()) return {};
  const std::size_t members = account.members.size();
  if (members < 2) return " (a ClusterQuota, shared by the namespaces that it selects)";
  return fmt::format(" (a ClusterQuota, shared by {} namespaces)", members);
}

}  // namespace

Room find_room(const Account& account, const Write& write) {
  const bool old_counts = write.old_object != nullptr && account.covers(*write.old_object);
  const bool stored_counts = write.stored != nullptr && account.covers(*write.stored);
  Shortfall exceeded;
  Shortfall held;
  for (std::size_t index = 0; index < account.meters.size(); ++index) {
    const Meter& meter = account.meters[index];
    const Quantity wanted = meter.measure(write.object);
    const Quantity old = old_counts ? meter.measure(*write.old_object) : Quantity();
    if (wanted <= old) continue;

    const Quantity stored = stored_counts ? meter.measure(*write.stored) : Quantity();
    Quantity charged = stored;
    for (const Reservation& reservation : write.held)
      if (account.covers(*reservation.object)) charged = std::max(charged, meter.measure(*reservation.object));
    const Quantity& used = account.total.stored[index];
    const Quantity& reserved = account.total.reserved[index];
    const Quantity& hard = account.hard(index);
    Quantity projected = used;
    projected += reserved;
    if (wanted > charged) (projected += wanted) -= charged;
    if (projected <= hard) continue;

    Shortfall& shortfall = used - stored + wanted > hard ? exceeded : held;
    append(shortfall.requested, meter, old.is_zero() ? wanted : wanted - old);
    append(shortfall.used, meter, old > stored ? used + old - stored : used);
    append(shortfall.reserved, meter, reserved);
    append(shortfall.limited, meter, hard);
  }
  if (!exceeded.requested.empty())
    return {Room::Fit::exceeded,
            fmt::format("exceeded quota: {}, requested: {}, used: {}, limited: {}{}", account.quota->name,
                        exceeded.requested, exceeded.used, exceeded.limited, sharing(account))};
  if (held.requested.empty()) return {};
  return {Room::Fit::held_by_reservations,
          fmt::format(
              "quota {} has no room until other writes settle, requested: {}, used: {}, reserved: {}, limited: {}{}",
              account.quota->name, held.requested, held.used, held.reserved, held.limited, sharing(account))};
}

}  // namespace allot
