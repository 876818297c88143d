#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace allot {

using Duration = std::chrono::nanoseconds;

// Time since boot, suspension included. Deadlines use it, since it never steps.
struct BootClock {};
using Instant = std::chrono::time_point<BootClock, Duration>;

// Time as objects state it.
using WallTime = std::chrono::time_point<std::chrono::system_clock, std::chrono::seconds>;

// RFC 3339. Fractions of a second are dropped.
std::optional<WallTime> parse_timestamp(std::string_view text);
std::string format_timestamp(WallTime time);

// As Go writes them: 40s, 1m30s, 1.5h, 250ms. At most 100 years.
std::optional<Duration> parse_duration(std::string_view text);

inline double in_seconds(Duration duration) { return std::chrono::duration<double>(duration).count(); }

}  // namespace allot
