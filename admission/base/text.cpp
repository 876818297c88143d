#include "admission/base/text.h"

#include <fmt/format.h>
#include <rapidjson/encodings.h>
#include <rapidjson/memorystream.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/case_conv.hpp>

#include "admission/base/invisible.h"

namespace allot {
namespace {

constexpr auto needs_no_escape = [] {
  std::array<bool, 256> bytes{};
  for (std::size_t byte = ' '; byte <= '~'; ++byte) bytes[byte] = byte != '"' && byte != '\\';
  return bytes;
}();

bool moves_text(unsigned code) { return (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069); }

std::string shown(const Character& character) {
  if (character.code == '\n') return "\\n";
  if (character.code == '\t') return "\\t";
  if (!character.valid || is_control(character.code)) return fmt::format("\\x{:02x}", character.code);
  if (moves_text(character.code)) return fmt::format("\\u{:04x}", character.code);
  return std::string(character.bytes);
}

}  // namespace

Character take_character(std::string_view& text) {
  rapidjson::MemoryStream stream(text.data(), text.size());
  unsigned code = 0;
  const bool valid = rapidjson::UTF8<>::Decode(stream, &code);
  const Character character{valid ? code : static_cast<unsigned char>(text[0]),
                            text.substr(0, valid ? stream.Tell() : 1), valid};
  text.remove_prefix(character.bytes.size());
  return character;
}

std::string printable(std::string_view text, std::size_t max_bytes) {
  if (text.size() <= max_bytes &&
      std::all_of(text.begin(), text.end(), [](char one) { return one >= ' ' && one <= '~'; }))
    return std::string(text);
  constexpr std::string_view ellipsis = "...";
  std::string out;
  std::size_t cut = 0;
  while (!text.empty()) {
    out += shown(take_character(text));
    if (out.size() > max_bytes) return out.substr(0, cut).append(ellipsis);
    if (out.size() + ellipsis.size() <= max_bytes) cut = out.size();
  }
  return out;
}

std::string in_quotes(std::string_view text) {
  const std::string line = printable(text, 100);
  std::string quoted = "\"";
  for (std::string_view rest = line; !rest.empty();) {
    const Character character = take_character(rest);
    quoted +=
        invisible_name(character).empty() ? std::string(character.bytes) : fmt::format("\\u{:04x}", character.code);
  }
  return quoted + '"';
}

void append_json_string(std::string& out, std::string_view text) {
  out += '"';
  while (!text.empty()) {
    std::size_t plain = 0;
    while (plain < text.size() && needs_no_escape[static_cast<unsigned char>(text[plain])]) ++plain;
    out += text.substr(0, plain);
    text.remove_prefix(plain);
    if (text.empty()) break;
    const Character character = take_character(text);
    if (!character.valid) {
      out += "\\ufffd";
    } else if (character.code == '"' || character.code == '\\') {
      out.append("\\").append(character.bytes);
    } else if (is_control(character.code) || moves_text(character.code)) {
      out += fmt::format("\\u{:04x}", character.code);
    } else {
      out += character.bytes;
    }
  }
  out += '"';
}

std::string join_some(std::vector<std::string> parts, std::size_t most) {
  const std::size_t left_out = parts.size() - std::min(parts.size(), most);
  parts.resize(parts.size() - left_out);
  return join(parts, ", ") + (left_out > 0 ? fmt::format(" and {} more", left_out) : "");
}

std::string lower_case(std::string_view text) {
  return boost::algorithm::to_lower_copy(std::string(text), std::locale::classic());
}

bool has_control_byte(std::string_view text) {
  return std::any_of(text.begin(), text.end(), [](unsigned char byte) { return byte < 0x80 && is_control(byte); });
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (std::size_t from = 0, to = 0; from < text.size(); from = to + 1)
    if (to = std::min(text.find(separator, from), text.size()); to > from)
      parts.emplace_back(text.substr(from, to - from));
  return parts;
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  return fmt::format("{}", fmt::join(parts, separator));
}

}  // namespace allot
