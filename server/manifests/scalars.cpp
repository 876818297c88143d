#include "server/manifests/scalars.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <optional>

#include "admission/base/text.h"

namespace allot {
namespace {

using Type = Event::Type;
using Words = std::array<std::string_view, 11>;

constexpr Words true_words = {"y", "Y", "yes", "Yes", "YES", "on", "On", "ON", "true", "True", "TRUE"};
constexpr Words false_words = {"n", "N", "no", "No", "NO", "off", "Off", "OFF", "false", "False", "FALSE"};

bool is_among(std::string_view text, const Words& words) {
  return std::find(words.begin(), words.end(), text) != words.end();
}

std::optional<std::int64_t> parse_integer(std::string_view digits) {
  if (digits.find('-') != std::string_view::npos) return std::nullopt;
  if (digits.size() < 2 || digits[0] != '0') return parse_whole<std::int64_t>(digits, 10);
  switch (digits[1]) {
    case 'x':
    case 'X':
      return parse_whole<std::int64_t>(digits.substr(2), 16);
    case 'o':
    case 'O':
      return parse_whole<std::int64_t>(digits.substr(2), 8);
    case 'b':
    case 'B':
      return parse_whole<std::int64_t>(digits.substr(2), 2);
    default:
      return parse_whole<std::int64_t>(digits, 8);
  }
}

bool starts_as_number(std::string_view text) {
  return !text.empty() && (text[0] == '.' || (text[0] >= '0' && text[0] <= '9'));
}

std::optional<Event> type_number(std::string_view text) {
  const int sign = text.starts_with('-') ? -1 : 1;
  if (sign < 0 || text.starts_with('+')) text.remove_prefix(1);
  if (!starts_as_number(text)) return std::nullopt;
  std::string digits(text);
  std::erase(digits, '_');
  if (const auto integer = parse_integer(digits)) return Event{.type = Type::integer, .integer = sign * *integer};
  const auto real = parse_whole<double>(digits, std::chars_format::general);
  if (!real) return std::nullopt;
  // On its way through JSON, 3.0 becomes 3.
  constexpr double exact_integers = 9e15;
  if (*real == std::floor(*real) && *real < exact_integers)
    return Event{.type = Type::integer, .integer = sign * static_cast<std::int64_t>(*real)};
  return Event{.type = Type::real, .real = sign * *real};
}

}  // namespace

Event type_plain_scalar(std::string_view text) {
  if (const auto number = type_number(text)) return *number;
  if (text.size() > std::string_view("false").size()) return {.type = Type::string, .text = text};
  if (text.empty() || text == "~" || text == "null" || text == "Null" || text == "NULL") return {};
  if (is_among(text, true_words)) return {.type = Type::boolean, .integer = 1};
  if (is_among(text, false_words)) return {.type = Type::boolean, .integer = 0};
  return {.type = Type::string, .text = text};
}

}  // namespace allot
