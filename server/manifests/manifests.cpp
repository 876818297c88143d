#include "server/manifests/manifests.h"

#include <fmt/core.h>

#include <deque>

#include "admission/base/text.h"
#include "admission/json/parser.h"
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

// Helm prints these before a chart from a registry.
void skip_pull_lines(TextInput& input) {
  constexpr std::size_t longest = 1024;
  for (const std::string_view start : {"Pulled: ", "Digest: "}) {
    const std::string_view text = input.peek(longest).substr(0, longest);
    if (!text.starts_with(start) || text.find('\n') == text.npos) return;
    input.skip(text.find('\n') + 1);
  }
}

void read_events(TextInput&& input, const EventSink& sink) {
  read_json_events(input, sink);
  read_yaml_events(input, sink);
}

template <class Read>
void naming_file(std::string_view file, Read read) {
  try {
    read();
  } catch (const BadLine& error) {
    throw BadInput(fmt::format("{}: {}", place(file, error.line()), error.what()));
  }
}

template <class Read>
void naming_line(const Document& tree, const Field& root, Read read) {
  try {
    read();
  } catch (const BadLine&) {
    throw;
  } catch (const BadInput& error) {
    throw BadLine(tree.line_of(root, error.steps()), error.what());
  }
}

// Hands on the items of a document's `items` as each one ends, and any other document when it ends. As for kubectl,
// whatever has `items` is a list.
class Splitter {
 public:
  Splitter(std::string_view file, TextInput& input, const ManifestVisitor& visit)
      : file_(file), input_(input), visit_(visit) {}

  void take(const Event& event) {
    if (in_items_ && !(item_.empty() && event.type == Type::end)) {
      if (item_.take(event)) finish_item();
      return;
    }
    if (document_.empty()) template_ = input_.take_template(event.line);
    in_items_ = after_items_key_ && event.type == Type::begin_list;
    after_items_key_ = event.type == Type::key && document_.depth() == 1 && event.text == "items";
    if (document_.take(event)) finish_document();
  }

 private:
  // An item that names no kind, of a list that names its own only after the items.
  struct Waiting {
    std::string json;
    std::size_t line;
  };

  void finish_item() {
    const Field item = item_.root();
    const std::string_view api_version = document_.outer_text("apiVersion");
    const std::string_view kind = document_.outer_text("kind");
    const bool untyped = item && item.value()->IsObject() && !item["kind"];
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
      read_events(TextInput(bytes_of(waiting_.front().json)), [&](Event event) {
        event.line = waiting_.front().line;
        item_.take(event);
      });
      deliver(item_, item_.root(), item_type(document["apiVersion"].text(), document["kind"].text()));
      item_.clear();
    }
    document_.clear();
  }

  void deliver(const Document& tree, const Field& value, ItemType type) {
    if (!value) return;
    const Field object(*value.value());
    naming_line(tree, object, [&] {
      if (!object.value()->IsObject()) object.wrong_type("a Kubernetes object, with apiVersion and kind");
      if (object.members().empty()) return;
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
    });
  }

  std::string_view file_;
  TextInput& input_;
  std::string template_;
  const ManifestVisitor& visit_;
  Document document_;
  Document item_;
  std::deque<Waiting> waiting_;
  bool after_items_key_ = false;
  bool in_items_ = false;
};

}  // namespace

std::string_view Manifest::group() const { return group_of_version(api_version); }

void read_manifests(ByteSource bytes, std::string_view file, const ManifestVisitor& visit) {
  naming_file(file, [&] {
    TextInput input(std::move(bytes));
    Splitter splitter(file, input, visit);
    skip_pull_lines(input);
    read_events(std::move(input), [&](const Event& event) { splitter.take(event); });
  });
}

void read_document(ByteSource bytes, std::string_view file, const std::function<void(const Field&)>& read) {
  Document tree;
  const auto second = read_first_document(std::move(bytes), file, tree);
  naming_file(file, [&] {
    if (second) throw BadLine(*second, "expected one document, found a second");
    if (tree.empty()) throw BadLine(1, "the file is empty");
    naming_line(tree, tree.root(), [&] { read(tree.root()); });
  });
}

std::optional<std::size_t> read_first_document(ByteSource bytes, std::string_view file, Document& tree) {
  bool whole = false;
  std::optional<std::size_t> second;
  naming_file(file, [&] {
    read_events(TextInput(std::move(bytes)), [&](const Event& event) {
      if (second || (event.type == Type::null && tree.depth() == 0)) return;
      if (whole)
        second = event.line;
      else
        whole = tree.take(event);
    });
  });
  return second;
}

std::string place(std::string_view file, std::size_t line) { return fmt::format("{}:{}", printable(file), line); }

}  // namespace allot
