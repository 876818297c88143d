#include "admission/values/uid.h"

#include <fmt/core.h>

#include <array>
#include <optional>

namespace allot {
namespace {

constexpr unsigned not_hex = 16;

constexpr auto hex_values = [] {
  std::array<std::uint8_t, 256> values{};
  values.fill(not_hex);
  for (std::uint8_t value = 0; value < 16; ++value) values.at("0123456789abcdef"[value]) = value;
  return values;
}();

std::optional<Uid> parse_uuid(std::string_view text) {
  if (text.size() != 36 || text[8] != '-' || text[13] != '-' || text[18] != '-' || text[23] != '-') return std::nullopt;
  unsigned seen = 0;
  const auto append = [&](std::uint64_t value, std::size_t from, std::size_t to) {
    for (; from < to; ++from) {
      const unsigned digit = hex_values[static_cast<unsigned char>(text[from])];
      seen |= digit;
      value = value << 4 | digit;
    }
    return value;
  };
  const Uid uid{append(append(append(0, 0, 8), 9, 13), 14, 18), append(append(0, 19, 23), 24, 36)};
  return seen < not_hex ? std::optional(uid) : std::nullopt;
}

}  // namespace

Uid Uid::from(std::string_view text) {
  if (text.empty()) return {};
  if (const auto uid = parse_uuid(text)) return *uid;
  return {std::hash<std::string_view>{}(text), text.size()};
}

std::string Uid::to_string() const {
  return fmt::format("{:08x}-{:04x}-{:04x}-{:04x}-{:012x}", high >> 32, high >> 16 & 0xffff, high & 0xffff, low >> 48,
                     low & 0xffff'ffff'ffff);
}

}  // namespace allot
