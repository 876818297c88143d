#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "server/https/limits.h"

namespace allot {

// A connection's buffer for request bodies. Past the usual size it draws on a budget that all connections share, and
// only for bytes that arrive, so announcing a large body takes nothing from others. Refusals are thrown as HttpError.
class RequestBody {
 public:
  RequestBody(const HttpLimits& limits, std::atomic<std::size_t>& budget_used) : limits_(limits), used_(budget_used) {}
  RequestBody(const RequestBody&) = delete;
  ~RequestBody() { clear(); }

  void expect(std::optional<std::uint64_t> announced_bytes);
  void append(std::string_view piece);
  std::string_view text() const { return {bytes_.data(), bytes_.size()}; }

  // Keeps a buffer of the usual size, and gives back a larger one.
  void clear();

 private:
  void require_within_limit(std::uint64_t size) const;
  void grow(std::size_t capacity);

  const HttpLimits& limits_;
  std::atomic<std::size_t>& used_;
  std::vector<char> bytes_;
  std::size_t expected_ = 0, capacity_ = 0, charged_ = 0;
};

}  // namespace allot
