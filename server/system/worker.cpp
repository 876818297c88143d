#include "server/system/worker.h"

#include <boost/asio/post.hpp>

namespace allot {

Task<bool> Worker::run(std::size_t size, Duration patience, const std::function<void()>& job) {
  const auto queued = std::make_shared<Job>(job);
  std::pair<std::size_t, std::uint64_t> place;
  {
    const std::scoped_lock lock(mutex_);
    queue_.emplace(place = {size, ++last_ticket_}, queued);
  }
  asio::post(executor_, [this] { run_smallest(); });
  co_await queued->done.wait(0, patience);
  {
    const std::scoped_lock lock(mutex_);
    if (queue_.erase(place) != 0) co_return false;
  }
  while (queued->done.count() == 0) co_await queued->done.wait(0, std::chrono::hours(1));
  if (queued->failure) std::rethrow_exception(queued->failure);
  co_return true;
}

void Worker::run_smallest() {
  std::unique_lock lock(mutex_);
  if (queue_.empty()) return;
  const std::shared_ptr<Job> job = std::move(queue_.extract(queue_.begin()).mapped());
  lock.unlock();
  try {
    job->work();
  } catch (const std::exception&) {
    job->failure = std::current_exception();
  }
  job->done.notify();
}

}  // namespace allot
