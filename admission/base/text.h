#pragma once

#include <charconv>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace allot {

using NamedValues = std::vector<std::pair<std::string, std::string>>;

// One character of UTF-8, or a stray byte, which is then its `code`.
struct Character {
  unsigned code;
  std::string_view bytes;
  bool valid;
};

// Removes it from `text`, which must not be empty.
Character take_character(std::string_view& text);

inline bool is_control(unsigned code) { return code < 0x20 || (code >= 0x7f && code < 0xa0); }

// Such text could end an HTTP header.
bool has_control_byte(std::string_view text);

// Changes only ASCII letters.
std::string lower_case(std::string_view text);

// One line of valid UTF-8: control characters, line separators, direction overrides and stray bytes become escapes.
// Text that would pass `max_bytes` is cut and ends in "...".
std::string printable(std::string_view text, std::size_t max_bytes = std::string::npos);

// A user's value inside a message: printable, short and in double quotes.
std::string in_quotes(std::string_view text);

// Appends `text` as a JSON string, quotes included. Stray bytes become U+FFFD.
void append_json_string(std::string& out, std::string_view text);

// Without the empty parts.
std::vector<std::string> split(std::string_view text, char separator);
std::string join(const std::vector<std::string>& parts, std::string_view separator);

// Nothing unless all of `text` is a number that fits. `format` is as for std::from_chars.
template <class Number, class... Format>
std::optional<Number> parse_whole(std::string_view text, Format... format) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, format...);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

// "a, b and 3 more".
std::string join_some(std::vector<std::string> parts, std::size_t most);

}  // namespace allot
