#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <string_view>

namespace allot {

// Fills the buffer, or as much of it as there is left, and returns how much that is.
using ByteSource = std::function<std::size_t(std::span<char> buffer)>;

// `bytes` must outlive the result.
ByteSource bytes_of(std::string_view bytes);

// A window on the bytes of a file, which counts the lines that have passed. It is also a RapidJSON stream. Throws
// BadLine past a limit.
class TextInput {
 public:
  explicit TextInput(ByteSource source);

  // What comes next: at least `wanted` bytes, unless the text ends first.
  std::string_view peek(std::size_t wanted = 1);
  bool at_end() const { return at_ == window_.size(); }

  // The line of the next byte, from 1.
  std::size_t line() const { return line_; }

  // A parser calls this for each value that it yields, so that an endless one is refused.
  void note_progress(std::size_t line) {
    bytes_at_progress_ = bytes_;
    line_at_progress_ = line;
  }

  // NOLINTBEGIN(readability-identifier-naming): RapidJSON names these.
  using Ch = char;
  char Peek() const { return window_[at_]; }
  char Take() {
    const char taken = Peek();
    if (!at_end() && ++at_ == window_.size()) refill();
    if (taken == '\n' || (taken == '\r' && Peek() != '\n')) ++line_;
    return taken;
  }
  static std::size_t Tell() { return 0; }
  static char* PutBegin() { return nullptr; }
  static void Put(char /*byte*/) {}
  static std::size_t PutEnd(char* /*begin*/) { return 0; }
  // NOLINTEND(readability-identifier-naming)

 private:
  void refill();

  ByteSource source_;
  std::string window_;
  std::size_t at_ = 0;
  std::size_t line_ = 1;
  std::size_t bytes_ = 0;
  std::size_t bytes_at_progress_ = 0;
  std::size_t line_at_progress_ = 1;
  bool ended_ = false;
};

}  // namespace allot
