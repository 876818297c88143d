#include "server/manifests/json_events.h"

#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>

#include "server/manifests/scalars.h"

namespace allot {
namespace {

using Type = Event::Type;

// A RapidJSON handler.
struct Handler : rapidjson::BaseReaderHandler<rapidjson::UTF8<>, Handler> {
  bool Null() { return emit({.type = Type::null}); }
  bool Bool(bool value) { return emit({.type = Type::boolean, .integer = value ? 1 : 0}); }
  bool RawNumber(const char* text, rapidjson::SizeType size, bool) { return emit(type_plain_scalar({text, size})); }
  bool String(const char* text, rapidjson::SizeType size, bool) {
    return emit({.type = Type::string, .text = {text, size}});
  }
  bool Key(const char* text, rapidjson::SizeType size, bool) { return emit({.type = Type::key, .text = {text, size}}); }
  bool StartObject() { return emit({.type = Type::begin_object}); }
  bool EndObject(rapidjson::SizeType) { return emit({.type = Type::end}); }
  bool StartArray() { return emit({.type = Type::begin_list}); }
  bool EndArray(rapidjson::SizeType) { return emit({.type = Type::end}); }

  bool emit(Event event) {
    event.line = input.line();
    input.note_progress(event.line);
    sink(event);
    return true;
  }

  TextInput& input;
  const EventSink& sink;
};

// YAML may start with a brace too, but seldom quotes its first key.
bool json_comes_next(TextInput& input) {
  constexpr std::size_t look_ahead = 4096;
  constexpr std::string_view space = " \t\r\n";
  const std::string_view text = input.peek(look_ahead).substr(0, look_ahead);
  const std::size_t brace = text.find_first_not_of(space);
  if (brace == std::string_view::npos || text[brace] != '{') return false;
  const std::size_t key = text.find_first_not_of(space, brace + 1);
  return key == std::string_view::npos || text[key] == '"' || text[key] == '/';
}

[[noreturn]] void refuse_json(TextInput& input, LineNotes& notes, rapidjson::ParseErrorCode code) {
  constexpr std::size_t longest_word = 8;
  const std::string_view next = input.peek(longest_word).substr(0, longest_word);
  notes.read(input.line(), next.substr(0, next.find('\n')));
  std::string cause = rapidjson::GetParseError_En(code);
  if (next.empty()) cause = "The text ends early.";
  if (next.starts_with("NaN") || next.starts_with("Infinity")) cause = "JSON has no NaN or Infinity.";
  throw BadLine(input.line(), "invalid JSON: " + cause);
}

}  // namespace

void read_json_events(TextInput& input, LineNotes& notes, const EventSink& sink) {
  // The parser recurses, as deep as the sink lets it. kubectl takes trailing commas. Numbers come as text, since
  // RapidJSON rounds some wrongly.
  constexpr unsigned flags =
      rapidjson::kParseStopWhenDoneFlag | rapidjson::kParseTrailingCommasFlag | rapidjson::kParseNumbersAsStringsFlag;
  rapidjson::Reader reader;
  Handler handler{.input = input, .sink = sink};
  while (json_comes_next(input))
    if (reader.Parse<flags>(input, handler).IsError()) refuse_json(input, notes, reader.GetParseErrorCode());
}

}  // namespace allot
