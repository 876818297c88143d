#include "server/commands/check/input/field_names.h"

#include <fmt/core.h>

#include <map>
#include <set>

#include "admission/base/spelling.h"
#include "admission/base/string_map.h"
#include "admission/base/text.h"
#include "admission/known_kinds.h"
#include "server/commands/check/input/shapes.h"

namespace allot {
namespace {

constexpr std::size_t max_findings = 20;

struct Fields {
  std::map<std::string, std::string, std::less<>> read;  // With their shapes.
  std::set<std::string, std::less<>> unread;
  std::map<std::string, std::vector<std::string>, std::less<>> choices;
};

struct Schema {
  Schema() {
    for (const Shape& shape : shapes) {
      Fields& fields = by_name[shape.name];
      for (const std::string& entry : split(shape.read, ' ')) {
        const std::vector<std::string> sides = split(entry, '=');
        if (sides.size() > 1) fields.choices[sides.front()] = split(sides.back(), ',');
        const std::vector<std::string> parts = split(sides.front(), ':');
        fields.read[parts.front()] = parts.size() > 1 ? parts.back() : "";
        read_anywhere.insert(parts.front());
      }
      for (std::string& name : split(shape.unread, ' ')) fields.unread.insert(std::move(name));
    }
  }

  std::map<std::string_view, Fields> by_name;
  std::set<std::string, std::less<>> read_anywhere{"cpu", "memory", "storage", "pods"};
};

class Search {
 public:
  explicit Search(const Manifest& manifest) : manifest_(manifest) {}

  std::vector<FieldFinding> run() && {
    const Fields* own = find_in(schema().by_name, qualified_resource(manifest_.kind, manifest_.group()));
    Fields top = own != nullptr ? *own : Fields();
    top.read["metadata"] = "Metadata";
    top.unread.insert({"apiVersion", "kind", "status"});
    own != nullptr ? look_at(manifest_.object, top) : descend("metadata", manifest_.object["metadata"], "Metadata");
    return std::move(found_);
  }

 private:
  static const Schema& schema() {
    static const Schema all;
    return all;
  }

  // NOLINTBEGIN(misc-no-recursion): the parser bounds the depth.
  void look_at(const Field& object, const Fields& fields) {
    if (!object || !object.value()->IsObject()) return;
    for (const auto& [key, value] : object.members()) {
      if (const std::string* shape = find_in(fields.read, key)) {
        if (!shape->empty()) descend(key, value, *shape);
        if (const auto* choices = find_in(fields.choices, key)) check_choice(key, value, *choices);
      } else if (!fields.unread.contains(key) && found_.size() < max_findings) {
        report(key, fields);
      }
    }
  }

  void descend(std::string_view key, const Field& value, std::string_view shape) {
    const Fields& fields = schema().by_name.at(shape);
    steps_.emplace_back(key);
    look_at(value, fields);
    if (value && value.value()->IsArray()) {
      std::size_t index = 0;
      for (const Field item : value.items()) {
        steps_.push_back(std::to_string(index++));
        look_at(item, fields);
        steps_.pop_back();
      }
    }
    steps_.pop_back();
  }
  // NOLINTEND(misc-no-recursion)

  void report(std::string_view key, const Fields& fields) {
    std::vector<std::string_view> names(fields.unread.begin(), fields.unread.end());
    for (const auto& [name, shape] : fields.read) names.emplace_back(name);
    const std::string_view likely = likely_spelling(key, names);
    const bool is_slip = fields.read.contains(likely);
    // allot's own kinds have no newer version.
    const bool is_misplaced = (likely.empty() && schema().read_anywhere.contains(key)) ||
                              (manifest_.group() == "allot.dev" && !steps_.empty());
    // Many files keep YAML anchors at their top.
    if (steps_.empty() && !is_slip && !is_misplaced) return;

    const std::string hint = !likely.empty() ? fmt::format("Did you mean {}?", likely)
                             : is_misplaced  ? "Is it at the right level?"
                                             : "Unless it is newer than allot, kubectl refuses it.";
    add(key, is_slip || is_misplaced, Rule::unknown_field, "is an unknown field. " + hint);
  }

  void check_choice(std::string_view key, const Field& value, const std::vector<std::string>& choices) {
    if (!value || !value.value()->IsString() || value.text().empty() || found_.size() >= max_findings) return;
    const std::vector<std::string_view> names(choices.begin(), choices.end());
    const std::string_view likely = likely_spelling(value.text(), names);
    if (likely == value.text()) return;
    add(key, !likely.empty(), Rule::unknown_value,
        likely.empty()
            ? fmt::format("is {}, which allot does not know ({})", in_quotes(value.text()), join(choices, ", "))
            : fmt::format("is {}. Did you mean {}?", in_quotes(value.text()), likely));
  }

  void add(std::string_view key, bool is_error, Rule rule, const std::string& predicate) {
    std::vector<std::string> steps = steps_;
    steps.emplace_back(key);
    std::string path;
    for (const std::string& step : steps)
      path += &step != &steps.back() && parse_whole<std::size_t>(step)
                  ? "[" + step + "]"
                  : (path.empty() ? "" : ".") + printable(step, 100);
    found_.push_back({is_error, path + " " + predicate,
                      manifest_.tree != nullptr ? manifest_.tree->line_of(manifest_.object, steps) : manifest_.line,
                      rule});
  }

  const Manifest& manifest_;
  std::vector<std::string> steps_;
  std::vector<FieldFinding> found_;
};

}  // namespace

std::vector<FieldFinding> find_unknown_fields(const Manifest& manifest) { return Search(manifest).run(); }

}  // namespace allot
