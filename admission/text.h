#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace allot {

// One line of valid UTF-8: control characters, line separators, direction overrides and stray bytes become escapes.
// Text that would pass `max_bytes` is cut and ends in "...".
std::string printable(std::string_view text, std::size_t max_bytes = std::string::npos);

// A user's value inside a message: printable, short and in double quotes.
std::string in_quotes(std::string_view text);

// Appends `text` as a JSON string, quotes included. Stray bytes become U+FFFD.
void append_json_string(std::string& out, std::string_view text);

std::string join(const std::vector<std::string>& parts, std::string_view separator);

}  // namespace allot
