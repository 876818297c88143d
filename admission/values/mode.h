#pragma once

#include <optional>
#include <string_view>

namespace allot {

// What becomes of a denial, from the strictest.
enum class Mode { enforce, warn, audit };

inline constexpr std::string_view own_label_prefix = "allot.dev/";
inline constexpr std::string_view mode_label = "allot.dev/mode";
inline constexpr std::string_view workloads_label = "allot.dev/workloads";

constexpr std::string_view mode_name(Mode mode) {
  return mode == Mode::enforce ? "enforce" : mode == Mode::warn ? "warn" : "audit";
}

constexpr std::optional<Mode> parse_mode(std::string_view text) {
  for (const Mode mode : {Mode::enforce, Mode::warn, Mode::audit})
    if (text == mode_name(mode)) return mode;
  return std::nullopt;
}

}  // namespace allot
