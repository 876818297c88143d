#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>

namespace allot {

// An object's uid in sixteen bytes. All zeros means none.
struct Uid {
  std::uint64_t high = 0;
  std::uint64_t low = 0;

  // A UUID is kept exactly. Other text, which only files can hold, is hashed.
  static Uid from(std::string_view text);
  std::string to_string() const;

  explicit operator bool() const { return high != 0 || low != 0; }
  auto operator<=>(const Uid&) const = default;
};

}  // namespace allot

template <>
struct std::hash<allot::Uid> {
  std::size_t operator()(const allot::Uid& uid) const noexcept { return uid.high * 0x9e3779b97f4a7c15 ^ uid.low; }
};
