#include "server/manifests/yaml_events.h"

#include <fmt/core.h>
#include <yaml.h>

#include <exception>
#include <memory>
#include <new>
#include <utility>

#include "server/manifests/limits.h"
#include "server/manifests/scalars.h"
#include "server/manifests/yaml_nodes.h"

// kubectl's YAML parser is a translation of libyaml, so the two agree on what a text means.
namespace allot {
namespace {

using Type = Event::Type;

std::string_view view(const void* text) { return text != nullptr ? static_cast<const char*>(text) : ""; }

Event type_scalar(const yaml_event_t& event) {
  constexpr std::string_view standard = "tag:yaml.org,2002:";
  const auto& scalar = event.data.scalar;
  const std::string_view text(reinterpret_cast<const char*>(scalar.value), scalar.length);
  const std::string_view tag = view(scalar.tag);
  const std::string_view type = tag.starts_with(standard) ? tag.substr(standard.size()) : "";
  const bool plain = tag.empty() && scalar.style == YAML_PLAIN_SCALAR_STYLE;
  if (text == "<<" && (plain || type == "merge")) return {.type = Type::merge_key, .text = text};
  if (plain || type == "int" || type == "float" || type == "bool") return type_plain_scalar(text);
  return type == "null" ? Event{} : Event{.type = Type::string, .text = text};
}

class Reader {
 public:
  Reader(TextInput& input, LineNotes& notes, const EventSink& sink)
      : input_(input), notes_(notes), nodes_(sink), first_line_(input.line()) {
    if (yaml_parser_initialize(&parser_) == 0) throw std::bad_alloc();
    yaml_parser_set_input(&parser_, supply, this);
  }
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  ~Reader() { yaml_parser_delete(&parser_); }

  void read() {
    for (;;) {
      yaml_event_t event;
      if (yaml_parser_parse(&parser_, &event) == 0) fail();
      const std::unique_ptr<yaml_event_t, void (*)(yaml_event_t*)> owner(&event, yaml_event_delete);
      if (event.type == YAML_STREAM_END_EVENT) return;
      take(event);
    }
  }

 private:
  std::size_t line_of(const yaml_mark_t& mark) const { return first_line_ + mark.line; }

  void take(const yaml_event_t& event) {
    const std::size_t line = line_of(event.start_mark);
    input_.note_progress(line);
    switch (event.type) {
      case YAML_SCALAR_EVENT: {
        Event scalar = type_scalar(event);
        scalar.line = line;
        return nodes_.take(scalar, view(event.data.scalar.anchor));
      }
      case YAML_MAPPING_START_EVENT:
        return nodes_.take({.type = Type::begin_object, .line = line}, view(event.data.mapping_start.anchor));
      case YAML_SEQUENCE_START_EVENT:
        return nodes_.take({.type = Type::begin_list, .line = line}, view(event.data.sequence_start.anchor));
      case YAML_MAPPING_END_EVENT:
      case YAML_SEQUENCE_END_EVENT:
        return nodes_.take({.type = Type::end, .line = line});
      case YAML_ALIAS_EVENT:
        return nodes_.take_alias(view(event.data.alias.anchor), line);
      case YAML_DOCUMENT_END_EVENT:
        return nodes_.forget_anchors();
      default:
        return;
    }
  }

  // libyaml gets one line at a time, because it gives no line for bytes that it cannot decode.
  std::size_t take_line(std::span<char> buffer) {
    constexpr std::size_t standard_tags = 2;
    if (static_cast<std::size_t>(parser_.tag_directives.top - parser_.tag_directives.start) >
        max_yaml_directives + standard_tags)
      throw BadLine(input_.line(),
                    fmt::format("a document has more than the limit of {} %TAG lines", max_yaml_directives));
    const bool starts_line = std::exchange(supplied_line_, input_.line()) != input_.line();
    std::size_t size = 0;
    while (size < buffer.size() && input_.line() == supplied_line_ && !input_.at_end()) buffer[size++] = input_.Take();
    if (starts_line) notes_.read(supplied_line_, {buffer.data(), size});
    return size;
  }

  // No exception may pass through libyaml.
  static int supply(void* reader, unsigned char* buffer, std::size_t room, std::size_t* size) {
    Reader& self = *static_cast<Reader*>(reader);
    try {
      *size = self.take_line({reinterpret_cast<char*>(buffer), room});
      return 1;
    } catch (const std::exception&) {
      self.input_failure_ = std::current_exception();
      return 0;
    }
  }

  [[noreturn]] void fail() const {
    if (input_failure_) std::rethrow_exception(input_failure_);
    if (parser_.error == YAML_MEMORY_ERROR) throw std::bad_alloc();
    if (parser_.error == YAML_READER_ERROR)
      throw NotText(supplied_line_, fmt::format("this is not plain text: {} (save it as UTF-8)", parser_.problem));
    const std::string context = parser_.context != nullptr
                                    ? fmt::format(" {} from line {}", parser_.context, line_of(parser_.context_mark))
                                    : "";
    throw BadLine(line_of(parser_.problem_mark), fmt::format("invalid YAML: {}{}", parser_.problem, context));
  }

  TextInput& input_;
  LineNotes& notes_;
  YamlNodes nodes_;
  const std::size_t first_line_;
  std::size_t supplied_line_ = 0;
  yaml_parser_t parser_{};
  std::exception_ptr input_failure_;
};

}  // namespace

void read_yaml_events(TextInput& input, LineNotes& notes, const EventSink& sink) { Reader(input, notes, sink).read(); }

}  // namespace allot
