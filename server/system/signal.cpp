#include "server/system/signal.h"

#include <boost/asio/post.hpp>
#include <boost/asio/redirect_error.hpp>

namespace allot {

void Signal::notify() {
  const std::scoped_lock lock(mutex_);
  ++count_;
  for (auto& [executor, waiter] : waiters_)
    asio::post(executor, [weak = std::move(waiter)] {
      if (const auto timer = weak.lock()) timer->cancel();
    });
  waiters_.clear();
}

Task<> Signal::wait(std::uint64_t seen, Duration at_most) {
  const Executor executor = co_await asio::this_coro::executor;
  const auto timer = std::make_shared<Timer>(executor, at_most);
  {
    const std::scoped_lock lock(mutex_);
    if (count_ != seen) co_return;
    if (waiters_.size() == waiters_.capacity())
      std::erase_if(waiters_, [](const auto& one) { return one.second.expired(); });
    waiters_.emplace_back(executor, timer);
  }
  boost::system::error_code woken;
  co_await timer->async_wait(asio::redirect_error(use_task, woken));
}

}  // namespace allot
