#pragma once

#include <atomic>
#include <boost/asio/buffer.hpp>
#include <boost/beast/http/error.hpp>
#include <boost/optional.hpp>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "server/https/limits.h"

namespace allot {

// A connection's buffer for request bodies. Past the usual size it draws on a budget that all connections share, and
// only for bytes that arrive, so announcing a large body takes nothing from others.
class RequestBody {
 public:
  RequestBody(const HttpLimits& limits, std::atomic<std::size_t>& budget_used) : limits_(limits), used_(budget_used) {}
  RequestBody(const RequestBody&) = delete;
  ~RequestBody() { clear(); }

  void expect(std::uint64_t most_bytes) { expected_ = most_bytes; }
  // False if the budget has no room for it.
  bool append(std::string_view piece);
  std::string_view text() const { return {bytes_.data(), bytes_.size()}; }

  // Keeps a buffer of the usual size, and gives back a larger one.
  void clear();

  // NOLINTBEGIN(readability-identifier-naming): these make it a Body for Beast, which names them.
  using value_type = RequestBody*;
  struct reader {
    template <class Header>
    reader(Header& /*header*/, value_type& target) : body(target) {}
    void init(const boost::optional<std::uint64_t>& length, boost::beast::error_code& /*error*/) const {
      body->expect(length.value_or(body->limits_.body_bytes));
    }
    std::size_t put(boost::asio::const_buffer piece, boost::beast::error_code& error) const {
      if (body->append({static_cast<const char*>(piece.data()), piece.size()})) return piece.size();
      error = boost::beast::http::error::bad_alloc;
      return 0;
    }
    static void finish(boost::beast::error_code& /*error*/) {}

    value_type& body;
  };
  // NOLINTEND(readability-identifier-naming)

 private:
  bool grow(std::size_t capacity);

  const HttpLimits& limits_;
  std::atomic<std::size_t>& used_;
  std::vector<char> bytes_;
  std::size_t expected_ = 0, capacity_ = 0, charged_ = 0;
};

}  // namespace allot
