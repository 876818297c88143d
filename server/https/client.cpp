#include "server/https/client.h"

#include <algorithm>

#include "server/https/client_connection.h"

namespace allot {

HttpClient::HttpClient() = default;
HttpClient::~HttpClient() = default;

Task<Reply> HttpClient::send(const Route& route, const Call& call, const BodySink* sink) {
  constexpr std::size_t max_idle = 64;
  const Executor executor = co_await asio::this_coro::executor;
  const auto deadline = Timer::clock_type::now() + call.timeout;
  for (;;) {
    while (!idle_.empty() && !idle_.back().is_fresh()) idle_.pop_back();
    const auto kept =
        std::find_if(idle_.begin(), idle_.end(), [&](const ClientConnection& one) { return one.follows(route); });
    if (kept != idle_.end() && !call.repeatable && !kept->is_quiet()) {
      idle_.erase(kept);
      continue;
    }
    if (kept != idle_.end())
      busy_.splice(busy_.begin(), idle_, kept);
    else
      busy_.emplace_front(executor, route);

    const auto connection = busy_.begin();
    try {
      Reply reply = co_await connection->exchange(call, deadline, sink);
      if (connection->is_kept_alive() && idle_.size() < max_idle)
        idle_.splice(idle_.begin(), busy_, connection);
      else
        busy_.erase(connection);
      co_return reply;
    } catch (const NetworkError& error) {
      const bool again = call.repeatable && connection->was_stale() && error.cause() == NetworkError::Cause::failed;
      busy_.erase(connection);
      if (!again) throw;
    } catch (const std::exception&) {
      busy_.erase(connection);
      throw;
    }
  }
}

void HttpClient::cancel() {
  for (ClientConnection& connection : busy_) connection.cancel();
}

}  // namespace allot
