#include "server/https/request_body.h"

#include <algorithm>
#include <utility>

namespace allot {

bool RequestBody::append(std::string_view piece) {
  const std::size_t size = bytes_.size() + piece.size();
  if (size > capacity_) {
    const std::size_t ceiling = size <= limits_.usual_body_bytes ? limits_.usual_body_bytes : expected_;
    if (!grow(std::max(size, std::min(2 * capacity_, ceiling)))) return false;
  }
  bytes_.insert(bytes_.end(), piece.begin(), piece.end());
  return true;
}

void RequestBody::clear() {
  bytes_.clear();
  if (charged_ == 0) return;
  bytes_.shrink_to_fit();
  capacity_ = 0;
  used_ -= std::exchange(charged_, 0);
}

bool RequestBody::grow(std::size_t capacity) {
  if (capacity > limits_.usual_body_bytes) {
    const std::size_t budget =
        capacity > limits_.huge_body_bytes ? limits_.huge_bodies_bytes : limits_.large_bodies_bytes;
    const std::size_t more = capacity - charged_;
    std::size_t used = used_.load();
    do {
      if (used + more > budget) return false;
    } while (!used_.compare_exchange_weak(used, used + more));
    charged_ = capacity;
  }
  // Moving a huge body would hold up the thread. Its pages cost nothing until they are written.
  bytes_.reserve(capacity > limits_.huge_body_bytes ? expected_ : capacity);
  capacity_ = capacity;
  return true;
}

}  // namespace allot
