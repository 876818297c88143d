#pragma once

#include <boost/smart_ptr/intrusive_ptr.hpp>
#include <boost/smart_ptr/intrusive_ref_counter.hpp>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace allot {

inline std::uint64_t mix_hash(std::uint64_t hash, std::uint64_t value) { return (hash + value) * 0x9e3779b97f4a7c15; }
inline std::uint64_t mix_hash(std::uint64_t hash, std::string_view text) {
  return mix_hash(hash, std::hash<std::string_view>{}(text));
}

inline std::uint64_t hash_of(const std::string& text) { return mix_hash(0, text); }
inline std::size_t weight_of(const std::string& text) { return text.size(); }
inline bool interchangeable(const std::string& left, const std::string& right) { return left == right; }

// An immutable value, in the room of one pointer. The pods of a workload have the same parts, so equal values that are
// made close together on one thread share their memory. T needs `hash_of`, `weight_of` and `interchangeable`.
template <class T, int RecentBits = 10, std::size_t HeaviestToKeep = 2048>
class Shared {
 public:
  Shared() = default;
  explicit Shared(T value) {
    thread_local std::vector<boost::intrusive_ptr<const Counted>> recent(1 << RecentBits);
    auto& slot = recent[hash_of(value) >> (64 - RecentBits)];
    if (slot && interchangeable(slot->value, value)) {
      counted_ = slot;
      return;
    }
    counted_.reset(new Counted(std::move(value)));
    if (weight_of(counted_->value) <= HeaviestToKeep) slot = counted_;
  }

  const T& operator*() const {
    static const T nothing{};
    return counted_ ? counted_->value : nothing;
  }
  explicit operator bool() const { return counted_ != nullptr; }  // Whether it was given a value.
  const T* operator->() const { return &**this; }
  bool is(const Shared& other) const { return counted_ == other.counted_; }
  bool operator==(const Shared& other) const { return is(other) || **this == *other; }

 private:
  struct Counted : boost::intrusive_ref_counter<Counted> {
    explicit Counted(T made) : value(std::move(made)) {}
    T value;
  };

  boost::intrusive_ptr<const Counted> counted_;
};

// Such as a node's. A cluster has thousands, and a list brings them in no order.
using SharedName = Shared<std::string, 15, 100>;

inline SharedName shared_name(std::string_view name) {
  return name.empty() ? SharedName() : SharedName(std::string(name));
}

}  // namespace allot
