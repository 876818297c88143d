#include "server/manifests/manifests.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <deque>
#include <utility>

#include "admission/base/text.h"
#include "admission/json/writer.h"
#include "admission/known_kinds.h"
#include "server/manifests/json_events.h"
#include "server/manifests/yaml_events.h"

namespace allot {
namespace {

using Type = Event::Type;

// What the items of a list are, unless they say.
struct ItemType {
  std::string_view api_version;
  std::string_view kind;
};

ItemType item_type(std::string_view api_version, std::string_view list_kind) {
  constexpr std::string_view suffix = "List";
  if (list_kind.ends_with(suffix)) list_kind.remove_suffix(suffix.size());
  return list_kind.empty() ? ItemType{} : ItemType{api_version, list_kind};
}

std::string_view text_of(const Field& field) { return field && field.value()->IsString() ? field.text() : ""; }

// Helm prints these two lines before each chart from a registry.
bool is_pull_notice(const Field& document) {
  return document["Pulled"] && document.members().size() == (document["Digest"] ? 2U : 1U);
}

bool has_keys_of_manifest(const Field& document) {
  constexpr std::array keys{"apiVersion", "kind", "metadata", "spec"};
  return document.value()->IsObject() &&
         std::count_if(keys.begin(), keys.end(), [&](const char* key) { return bool(document[key]); }) >= 2;
}

// For text that cannot be parsed.
bool has_words_of_manifest(std::string_view text) {
  const auto has = [&](std::string_view word) { return text.find(word) != text.npos; };
  return has("apiVersion") && (has("kind") || has("metadata"));
}

void read_events(TextInput& input, LineNotes& notes, const EventSink& sink) {
  read_json_events(input, notes, sink);
  read_yaml_events(input, notes, sink);
}

// Hands on the items of a document's `items` as each one ends, and any other document when it ends. As for kubectl,
// whatever has `items` is a list.
class Splitter {
 public:
  Splitter(std::string_view file, const ManifestVisitor& visit, const FaultVisitor& on_fault)
      : file_(file), visit_(visit), on_fault_(on_fault) {}

  void read(ByteSource bytes) {
    TextInput input(std::move(bytes));
    const bool is_meant = has_words_of_manifest(input.peek());
    try {
      read_events(input, notes_, [this](const Event& event) { take(event); });
    } catch (const BadLine& error) {
      Kind kind = dynamic_cast<const NotText*>(&error) != nullptr ? Kind::not_text : Kind::no_manifest;
      if (is_meant || (!document_.outer_text("apiVersion").empty() && !document_.outer_text("kind").empty()))
        kind = Kind::broken_manifest;
      report(error.line(), error.what(), kind);
    }
  }

 private:
  using Kind = BadFile::Kind;

  void report(std::size_t line, const std::string& cause, Kind kind) const {
    if (!on_fault_) throw BadFile(file_, line, cause + notes_.hint_near(line), kind);
    on_fault_(BadFile(file_, line, cause + notes_.hint_near(line), kind));
  }

  void take(const Event& event) {
    if (in_items_ && !(item_.empty() && event.type == Type::end)) {
      if (item_.take(event)) finish_item();
      return;
    }
    if (document_.empty()) template_ = notes_.take_template(event.line);
    in_items_ = after_items_key_ && event.type == Type::begin_list;
    after_items_key_ = event.type == Type::key && document_.depth() == 1 && event.text == "items";
    if (document_.take(event)) finish_document();
  }

  // An item that names no kind, of a list that names its own only after the items.
  struct Waiting {
    std::string json;
    std::size_t line;
  };

  void finish_item() {
    const Field item = item_.root();
    const std::string_view api_version = document_.outer_text("apiVersion");
    const std::string_view kind = document_.outer_text("kind");
    const bool untyped = item && item.value()->IsObject() && !item.members().empty() && !item["kind"];
    if (untyped && (kind.empty() || api_version.empty()))
      waiting_.push_back({to_json(item), item_.first_line()});
    else
      deliver(item_, item, item_type(api_version, kind));
    item_.clear();
  }

