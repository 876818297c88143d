#pragma once

#include <boost/asio/steady_timer.hpp>
#include <functional>
#include <memory>

#include "server/system/task.h"

namespace allot {

using Timer =
    asio::basic_waitable_timer<std::chrono::steady_clock, asio::wait_traits<std::chrono::steady_clock>, Executor>;

// A time limit that may be moved for every request. Moving it later costs no timer operation: the timer wakes when it
// was set to, and looks again.
class Deadline {
 public:
  // `on_passed` is called, and again every so often, until the limit is moved or this is destroyed.
  Deadline(const Executor& executor, std::function<void()> on_passed);
  Deadline(const Deadline&) = delete;
  Deadline& operator=(const Deadline&) = delete;
  ~Deadline();

  void expires_at(Timer::time_point limit);
  void expires_after(Duration limit) { expires_at(Timer::clock_type::now() + limit); }
  void expires_never() { expires_at(Timer::time_point::max()); }
  bool passed() const;

 private:
  struct State;
  static void watch(const std::shared_ptr<State>& state, Timer::time_point when);

  std::shared_ptr<State> state_;
};

}  // namespace allot
