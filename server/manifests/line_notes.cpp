#include "server/manifests/line_notes.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "admission/base/invisible.h"
#include "admission/base/string_map.h"
#include "admission/base/text.h"

namespace allot {
namespace {

// What copying from a web page or a chat leaves in a line. Empty if there is nothing of the kind.
std::string find_pitfall(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  if (text.starts_with('\t')) return "is indented with a tab: use spaces";
  if (text.starts_with("```")) return "is a Markdown fence: remove that line";
  if (text.starts_with("//")) return "has a // comment, which neither JSON nor YAML allows";
  if (std::none_of(text.begin(), text.end(), [](unsigned char byte) { return byte >= 0x80; })) return "";
  while (!text.empty()) {
    const Character character = take_character(text);
    if (const std::string_view name = invisible_name(character); !name.empty())
      return fmt::format("has an invisible character, U+{:04X}, {}: retype it", character.code, name);
  }
  return "";
}

}  // namespace

void LineNotes::read(std::size_t line, std::string_view text) {
  const auto note = [line](ByLine& notes, std::string what) {
    constexpr std::size_t most_notes = 1000;
    if (notes.size() == most_notes) notes.erase(notes.begin());
    notes.emplace(line, std::move(what));
  };
  constexpr std::string_view byte_order_mark = "\uFEFF";
  constexpr std::string_view source = "# Source: ";
  if (text.starts_with(source) && (text.find("/templates/") != text.npos || text.find("/crds/") != text.npos))
    note(templates_, std::string(text.substr(source.size(), text.find_first_of("\r\n") - source.size())));
  // A byte order mark belongs at the start of a file.
  if (line == 1 && text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  if (std::string pitfall = find_pitfall(text); !pitfall.empty()) note(pitfalls_, std::move(pitfall));
}

std::string LineNotes::take_template(std::size_t before_line) {
  std::string path;
  for (; !templates_.empty() && templates_.begin()->first < before_line; templates_.erase(templates_.begin()))
    path = std::move(templates_.begin()->second);
  return path;
}

std::string LineNotes::hint_near(std::size_t line) const {
  for (const std::size_t near : {line, line - 1, line + 1, line - 2})
    if (const std::string* pitfall = find_in(pitfalls_, near)) return fmt::format(" (line {} {})", near, *pitfall);
  return "";
}

}  // namespace allot