  void finish_document() {
    const Field document = document_.root();
    deliver(document_, document, {});
    for (; !waiting_.empty(); waiting_.pop_front()) {
      TextInput input(bytes_of(waiting_.front().json));
      read_json_events(input, notes_, [&](Event event) {
        event.line = waiting_.front().line;
        item_.take(event);
      });
      deliver(item_, item_.root(), item_type(text_of(document["apiVersion"]), text_of(document["kind"])));
      item_.clear();
    }
    document_.clear();
  }

  void deliver(const Document& tree, const Field& value, ItemType type) {
    if (!value) return;
    const Field object(*value.value());
    try {
      if (!object.value()->IsObject()) object.wrong_type("a Kubernetes object, with apiVersion and kind");
      if (object.members().empty() || is_pull_notice(object)) return;
      if (object["kind"] || type.kind.empty()) type.kind = object["kind"].required_text();
      if (object["apiVersion"] || type.api_version.empty()) type.api_version = object["apiVersion"].required_text();
      if (object["items"] || type.kind == "List" || (type.kind.ends_with("List") && !object["metadata"]["name"])) {
        for (const Field item : object["items"].items()) deliver(tree, item, item_type(type.api_version, type.kind));
        return;
      }
      const bool is_root = object.value() == tree.root().value();
      visit_({.object = object,
              .api_version = type.api_version,
              .kind = type.kind,
              .file = file_,
              .line = tree.line_of(object),
              .helm_template = template_,
              .tree = &tree,
              .repeated_keys = is_root ? tree.repeated_keys() : std::span<const RepeatedKey>()});
    } catch (const BadFile&) {
      throw;
    } catch (const BadInput& error) {
      report(tree.line_of(object, error.steps()), error.what(),
             has_keys_of_manifest(object) || !type.api_version.empty() ? Kind::broken_manifest : Kind::no_manifest);
    }
  }

  std::string_view file_;
  LineNotes notes_;
  std::string template_;
  const ManifestVisitor& visit_;
  const FaultVisitor& on_fault_;
  Document document_;
  Document item_;
  std::deque<Waiting> waiting_;
  bool after_items_key_ = false;
  bool in_items_ = false;
};

}  // namespace

std::string_view Manifest::group() const { return group_of_version(api_version); }

BadFile::BadFile(std::string_view file, std::size_t line, std::string cause, Kind kind)
    : BadInput(place(file, line) + ": " + cause), line_(line), cause_(std::move(cause)), kind_(kind) {}

void read_manifests(ByteSource bytes, std::string_view file, const ManifestVisitor& visit,
                    const FaultVisitor& on_fault) {
  Splitter(file, visit, on_fault).read(std::move(bytes));
}

void read_document(ByteSource bytes, std::string_view file, const std::function<void(const Field&)>& read) {
  Document tree;
  if (const auto second = read_first_document(std::move(bytes), file, tree))
    throw BadFile(file, *second, "expected one document, found a second");
  if (tree.empty()) throw BadFile(file, 1, "the file is empty");
  try {
    read(tree.root());
  } catch (const BadInput& error) {
    throw BadFile(file, tree.line_of(tree.root(), error.steps()), error.what());
  }
}

std::optional<std::size_t> read_first_document(ByteSource bytes, std::string_view file, Document& tree) {
  bool whole = false;
  std::optional<std::size_t> second;
  TextInput input(std::move(bytes));
  LineNotes notes;
  try {
    read_events(input, notes, [&](const Event& event) {
      if (second || (event.type == Type::null && tree.depth() == 0)) return;
      if (whole)
        second = event.line;
      else
        whole = tree.take(event);
    });
  } catch (const BadLine& error) {
    throw BadFile(file, error.line(), error.what() + notes.hint_near(error.line()));
  }
  return second;
}

std::string place(std::string_view file, std::size_t line) { return fmt::format("{}:{}", printable(file), line); }

}  // namespace allot
