#include "server/manifests/json_events.h"

#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>

#include "server/manifests/scalars.h"

namespace allot {
namespace {

using Type = Event::Type;

// A RapidJSON stream, hence the names.
class Stream {
 public:
  using Ch = char;

  explicit Stream(TextInput& input) : input_(input), line_(input.line()) { next_window(); }

  char Peek() const { return *at_; }
  char Take() {
    const char taken = *at_;
    if (taken == '\0') return taken;
    if (taken == '\n') ++line_;
    if (++at_ == window_.data() + window_.size()) next_window();
    return taken;
  }
  std::size_t Tell() const { return 0; }
  char* PutBegin() { return nullptr; }
  void Put(char) {}
  std::size_t PutEnd(char*) { return 0; }

  std::size_t line() const { return line_; }
  void leave_the_rest() { input_.skip(static_cast<std::size_t>(at_ - window_.data())); }

 private:
  void next_window() {
    input_.skip(window_.size());
    window_ = input_.peek();
    if (window_.empty()) window_ = "";
    at_ = window_.data();
  }

  TextInput& input_;
  std::size_t line_;
  std::string_view window_;
  const char* at_ = nullptr;
};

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
    event.line = stream.line();
    input.note_progress(event.line);
    sink(event);
    return true;
  }

  TextInput& input;
  const Stream& stream;
  const EventSink& sink;
};

// YAML may start with a brace too, but seldom quotes its first key. A // comment is an error of JSON's.
bool json_comes_next(TextInput& input) {
  constexpr std::size_t look_ahead = 4096;
  constexpr std::string_view space = " \t\n";
  const std::string_view text = input.peek(look_ahead).substr(0, look_ahead);
  const std::size_t brace = text.find_first_not_of(space);
  if (brace == std::string_view::npos || text[brace] != '{') return false;
  const std::size_t key = text.find_first_not_of(space, brace + 1);
  return key == std::string_view::npos || text[key] == '"' || text[key] == '/';
}

}  // namespace

void read_json_events(TextInput& input, const EventSink& sink) {
  // The parser recurses, as deep as the sink lets it. kubectl takes trailing commas. Numbers come as text, since
  // RapidJSON rounds some wrongly.
  constexpr unsigned flags =
      rapidjson::kParseStopWhenDoneFlag | rapidjson::kParseTrailingCommasFlag | rapidjson::kParseNumbersAsStringsFlag;
  rapidjson::Reader reader;
  while (json_comes_next(input)) {
    Stream stream(input);
    Handler handler{.input = input, .stream = stream, .sink = sink};
    if (const rapidjson::ParseResult result = reader.Parse<flags>(stream, handler); result.IsError()) {
      const char* cause = stream.Peek() == '\0' ? "The text ends early." : rapidjson::GetParseError_En(result.Code());
      throw BadLine(stream.line(), std::string("invalid JSON: ") + cause);
    }
    stream.leave_the_rest();
  }
}

}  // namespace allot
