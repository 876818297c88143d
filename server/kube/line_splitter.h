#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

namespace allot {

// Cuts a stream into lines, whatever pieces it comes in. Each byte is searched once. Empty lines are skipped.
class LineSplitter {
 public:
  using OnLine = std::function<bool(std::string_view line)>;

  explicit LineSplitter(std::size_t max_line_bytes) : max_line_bytes_(max_line_bytes) {}

  // False as soon as `on_line` returns false. Throws BadInput when a line passes the limit.
  bool feed(std::string_view piece, const OnLine& on_line);

  // At the stream's proper end: delivers a last line that has no newline.
  bool finish(const OnLine& on_line) { return feed("\n", on_line); }

 private:
  std::size_t max_line_bytes_;
  std::string unfinished_;
};

}  // namespace allot
