#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string_view>

namespace allot {

inline std::uint64_t mix_hash(std::uint64_t hash, std::uint64_t value) { return (hash + value) * 0x9e3779b97f4a7c15; }
inline std::uint64_t mix_hash(std::uint64_t hash, std::string_view text) {
  return mix_hash(hash, std::hash<std::string_view>{}(text));
}

// An immutable value. The pods of a workload have the same parts, so equal values that are made close together on one
// thread share their memory. T needs `hash_of`, `weight_of` and `interchangeable`.
template <class T>
class Shared {
 public:
  Shared() = default;
  explicit Shared(T value) {
    constexpr int recent_bits = 10;
    constexpr std::size_t heaviest_to_keep = 2048;
    thread_local std::array<std::shared_ptr<const T>, 1 << recent_bits> recent;
    auto& slot = recent.at(hash_of(value) >> (64 - recent_bits));
    if (slot && interchangeable(*slot, value)) {
      value_ = slot;
      return;
    }
    value_ = std::make_shared<const T>(std::move(value));
    if (weight_of(*value_) <= heaviest_to_keep) slot = value_;
  }

  const T& operator*() const {
    static const T nothing{};
    return value_ ? *value_ : nothing;
  }
  const T* operator->() const { return &**this; }
  bool is(const Shared& other) const { return value_ == other.value_; }
  bool operator==(const Shared& other) const { return is(other) || **this == *other; }

 private:
  std::shared_ptr<const T> value_;
};

}  // namespace allot
