#include "server/files/yaml_events.h"

#include <fmt/core.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <istream>
#include <unordered_map>
#include <vector>

#include "admission/text.h"
#include "server/files/limits.h"
#include "server/files/scalars.h"
#include "server/files/yaml_pieces.h"

namespace allot {
namespace {

using Type = Event::Type;

// Tells keys from values, which yaml-cpp does not. As in JSON, a key is text: `8080:` and `on:` give "8080", "true".
class Keys {
 public:
  explicit Keys(const EventSink& sink) : sink_(sink) {}

  void take(Event event) {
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

 private:
  enum class Next { key, value, item };

  static void make_key(Event& event, std::string& spelled) {
    if (event.type == Type::merge_key) return;
    if (event.type == Type::null) throw BadLine(event.line, "invalid YAML: a key is missing");
    if (event.begins())
      throw BadLine(event.line, "a key must be text. If this is a template with {{ }} in it, render it first");
    if (event.type == Type::boolean) event.text = event.integer != 0 ? "true" : "false";
    if (event.type == Type::integer) event.text = spelled = fmt::format("{}", event.integer);
    if (event.type == Type::real) event.text = spelled = fmt::format("{}", event.real);
    event.type = Type::key;
  }

  const EventSink& sink_;
  std::vector<Next> open_;
};

// Records the events of anchored nodes, and plays them again for each alias.
class Anchors {
 public:
  explicit Anchors(const EventSink& sink) : keys_(sink) {}

  void take(const Event& event, YAML::anchor_t anchor) {
    spelled_ += weight(event);
    if (anchor != YAML::NullAnchor) open_.push_back({.anchor = anchor, .first = log_.size(), .depth = depth_});
    if (!open_.empty()) log_.push_back({.event = event, .text = std::string(event.text)});
    if (event.begins()) ++depth_;
    if (event.type == Type::end) --depth_;
    if (!open_.empty() && open_.back().depth == depth_) {
      closed_[open_.back().anchor] = {open_.back().first, log_.size()};
      open_.pop_back();
    }
    keys_.take(event);
  }

  void take_alias(YAML::anchor_t anchor, std::size_t line) {
    if (!closed_.contains(anchor)) throw BadLine(line, "an alias stands inside its own anchor");
    if (!open_.empty()) log_.push_back({.alias = anchor});
    replay(anchor, line);
  }

  void forget() {
    log_.clear();
    closed_.clear();
  }

 private:
  struct Entry {
    Event event;
    std::string text;
    YAML::anchor_t alias = YAML::NullAnchor;
  };
  struct Open {
    YAML::anchor_t anchor;
    std::size_t first;
    std::size_t depth;
  };

  static std::size_t weight(const Event& event) { return 16 + event.text.size(); }

  void replay(YAML::anchor_t anchor, std::size_t line) {
    const auto [first, end] = closed_.at(anchor);
    for (std::size_t index = first; index < end; ++index) {
      const Entry& entry = log_[index];
      if (entry.alias != YAML::NullAnchor) {
        replay(entry.alias, line);
        continue;
      }
      Event event = entry.event;
      event.text = entry.text;
      expanded_ += weight(event);
      if (expanded_ > alias_allowance_bytes + max_alias_ratio * spelled_)
        throw BadLine(line, fmt::format("aliases expand past the limit of {} MiB plus {} times the rest of the file",
                                        alias_allowance_bytes >> 20, max_alias_ratio));
      keys_.take(event);
    }
  }

  Keys keys_;
  std::vector<Entry> log_;
  std::vector<Open> open_;
  std::unordered_map<YAML::anchor_t, std::pair<std::size_t, std::size_t>> closed_;
  std::size_t depth_ = 0;
  std::size_t spelled_ = 0;
  std::size_t expanded_ = 0;
};

Event type_scalar(std::string_view tag, std::string_view text) {
  constexpr std::string_view standard = "tag:yaml.org,2002:";
  const std::string_view type = tag.starts_with(standard) ? tag.substr(standard.size()) : "";
  if (text == "<<" && (tag == "?" || type == "merge")) return {.type = Type::merge_key, .text = text};
  if (tag == "?" || type == "int" || type == "float" || type == "bool") return type_plain_scalar(text);
  return type == "null" ? Event{} : Event{.type = Type::string, .text = text};
}

class Reader final : public YAML::EventHandler {
 public:
  Reader(TextInput& input, const EventSink& sink) : pieces_(input), anchors_(sink) {}

