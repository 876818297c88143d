#include "server/https/worker.h"

#include <unistd.h>

#include <algorithm>

#include "server/system/trouble_log.h"

namespace allot {

Worker::Worker(ServerShare& service)
    : service_(service), ticker_(loop_), stop_deadline_(loop_), peers_(loop_, service.identity) {}

Worker::~Worker() {
  loop_.stop();
  join();
}

void Worker::start() {
  tick();
  thread_ = std::thread([this] { run(); });
}

void Worker::adopt(int descriptor) {
  ++load_;
  loop_.post([this, descriptor] { serve(descriptor); });
}

void Worker::begin_stopping() {
  loop_.post([this] {
    stopping_ = true;
    stop_deadline_.set(service_.limits.stop, [this] { loop_.stop(); });
    for (const auto& connection : connections_) connection->close_if_idle();
    if (connections_.empty()) loop_.stop();
  });
}

void Worker::join() {
  if (thread_.joinable()) thread_.join();
}

void Worker::run() {
  for (;;) {
    try {
      return loop_.run();
    } catch (const std::exception& error) {
      // Memory ran out, most likely. The connection that it hit ends at its time limit.
      log_trouble(log::Level::error, root_cause(error), fmt::format("cannot serve a connection: {}", error.what()));
    }
  }
}

void Worker::serve(int descriptor) {
  --load_;  // `adopt` counted it, so that a burst is spread over the threads.
  std::shared_ptr<Connection> connection;
  try {
    if (auto tls = service_.identity.context()) {
      connection = std::make_shared<Connection>(loop_, service_, peers_, std::move(tls),
                                                [this](const Connection& closed) { forget(closed); });
    }
  } catch (const std::exception&) {
    close(descriptor);
    throw;
  }
  if (!connection) {
    close(descriptor);
    return;
  }
  connection->start(descriptor);
  connections_.push_back(connection);
  ++load_;
  if (++service_.connections > service_.limits.connections) make_room();
}

// Refusing the newcomer would let anyone who holds connections open lock the API server out.
void Worker::make_room() {
  log_trouble(log::Level::warn, "connections",
              fmt::format("more than {} connections are open: closing the least active", service_.limits.connections));
  const auto newcomer = std::prev(connections_.end());
  const auto victim = std::max_element(connections_.begin(), newcomer, [](const auto& left, const auto& right) {
    return left->dispensability() < right->dispensability();
  });
  (*((*victim)->dispensability() ? victim : newcomer))->close();
}

void Worker::forget(const Connection& connection) {
  --load_;
  --service_.connections;
  loop_.post([this, closed = &connection] {
    connections_.remove_if([&](const auto& candidate) { return candidate.get() == closed; });
    if (stopping_ && connections_.empty()) loop_.stop();
  });
}

void Worker::tick() {
  ticker_.set(std::chrono::seconds(1), [this] { tick(); });
  for (const auto& connection : connections_) {
    connection->tick();
    if (stopping_) connection->close_if_idle();
  }
  peers_.tick();
}

}  // namespace allot
