#pragma once

#include <functional>
#include <map>
#include <mutex>

#include "server/system/loop.h"
#include "server/system/signal.h"

namespace allot {

// One thread for work that is too long for a thread that serves requests. The smallest job goes first, so whoever sends
// large ones delays only other large ones.
class Worker {
 public:
  explicit Worker(Executor executor) : executor_(std::move(executor)) {}

  // False if the job's turn did not come within `patience`. Passes on what it throws.
  Task<bool> run(std::size_t size, Duration patience, const std::function<void()>& job);

 private:
  struct Job {
    const std::function<void()>& work;
    std::exception_ptr failure;
    Signal done;
  };

  void run_smallest();

  const Executor executor_;
  std::mutex mutex_;
  std::map<std::pair<std::size_t, std::uint64_t>, std::shared_ptr<Job>> queue_;
  std::uint64_t last_ticket_ = 0;
};

}  // namespace allot
