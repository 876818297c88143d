#include "server/system/loop.h"

#include <pthread.h>
#include <unistd.h>

#include <boost/asio/co_spawn.hpp>

#include "server/system/timer.h"
#include "server/system/trouble_log.h"

namespace allot {
namespace {

void report(const std::exception& error) {
  log_trouble(log::Level::error, root_cause(error), fmt::format("unexpected failure: {}", error.what()));
}

}  // namespace

void spawn(const Executor& executor, Task<> task) {
  asio::co_spawn(executor, std::move(task), [](const std::exception_ptr& failure) {
    try {
      if (failure) std::rethrow_exception(failure);
    } catch (const std::exception& error) {
      report(error);
    }
  });
}

void Loop::start(const char* name, int niceness) {
  const Timer takes_descriptors_now(executor());
  thread_ = std::thread([this, name, niceness] {
    pthread_setname_np(pthread_self(), name);
    if (niceness != 0 && nice(niceness) == -1) log::debug("cannot lower the priority of thread {}", name);
    while (!stopped()) {
      try {
        run();
      } catch (const std::exception& error) {
        report(error);
      }
    }
  });
}

void Loop::run_task(Task<> task) {
  std::optional<std::exception_ptr> outcome;
  asio::co_spawn(executor(), std::move(task), [&](std::exception_ptr failure) { outcome = std::move(failure); });
  while (!outcome) run_one();
  if (*outcome) std::rethrow_exception(*outcome);
}

void Loop::halt() {
  stop();
  if (thread_.joinable()) thread_.join();
}

void Loop::shut_down() {
  halt();
  if (!work_) return;
  work_.reset();
  shutdown();
}

}  // namespace allot