  void read() {
    while (pieces_.next()) {
      // A piece that goes on with a List repeats its start: the object, the key `items`, and the list.
      repeated_ = pieces_.cut_inside_list() ? 3 : 0;
      last_start_ = -1;
      std::istream stream(&pieces_);
      try {
        YAML::Parser parser(stream);
        while (parser.HandleNextDocument(*this)) {
        }
      } catch (const YAML::Exception& error) {
        fail(error);
      }
      if (!pieces_.cut_inside_list()) release_ends();
      held_ends_ = 0;
    }
  }

  void OnDocumentStart(const YAML::Mark& mark) override {
    // yaml-cpp makes endless empty documents of a token that it cannot place.
    if (mark.pos == last_start_) throw BadLine(line_of(mark), "invalid YAML: unexpected punctuation");
    last_start_ = mark.pos;
    release_ends();
    anchors_.forget();
  }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override { take({}, mark, anchor); }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    release_ends();
    pieces_.note_progress(line_ = line_of(mark));
    anchors_.take_alias(anchor, line_);
  }
  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    take(type_scalar(tag, value), mark, anchor);
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value) override {
    take({.type = Type::begin_list}, mark, anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value) override {
    take({.type = Type::begin_object}, mark, anchor);
  }
  void OnSequenceEnd() override { end(); }
  void OnMapEnd() override { end(); }

 private:
  std::size_t line_of(const YAML::Mark& mark) const {
    return mark.line < 0 ? line_ : pieces_.first_line() + static_cast<std::size_t>(mark.line);
  }

  void take(Event event, const YAML::Mark& mark, YAML::anchor_t anchor) {
    release_ends();
    pieces_.note_progress(event.line = line_ = line_of(mark));
    if (event.begins()) ++depth_;
    if (repeated_ > 0)
      --repeated_;
    else
      anchors_.take(event, anchor);
  }

  // The two outermost ends wait for what follows: at a cut inside a List, they are not the file's.
  void end() {
    ++held_ends_;
    --depth_;
    if (depth_ >= 2 || !pieces_.cut_inside_list()) release_ends();
  }

  void release_ends() {
    for (; held_ends_ > 0; --held_ends_) anchors_.take({.type = Type::end, .line = line_}, YAML::NullAnchor);
  }

  [[noreturn]] void fail(const YAML::Exception& error) const {
    namespace said = YAML::ErrorMsg;
    if (error.msg == said::DOC_IN_SCALAR || error.msg == said::EOF_IN_SCALAR)
      throw BadLine(line_, "invalid YAML: a quote on this line or soon after is never closed");
    if (error.msg == said::END_OF_MAP_FLOW || error.msg == said::END_OF_SEQ_FLOW)
      throw BadLine(line_, "invalid YAML: a comma or a closing bracket is missing");
    if (error.msg == said::UNKNOWN_TOKEN)
      throw BadLine(line_of(error.mark), "invalid YAML: text that starts with a tab, `, @ or the like must be quoted");
    std::string cause = printable(error.msg, 200);
    if (error.msg == said::END_OF_MAP || error.msg == said::END_OF_SEQ || error.msg == said::MAP_VALUE ||
        error.msg == said::BLOCK_ENTRY)
      cause += " (check the indentation, use no tabs, and quote a value that holds \": \")";
    throw BadLine(line_of(error.mark), "invalid YAML: " + cause);
  }

  YamlPieces pieces_;
  Anchors anchors_;
  std::size_t line_ = 1;
  std::size_t depth_ = 0;
  int repeated_ = 0;
  int held_ends_ = 0;
  int last_start_ = -1;
};

}  // namespace

void read_yaml_events(TextInput& input, const EventSink& sink) { Reader(input, sink).read(); }

}  // namespace allot
