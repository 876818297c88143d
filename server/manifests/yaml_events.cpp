#include "server/manifests/yaml_events.h"

#include <fmt/core.h>
#include <yaml.h>

#include <exception>
#include <memory>
#include <new>

#include "server/manifests/scalars.h"
#include "server/manifests/yaml_nodes.h"
#include "server/manifests/yaml_text.h"

// kubectl's YAML parser is a translation of libyaml, so the two agree on what a text means.
namespace allot {
namespace {

using Type = Event::Type;

std::string_view view(const void* text) { return text != nullptr ? static_cast<const char*>(text) : ""; }

Event type_scalar(const yaml_event_t& event, std::string& storage) {
  constexpr std::string_view standard = "tag:yaml.org,2002:";
  const auto& scalar = event.data.scalar;
  const std::string_view text =
      YamlText::restore({reinterpret_cast<const char*>(scalar.value), scalar.length}, storage);
  const std::string_view tag = view(scalar.tag);
  const std::string_view type = tag.starts_with(standard) ? tag.substr(standard.size()) : "";
  const bool plain = tag.empty() && scalar.style == YAML_PLAIN_SCALAR_STYLE;
  if (text == "<<" && (plain || type == "merge")) return {.type = Type::merge_key, .text = text};
  if (plain || type == "int" || type == "float" || type == "bool") return type_plain_scalar(text);
  return type == "null" ? Event{} : Event{.type = Type::string, .text = text};
}

class Reader {
 public:
  Reader(TextInput& input, const EventSink& sink)
      : input_(input), text_(input), nodes_(sink), first_line_(input.line()) {
    if (yaml_parser_initialize(&parser_) == 0) throw std::bad_alloc();
    yaml_parser_set_encoding(&parser_, YAML_UTF8_ENCODING);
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
        Event scalar = type_scalar(event, restored_);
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
        text_.end_document();
        return nodes_.forget_anchors();
      default:
        return;
    }
  }

  // No exception may pass through libyaml.
  static int supply(void* reader, unsigned char* buffer, std::size_t room, std::size_t* size) {
    Reader& self = *static_cast<Reader*>(reader);
    try {
      *size = self.text_.fill({reinterpret_cast<char*>(buffer), room});
      return 1;
    } catch (const std::exception&) {
      self.input_failure_ = std::current_exception();
      return 0;
    }
  }

  [[noreturn]] void fail() const {
    if (input_failure_) std::rethrow_exception(input_failure_);
    if (parser_.error == YAML_MEMORY_ERROR) throw std::bad_alloc();
    const auto refuse = [&](const yaml_mark_t& mark, std::string_view cause, std::string_view hint = "") {
      return BadLine(line_of(mark), fmt::format("invalid YAML: {}{}", cause, hint));
    };
    constexpr std::string_view layout_hint =
        R"( (check the indentation, use no tabs, and quote a value that holds ": "))";
    const std::string_view problem = view(parser_.problem);
    const std::string_view context = view(parser_.context);
    if (context == "while scanning a quoted scalar")
      throw refuse(parser_.context_mark, "a quote on this line is never closed");
    if (context.starts_with("while parsing a flow"))
      throw refuse(parser_.context_mark, "a comma or a closing bracket is missing");
    if (context == "while scanning for the next token")
      throw refuse(parser_.problem_mark, "text that starts with a tab, `, @ or the like must be quoted");
    if (context == "while scanning a simple key") throw refuse(parser_.context_mark, problem, layout_hint);
    const bool is_layout = context == "while parsing a block mapping" ||
                           context == "while parsing a block collection" ||
                           problem.ends_with("not allowed in this context") || problem.starts_with("found a tab");
    throw refuse(parser_.problem_mark, problem, is_layout ? layout_hint : "");
  }

  TextInput& input_;
  YamlText text_;
  YamlNodes nodes_;
  const std::size_t first_line_;
  yaml_parser_t parser_{};
  std::exception_ptr input_failure_;
  std::string restored_;
};

}  // namespace

void read_yaml_events(TextInput& input, const EventSink& sink) { Reader(input, sink).read(); }

}  // namespace allot
