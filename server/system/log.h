#pragma once

#include <fmt/core.h>

#include <initializer_list>
#include <string_view>
#include <utility>

// The log, on standard error. Each entry is one line whatever text it is given.
namespace allot::log {

enum class Level { debug, info, warn, error };
enum class Format { text, json };
using Fields = std::initializer_list<std::pair<std::string_view, std::string_view>>;

// Call before any other thread starts.
void configure(Level level, Format format);

// From now on a thread of its own writes the lines, so a reader that is slow or stuck holds up no one. When too many
// wait, the oldest are dropped, and a line says how many. Call it before any other thread starts.
void write_in_background();
std::size_t dropped_lines();
// Gives the lines that wait up to a second.
void finish();

bool enabled(Level level);
void write(Level level, std::string_view message, Fields fields = {});

template <class... Args>
void debug(fmt::format_string<Args...> format, Args&&... args) {
  if (enabled(Level::debug)) write(Level::debug, fmt::format(format, std::forward<Args>(args)...));
}

template <class... Args>
void info(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::info, fmt::format(format, std::forward<Args>(args)...));
}

template <class... Args>
void warn(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::warn, fmt::format(format, std::forward<Args>(args)...));
}

template <class... Args>
void error(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::error, fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace allot::log
