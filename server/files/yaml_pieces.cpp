#include "server/files/yaml_pieces.h"

#include <fmt/core.h>

#include <cctype>

#include "server/files/event.h"
#include "server/files/limits.h"

namespace allot {
namespace {

constexpr std::size_t piece_bytes = std::size_t{1} << 20;
constexpr std::size_t look_ahead = 4096;

bool starts_with_word(std::string_view line, std::string_view word) {
  return line.starts_with(word) &&
         (line.size() == word.size() || std::isspace(static_cast<unsigned char>(line[word.size()])) != 0);
}

// True for every anchor, and for a little text that only looks like one.
bool shows_anchor(std::string_view text) {
  for (auto at = text.find('&'); at != std::string_view::npos; at = text.find('&', at + 1)) {
    const bool starts_word = at == 0 || std::string_view(" \t[{,:").find(text[at - 1]) != std::string_view::npos;
    if (starts_word && (at + 1 == text.size() || (text[at + 1] != '&' && text[at + 1] != ' '))) return true;
  }
  return false;
}

}  // namespace

bool YamlPieces::next() {
  if (input_.peek().empty()) return false;
  // The first line is ours. yaml-cpp guesses the encoding from it, and ours is known.
  served_ = cut_inside_list_ ? "items:\n" : "#\n";
  first_line_ = input_.line() - 1;
  bytes_ = 0;
  piece_ended_ = false;
  serve();
  return true;
}

YamlPieces::int_type YamlPieces::underflow() {
  if (piece_ended_) return traits_type::eof();
  // Files that were joined with cat keep their byte order marks.
  if (at_line_start_ && input_.peek(3).starts_with("\xEF\xBB\xBF")) input_.skip(3);
  std::string_view text = input_.peek(look_ahead).substr(0, look_ahead);
  if (const std::size_t end = text.find('\n'); end != std::string_view::npos) text = text.substr(0, end + 1);
  if (text.empty()) cut_inside_list_ = false;
  piece_ended_ = text.empty() || (at_line_start_ && cut_before(text));
  // Without an end marker, yaml-cpp lets an open quote run to the end of the text.
  if (piece_ended_)
    served_ = at_line_start_ ? "...\n" : "\n...\n";
  else
    take(text);
  return serve();
}

bool YamlPieces::cut_before(std::string_view line) {
  const std::size_t indent = line.find_first_not_of(' ');
  if (indent == std::string_view::npos || line[indent] == '\n' || line[indent] == '#') return false;
  const bool starts_document = starts_with_word(line, "---");
  const bool is_first_item = in_items_ && !item_indent_;
  if (is_first_item) item_indent_ = indent;
  const bool starts_item = in_items_ && indent == item_indent_ && starts_with_word(line.substr(indent), "-");
  if (indent == 0 && !starts_item) {
    in_items_ = line == "items:\n";
    item_indent_.reset();
  }
  if (starts_document) may_have_anchor_ = false;
  const bool follows_item = starts_item && !is_first_item;
  if (bytes_ < piece_bytes || !(starts_document || (follows_item && !may_have_anchor_))) return false;
  cut_inside_list_ = !starts_document;
  return true;
}

void YamlPieces::take(std::string_view text) {
  for (const char byte : text)
    if (byte == '[' || byte == '{' || byte == ']' || byte == '}' || byte == ',' || byte == ':' || byte == '?' ||
        byte == '&' || byte == '*' || byte == '!' || byte == '"' || byte == '\'')
      ++punctuation_;
  if (punctuation_ > max_pending_punctuation)
    throw BadLine(line_at_progress_,
                  fmt::format("a YAML value has more than the limit of {} brackets, commas and quotes: write it as "
                              "indented YAML, or give the file as JSON",
                              max_pending_punctuation));
  may_have_anchor_ = may_have_anchor_ || shows_anchor(text);
  at_line_start_ = text.ends_with('\n');
  bytes_ += text.size();
  served_ = text;
  input_.skip(text.size());
}

YamlPieces::int_type YamlPieces::serve() {
  setg(served_.data(), served_.data(), served_.data() + served_.size());
  return traits_type::to_int_type(served_.front());
}

}  // namespace allot
