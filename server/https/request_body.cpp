#include "server/https/request_body.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "server/https/network_error.h"

namespace allot {

void RequestBody::expect(std::optional<std::uint64_t> announced_bytes) {
  expected_ = announced_bytes.value_or(limits_.body_bytes);
  require_within_limit(expected_);
}

void RequestBody::append(std::string_view piece) {
  const std::size_t size = bytes_.size() + piece.size();
  require_within_limit(size);
  if (size > capacity_) {
    const std::size_t ceiling = size <= limits_.usual_body_bytes ? limits_.usual_body_bytes : expected_;
    grow(std::max(size, std::min(2 * capacity_, ceiling)));
  }
  bytes_.insert(bytes_.end(), piece.begin(), piece.end());
}

void RequestBody::clear() {
  bytes_.clear();
  if (charged_ == 0) return;
  bytes_.shrink_to_fit();
  capacity_ = 0;
  used_ -= std::exchange(charged_, 0);
}

void RequestBody::require_within_limit(std::uint64_t size) const {
  if (size > limits_.body_bytes) {
    throw HttpError(413, fmt::format("the body is larger than the limit of {} MiB", limits_.body_bytes >> 20));
  }
}

void RequestBody::grow(std::size_t capacity) {
  if (capacity > limits_.usual_body_bytes) {
    const std::size_t budget =
        capacity > limits_.huge_body_bytes ? limits_.huge_bodies_bytes : limits_.large_bodies_bytes;
    const std::size_t more = capacity - charged_;
    std::size_t used = used_.load();
    do {
      if (used + more > budget) throw HttpError(503, "too many large bodies are in flight: try again");
    } while (!used_.compare_exchange_weak(used, used + more));
    charged_ = capacity;
  }
  // Moving a huge body would hold up the thread. Its pages cost nothing until they are written.
  bytes_.reserve(capacity > limits_.huge_body_bytes ? expected_ : capacity);
  capacity_ = capacity;
}

}  // namespace allot
