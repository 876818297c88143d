#pragma once

#include <boost/asio/executor_work_guard.hpp>
#include <exception>
#include <optional>
#include <thread>

#include "server/system/task.h"

namespace allot {

// Runs `task` beside its caller. An exception that leaves it is logged.
void spawn(const Executor& executor, Task<> task);

// An io_context, and the one thread that runs it. Declare it before the objects that hold its sockets or timers, and
// call `shut_down` before destroying those that its coroutines use.
class Loop : private asio::io_context {
 public:
  Loop() : asio::io_context(1) {}
  ~Loop() { shut_down(); }

  Executor executor() { return get_executor(); }

  // On a thread of its own, which is that much nicer to others.
  void start(const char* name, int niceness = 0);

  // Or on the caller's, until `task` is done.
  void run_task(Task<> task);
  template <class T>
  T run_task(Task<T> task) {
    std::optional<T> result;
    run_task(keep(std::move(task), result));
    return std::move(*result);
  }

  // Ends the thread. `shut_down` also destroys every coroutine where it stands.
  void halt();
  void shut_down();

 private:
  template <class T>
  static Task<> keep(Task<T> task, std::optional<T>& result) {
    result.emplace(co_await std::move(task));
  }

  std::optional<asio::executor_work_guard<Executor>> work_{get_executor()};
  std::thread thread_;
};

}  // namespace allot
