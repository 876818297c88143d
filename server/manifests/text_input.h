#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace allot {

inline constexpr std::string_view utf8_byte_order_mark = "\uFEFF";

// Fills the buffer, or as much of it as there is left, and returns how much that is.
using ByteSource = std::function<std::size_t(std::span<char> buffer)>;

// `bytes` must outlive the result.
ByteSource bytes_of(std::string_view bytes);

// A window on a file as UTF-8 with "\n" for each line end, however it was saved. Throws BadLine.
class TextInput {
 public:
  explicit TextInput(ByteSource source);
  ~TextInput();

  // What comes next: at least `wanted` bytes, unless the text ends first.
  std::string_view peek(std::size_t wanted = 1) {
    while (text_.size() - at_ < wanted && !ended_) refill();
    return std::string_view(text_).substr(at_);
  }
  void skip(std::size_t bytes) { at_ += bytes; }

  // The line of the next byte, from 1.
  std::size_t line();

  // `helm template` names each document's template in a comment. A parser notes each that it passes, and
  // `take_template` gives the last before a line, once.
  void note_template(std::string path);
  std::string take_template(std::size_t before_line);

  // A parser calls this for each value that it yields, so that an endless one is refused.
  void note_progress(std::size_t line) {
    bytes_at_progress_ = bytes_;
    line_at_progress_ = line;
  }

 private:
  class Decoder;

  void refill();
  void append(std::string_view utf8);
  [[noreturn]] void fail_at_end(const std::string& cause);

  std::unique_ptr<Decoder> decoder_;
  std::deque<std::pair<std::size_t, std::string>> templates_;
  std::string text_;
  std::size_t at_ = 0;
  std::size_t counted_ = 0;  // `line_` is the line of this offset.
  std::size_t line_ = 1;
  std::size_t bytes_ = 0;
  std::size_t bytes_at_progress_ = 0;
  std::size_t line_at_progress_ = 1;
  bool after_return_ = false;
  bool ended_ = false;
};

}  // namespace allot
