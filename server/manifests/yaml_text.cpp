#include "server/manifests/yaml_text.h"

#include <fmt/core.h>

#include <utility>

#include "admission/base/text.h"
#include "server/manifests/event.h"
#include "server/manifests/limits.h"

namespace allot {
namespace {

// kubectl takes "\'" and {a:, b}, and libyaml refuses both. This is legal after a backslash or a colon in any kind of
// scalar, so it can be put there without knowing the context, and taken out of the result. U+FDD0 is no character.
constexpr std::string_view mark = "/\uFDD0";

constexpr std::size_t longest_character = 4;

bool is_allowed(const Character& character) {
  return character.valid && !is_control(character.code) && character.code != 0xfdd0 && character.code != 0xfffe &&
         character.code != 0xffff;
}

}  // namespace

std::size_t YamlText::fill(std::span<char> buffer) {
  if (last_ == '\n') start_line();
  const std::string_view window = input_.peek(longest_character);
  std::string_view rest = window;
  std::size_t size = 0;
  const auto put = [&](std::string_view bytes) { size += bytes.copy(&buffer[size], bytes.size()); };

  while (!rest.empty() && size + mark.size() + longest_character <= buffer.size()) {
    const char next = rest.front();
    if (static_cast<unsigned char>(next) < 0x7f) {
      if (needs_mark_before(next)) put(mark);
      buffer[size++] = next;
      rest.remove_prefix(1);
    } else if (size > 0 && rest.size() < longest_character) {
      break;  // It may go on in the next window.
    } else {
      // As for kubectl, a letter of some other encoding is no error.
      const Character character = take_character(rest);
      put(is_allowed(character) ? character.bytes : "\uFFFD");
    }
    before_last_ = std::exchange(last_, next);
    if (next == '\n') break;
  }
  input_.skip(window.size() - rest.size());
  return size;
}

std::string_view YamlText::restore(std::string_view scalar, std::string& storage) {
  std::size_t at = scalar.find(mark);
  if (at == std::string_view::npos) return scalar;
  storage.clear();
  for (; at != std::string_view::npos; at = scalar.find(mark)) {
    storage += scalar.substr(0, at);
    scalar.remove_prefix(at + mark.size());
  }
  return storage += scalar;
}

void YamlText::start_line() {
  // Files that were joined with cat keep their byte order marks.
  if (input_.peek(utf8_byte_order_mark.size()).starts_with(utf8_byte_order_mark))
    input_.skip(utf8_byte_order_mark.size());
  constexpr std::string_view source = "# Source: ";
  constexpr std::size_t longest_path = 1024;
  if (input_.peek(source.size()).starts_with(source)) {
    const std::string_view rest = input_.peek(longest_path).substr(0, longest_path).substr(source.size());
    const std::string_view path = rest.substr(0, rest.find('\n'));
    if (path.find("/templates/") != path.npos || path.find("/crds/") != path.npos)
      input_.note_template(std::string(path));
  }
  if (input_.peek().starts_with('%') && ++directives_ > max_yaml_directives)
    throw BadLine(input_.line(),
                  fmt::format("more than the limit of {} lines of one document start with %", max_yaml_directives));
}

bool YamlText::needs_mark_before(char next) const {
  if (last_ == '\\') return next == '\'';
  return last_ == ':' && (next == ',' || next == ']' || next == '}') &&
         std::string_view(" \n\"'").find(before_last_) == std::string_view::npos;
}

}  // namespace allot
