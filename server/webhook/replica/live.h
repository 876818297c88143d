#pragma once

#include <mutex>

#include "server/system/clock.h"
#include "server/system/signal.h"
#include "server/webhook/rules/replica.h"

namespace allot {

// The one Replica of this process, and the lock that guards it.
class Live {
 public:
  // Each is notified when there is something new of that kind.
  struct Signals {
    Signal lease;
    Signal news;
    Signal confirmations;
    Signal role;
    Signal orders;
  };

  Live(JudgeSettings settings, std::optional<Replica::Options> options)
      : replica_(std::move(settings), std::move(options)) {}

  // Runs `work(Replica&, Instant now)`, which must be short, under the lock. The clock is read there, so that a term
  // cannot lapse unnoticed in between. What the replica has to say is logged afterwards.
  auto with(auto work) {
    const Turn turn(*this);
    return work(replica_, boot_now());
  }

  Signals& signals() { return signals_; }

 private:
  class Turn {
   public:
    explicit Turn(Live& live) : live_(live) { live_.mutex_.lock(); }
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn();

   private:
    Live& live_;
  };

  std::mutex mutex_;
  Replica replica_;
  Leadership::Wakeups told_;
  Signals signals_;
};

// Await this between two slices of long work, so that the threads that wait for the lock get it.
inline Task<> let_others_in() { return sleep_for(std::chrono::microseconds(200)); }

}  // namespace allot
