#include "server/manifests/yaml_nodes.h"

#include <fmt/core.h>

#include "admission/base/text.h"
#include "server/manifests/limits.h"

namespace allot {
namespace {

using Type = Event::Type;

std::size_t weight(const Event& event) { return 16 + event.text.size(); }

// As in JSON, a key is text: `8080:` and `on:` give "8080" and "true".
void make_key(Event& event, std::string& spelled) {
  if (event.type == Type::merge_key) return;
  if (event.type == Type::null) throw BadLine(event.line, "invalid YAML: a key is missing");
  if (event.begins())
    throw BadLine(event.line, "a key must be text. If this is a template with {{ }} in it, render it first");
  if (event.type == Type::boolean) event.text = event.integer != 0 ? "true" : "false";
  if (event.type == Type::integer) event.text = spelled = fmt::format("{}", event.integer);
  if (event.type == Type::real) event.text = spelled = fmt::format("{}", event.real);
  event.type = Type::key;
}

}  // namespace

void YamlNodes::take(const Event& event, std::string_view anchor) {
  spelled_ += weight(event);
  if (!anchor.empty()) {
    Span& span = anchors_[std::string(anchor)] = {.first = log_.size()};
    recording_.push_back({&span, span.first, open_.size()});
  }
  if (!recording_.empty()) log_.push_back({.event = event, .text = std::string(event.text)});
  emit(event);
  if (recording_.empty() || recording_.back().depth != open_.size()) return;
  // A node inside this one may have taken the name since.
  if (const OpenAnchor& ended = recording_.back(); ended.span->first == ended.first) ended.span->end = log_.size();
  recording_.pop_back();
}

void YamlNodes::take_alias(std::string_view anchor, std::size_t line) {
  const Span* span = find_in(anchors_, anchor);
  if (span == nullptr)
    throw BadLine(
        line, fmt::format("invalid YAML: no anchor is named {} (quote text that starts with *)", in_quotes(anchor)));
  if (span->end == 0) throw BadLine(line, "an alias stands inside its own anchor");
  if (!recording_.empty()) log_.push_back({.alias = *span});
  replay(*span, line);
}

void YamlNodes::forget_anchors() {
  log_.clear();
  if (!anchors_.empty()) anchors_ = StringMap<Span>();
}

void YamlNodes::replay(Span span, std::size_t line) {
  for (std::size_t index = span.first; index < span.end; ++index) {
    const Entry& entry = log_[index];
    if (entry.alias.end != 0) {
      replay(entry.alias, line);
      continue;
    }
    Event event = entry.event;
    event.text = entry.text;
    expanded_ += weight(event);
    if (expanded_ > alias_allowance_bytes + max_alias_ratio * spelled_)
      throw BadLine(line, fmt::format("aliases expand past the limit of {} MiB plus {} times the rest of the file",
                                      alias_allowance_bytes >> 20, max_alias_ratio));
    emit(event);
  }
}

void YamlNodes::emit(Event event) {
  std::string spelled;
  if (event.type == Type::end) {
    open_.pop_back();
  } else if (!open_.empty() && open_.back() == Next::key) {
    make_key(event, spelled);
    open_.back() = Next::value;
  } else {
    if (event.type == Type::merge_key) event.type = Type::string;
    if (!open_.empty() && open_.back() == Next::value) open_.back() = Next::key;
    if (event.begins()) open_.push_back(event.type == Type::begin_object ? Next::key : Next::item);
  }
  sink_(event);
}

}  // namespace allot
