#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "server/manifests/text_input.h"

namespace allot {

// The text that libyaml is given, changed so that it takes all that kubectl takes.
class YamlText {
 public:
  explicit YamlText(TextInput& input) : input_(input) {}

  // Gives at most one line, and returns its size, which is 0 at the end. Throws BadLine.
  std::size_t fill(std::span<char> buffer);

  void end_document() { directives_ = 0; }

  // A scalar as it was written. The result may be a view of `storage`.
  static std::string_view restore(std::string_view scalar, std::string& storage);

 private:
  void start_line();
  bool needs_mark_before(char next) const;

  TextInput& input_;
  char last_ = '\n';
  char before_last_ = '\n';
  std::size_t directives_ = 0;
};

}  // namespace allot
