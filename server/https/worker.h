#pragma once

#include <atomic>
#include <cstddef>
#include <list>
#include <memory>
#include <thread>

#include "server/https/connection.h"

namespace allot {

// One thread and the connections that it serves. Its methods are for other threads.
class Worker {
 public:
  explicit Worker(ServerShare& service);
  ~Worker();

  EventLoop& loop() { return loop_; }
  std::size_t load() const { return load_; }

  void start();
  void adopt(int descriptor);
  // Ends the thread once the requests in flight are answered, or their time is up.
  void begin_stopping();
  void join();

 private:
  void run();
  void serve(int descriptor);
  void make_room();
  void forget(const Connection& connection);
  void tick();

  ServerShare& service_;
  EventLoop loop_;
  Timer ticker_, stop_deadline_;
  PeerPool peers_;
  std::list<std::shared_ptr<Connection>> connections_;  // Oldest first.
  std::atomic<std::size_t> load_ = 0;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace allot
