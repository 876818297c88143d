#include "server/https/forward.h"

#include <fmt/core.h>

#include <utility>

#include "server/https/network_error.h"
#include "server/tls/context.h"

namespace allot {
namespace {

constexpr std::size_t max_idle_connections = 64;
constexpr int max_idle_seconds = 60;  // Well before the other replica would close it.
constexpr std::size_t max_answer_bytes = std::size_t{4} << 20;

}  // namespace

std::unique_ptr<ClientConnection> PeerPool::take(const std::string& peer) {
  while (!idle_.empty()) {
    Idle last = std::move(idle_.back());
    idle_.pop_back();
    // Reviews go only to the ledger's owner, so a connection to any other replica is of no more use.
    if (last.peer == peer && last.connection->reusable()) return std::move(last.connection);
  }
  return nullptr;
}

std::unique_ptr<ClientConnection> PeerPool::connect(const std::string& peer) {
  return std::make_unique<ClientConnection>(loop_, parse_host_port(peer), identity_.context()->session_to_replica());
}

void PeerPool::give_back(const std::string& peer, std::unique_ptr<ClientConnection> connection) {
  if (idle_.size() < max_idle_connections) idle_.push_back({peer, std::move(connection)});
}

void PeerPool::tick() {
  for (Idle& idle : idle_) ++idle.seconds;
  std::erase_if(idle_, [](const Idle& idle) { return idle.seconds > max_idle_seconds; });
}

Forward::Forward(EventLoop& loop, PeerPool& pool, std::string peer, std::string_view review,
                 std::chrono::nanoseconds timeout, Callback callback)
    : pool_(pool), peer_(std::move(peer)), review_(review), callback_(std::move(callback)), deadline_(loop) {
  deadline_.set(timeout, [this, timeout] {
    finish(fmt::format("no answer within {} ms", std::chrono::ceil<std::chrono::milliseconds>(timeout).count()));
  });
  send(pool_.take(peer_));
}

void Forward::send(std::unique_ptr<ClientConnection> pooled) {
  try {
    connection_ = pooled ? std::move(pooled) : pool_.connect(peer_);
  } catch (const std::runtime_error& error) {
    deadline_.set({}, [this, cause = std::string(error.what())] { finish(cause); });
    return;
  }
  std::string head = fmt::format(
      "POST /validate HTTP/1.1\r\nHost: {}\r\n{}: 1\r\nContent-Type: application/json\r\nContent-Length: {}\r\n\r\n",
      peer_, forwarded_header, review_.size());
  connection_->send(std::move(head), review_, *this, [this](const std::string& error) {
    // Judging a review twice is harmless: it names the same write.
    if (!error.empty() && connection_->was_stale()) return send(nullptr);
    finish(error);
  });
}

void Forward::finish(const std::string& error) {
  deadline_.cancel();
  // A replica that is shutting down waits for us to close.
  if (error.empty() && connection_->kept_alive()) pool_.give_back(peer_, std::move(connection_));
  connection_.reset();
  const ForwardResult result = error.empty() ? std::move(result_) : ForwardResult{.error = error};
  std::exchange(callback_, nullptr)(result);
}

void Forward::on_head(const MessageHead& head) { result_.status = head.status; }

void Forward::on_body(std::string_view piece) {
  if (result_.body.size() + piece.size() > max_answer_bytes) throw NetworkError("the answer is too large");
  result_.body += piece;
}

}  // namespace allot
