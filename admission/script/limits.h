#pragma once

#include <chrono>
#include <cstddef>

// What one run of a WorkloadKind's script may take.
namespace allot::script_limits {

inline constexpr std::size_t text_bytes = 32 << 10;
inline constexpr std::size_t object_bytes = 256 << 10;  // As JSON, of each object that it gets and of its result.
inline constexpr std::size_t depth = 64;                // Of those too.
inline constexpr std::size_t string_bytes = 16 << 10;
inline constexpr std::size_t memory_bytes = 16 << 20;  // All that it ever allocates, since nothing is collected.
inline constexpr std::size_t reads = 16;

// A step is one instruction, or about as much work in a library's function.
inline constexpr std::size_t steps = 500'000;
// A few instructions take long on large values, such as a call with many arguments. Only the clock can bound those.
inline constexpr std::chrono::milliseconds processor_time{250};

}  // namespace allot::script_limits
