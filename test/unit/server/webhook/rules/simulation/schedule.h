#pragma once

#include <fmt/core.h>

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "dice.h"

namespace allot::simulation {

using namespace std::chrono_literals;
using Callback = std::function<void()>;

// Something that runs code, unless it is frozen or dead.
struct Runner {
  bool alive = true;
  Instant frozen_until;
};

// The one clock of a simulation, what is due when, and its one source of chance.
class Schedule {
 public:
  explicit Schedule(unsigned seed) : dice(seed) {}

  Instant now() const { return now_; }

  // `runner` is null for what happens in any case.
  void after(Duration delay, const Runner* runner, Callback callback);
  void run_for(Duration length);
  // False if the time ran out first. The condition is looked at every 50 ms.
  bool run_until(const std::function<bool()>& is_done, Duration limit);

  template <class... Args>
  void tell(fmt::format_string<Args...> format, Args&&... args) {
    if (story == nullptr) return;
    *story +=
        fmt::format("{:8.4f} {}\n", in_seconds(now_ - Instant()), fmt::format(format, std::forward<Args>(args)...));
  }

  sample::Dice dice;
  std::string* story = nullptr;  // If set, it gets a line for all that is worth telling.

 private:
  struct Due {
    Instant at;
    std::uint64_t order;
    const Runner* runner;
    Callback callback;

    bool operator<(const Due& other) const { return at != other.at ? at > other.at : order > other.order; }
  };

  Instant now_;
  std::uint64_t count_ = 0;
  std::vector<Due> due_;
};

}  // namespace allot::simulation
