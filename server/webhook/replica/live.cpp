#include "server/webhook/replica/live.h"

#include "server/system/log.h"

namespace allot {

Live::Turn::~Turn() {
  Replica& replica = live_.replica_;
  const std::vector<Note> notes = replica.take_notes();
  const Leadership::Wakeups now = replica.in_cluster() ? replica.leadership().wakeups() : live_.told_;
  const Leadership::Wakeups before = std::exchange(live_.told_, now);
  const bool has_orders = replica.in_cluster() && replica.cache().has_orders();
  live_.mutex_.unlock();

  Signals& signals = live_.signals_;
  if (now.lease != before.lease) signals.lease.notify();
  if (now.news != before.news) signals.news.notify();
  if (now.confirmations != before.confirmations) signals.confirmations.notify();
  if (now.role != before.role) signals.role.notify();
  if (has_orders) signals.orders.notify();
  for (const auto& [level, text] : notes)
    log::write(level == Note::Level::info   ? log::Level::info
               : level == Note::Level::warn ? log::Level::warn
                                            : log::Level::error,
               text);
}

}  // namespace allot
