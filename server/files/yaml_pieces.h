#pragma once

#include <cstddef>
#include <optional>
#include <streambuf>
#include <string>

#include "server/files/text_input.h"

namespace allot {

// A yaml-cpp parser keeps a record of every indent until it is destroyed, which for a large List is more than the
// objects take. So long text is cut, between documents or between the items of a List, and each piece gets a parser.
class YamlPieces : public std::streambuf {
 public:
  explicit YamlPieces(TextInput& input) : input_(input) {}

  // Starts a piece, which reads as a whole stream. False once the text is used up.
  bool next();

  // What to add to a line within the piece, from 0, for the line in the file.
  std::size_t first_line() const { return first_line_; }

  // Whether the last cut fell inside a List. The piece after such a cut starts with a line `items:` of our making.
  bool cut_inside_list() const { return cut_inside_list_; }

  void note_progress(std::size_t line) {
    punctuation_ = 0;
    line_at_progress_ = line;
    input_.note_progress(line);
  }

 private:
  int_type underflow() override;
  bool cut_before(std::string_view line);
  void take(std::string_view text);
  int_type serve();

  TextInput& input_;
  std::string served_;
  std::size_t first_line_ = 1;
  std::size_t bytes_ = 0;
  std::size_t punctuation_ = 0;
  std::size_t line_at_progress_ = 1;
  bool at_line_start_ = true;
  bool piece_ended_ = false;
  bool cut_inside_list_ = false;
  bool may_have_anchor_ = false;  // An alias could not reach across a cut.
  bool in_items_ = false;
  std::optional<std::size_t> item_indent_;
};

}  // namespace allot
