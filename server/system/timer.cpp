#include "server/system/timer.h"

namespace allot {

Task<> sleep_for(Duration pause) {
  Timer timer(co_await asio::this_coro::executor, pause);
  co_await timer.async_wait(use_task);
}

struct Deadline::State {
  Timer timer;
  std::function<void()> on_passed;
  Timer::time_point limit = Timer::time_point::max();
  Timer::time_point wakes = Timer::time_point::max();
  bool passed = false;
};

Deadline::Deadline(const Executor& executor, std::function<void()> on_passed)
    : state_(std::make_shared<State>(Timer(executor), std::move(on_passed))) {}

Deadline::~Deadline() = default;

void Deadline::expires_at(Timer::time_point limit) {
  state_->limit = limit;
  state_->passed = false;
  if (limit < state_->wakes) watch(state_, limit);
}

bool Deadline::passed() const { return state_->passed; }

void Deadline::watch(const std::shared_ptr<State>& state, Timer::time_point when) {
  state->timer.expires_at(state->wakes = when);
  if (when == Timer::time_point::max()) return;
  state->timer.async_wait([weak = std::weak_ptr(state)](boost::system::error_code cancelled) {
    const auto alive = weak.lock();
    if (cancelled || !alive) return;
    const auto now = Timer::clock_type::now();
    if (now < alive->limit) return watch(alive, alive->limit);
    alive->passed = true;
    watch(alive, now + std::chrono::milliseconds(100));
    alive->on_passed();
  });
}

}  // namespace allot
