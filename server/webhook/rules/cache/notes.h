#pragma once

#include <fmt/core.h>

#include <string>
#include <utility>
#include <vector>

namespace allot {

// What the rules have to say for the log. They only collect it, so that nothing is written under the lock.
struct Note {
  enum class Level { info, warn, error };

  Level level;
  std::string text;
};

class Notes {
 public:
  template <class... Args>
  void info(fmt::format_string<Args...> format, Args&&... args) {
    notes_.push_back({Note::Level::info, fmt::format(format, std::forward<Args>(args)...)});
  }
  template <class... Args>
  void warn(fmt::format_string<Args...> format, Args&&... args) {
    notes_.push_back({Note::Level::warn, fmt::format(format, std::forward<Args>(args)...)});
  }
  template <class... Args>
  void error(fmt::format_string<Args...> format, Args&&... args) {
    notes_.push_back({Note::Level::error, fmt::format(format, std::forward<Args>(args)...)});
  }

  std::vector<Note> take() { return std::exchange(notes_, {}); }

 private:
  std::vector<Note> notes_;
};

}  // namespace allot
