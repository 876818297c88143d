#include "admission/values/labels.h"

#include <algorithm>
#include <array>

#include "admission/base/text.h"
#include "admission/json/writer.h"

namespace allot {
namespace {

constexpr std::array<std::string_view, 4> operator_names{"In", "NotIn", "Exists", "DoesNotExist"};

auto position(auto& labels, std::string_view key) {
  return std::partition_point(labels.begin(), labels.end(), [&](const auto& label) { return label.first < key; });
}

}  // namespace

Labels read_labels(const Field& field) {
  Labels labels;
  labels.reserve(field.members().size());
  for (const auto& [key, value] : field.members()) labels.emplace_back(key, value.text());
  std::sort(labels.begin(), labels.end());
  return labels;
}

Labels read_short_entries(const Field& field) {
  constexpr std::size_t most_entries = 64;
  constexpr std::size_t longest = 384;
  Labels entries;
  for (const auto& [key, value] : field.members())
    if (value && value.value()->IsString() && key.size() + value.text().size() <= longest &&
        entries.size() < most_entries)
      set_label(entries, key, value.text());
  return entries;
}

std::optional<std::string_view> find_label(const Labels& labels, std::string_view key) {
  const auto found = position(labels, key);
  if (found == labels.end() || found->first != key) return std::nullopt;
  return found->second;
}

void set_label(Labels& labels, std::string_view key, std::string_view value) {
  const auto found = position(labels, key);
  if (found != labels.end() && found->first == key) {
    found->second = value;
  } else {
    labels.emplace(found, key, value);
  }
}

bool Requirement::matches(std::optional<std::string_view> value) const {
  if (op == Operator::exists || op == Operator::does_not_exist) return value.has_value() == (op == Operator::exists);
  const bool listed = value && std::find(values.begin(), values.end(), *value) != values.end();
  return listed == (op == Operator::in);
}

std::string_view Requirement::operator_name() const { return operator_names.at(static_cast<std::size_t>(op)); }

Requirement read_requirement(const Field& field, std::string_view key_field) {
  const std::string_view name = field["operator"].required_text();
  const auto* found = std::find(operator_names.begin(), operator_names.end(), name);
  if (found == operator_names.end())
    field["operator"].fail(in_quotes(name) + " is not an operator (use In, NotIn, Exists or DoesNotExist)");
  Requirement requirement{.key = std::string(field[key_field].required_text()),
                          .op = static_cast<Requirement::Operator>(found - operator_names.begin()),
                          .values = field["values"].strings()};
  const bool takes_values =
      requirement.op == Requirement::Operator::in || requirement.op == Requirement::Operator::not_in;
  if (takes_values == requirement.values.empty())
    field["values"].fail((takes_values ? "must have a value for " : "must be empty for ") + std::string(name));
  return requirement;
}

bool LabelSelector::matches(const Labels& labels) const {
  return std::all_of(requirements.begin(), requirements.end(), [&](const Requirement& requirement) {
    return requirement.matches(find_label(labels, requirement.key));
  });
}

LabelSelector read_label_selector(const Field& field) {
  // A mistyped field would silently leave a selector that matches everything.
  for (const auto& [key, value] : field.members())
    if (key != "matchLabels" && key != "matchExpressions")
      value.fail("is not a field of a selector (use matchLabels or matchExpressions)");
  LabelSelector selector;
  for (auto& [key, value] : read_labels(field["matchLabels"]))
    selector.requirements.push_back({std::move(key), Requirement::Operator::in, {std::move(value)}});
  for (const Field expression : field["matchExpressions"].items())
    selector.requirements.push_back(read_requirement(expression));
  return selector;
}

const Requirement* LabelSelector::needed_label() const {
  const auto found = std::find_if(requirements.begin(), requirements.end(),
                                  [](const Requirement& requirement) { return !requirement.matches(std::nullopt); });
  return found == requirements.end() ? nullptr : &*found;
}

std::size_t weight_of(const Labels& labels) {
  std::size_t bytes = 0;
  for (const auto& label : labels) bytes += sizeof label + label.first.size() + label.second.size();
  return bytes;
}

std::size_t clauses_of(const std::vector<Requirement>& requirements) {
  std::size_t count = 0;
  for (const Requirement& requirement : requirements) count += 1 + requirement.values.size();
  return count;
}

std::size_t weight_of(const std::vector<Requirement>& requirements) {
  std::size_t bytes = 0;
  for (const Requirement& requirement : requirements) {
    bytes += sizeof requirement + requirement.key.size();
    for (const std::string& value : requirement.values) bytes += sizeof value + value.size();
  }
  return bytes;
}

void write_json(JsonWriter& out, const LabelsAsJson& map) {
  out.object([&] {
    for (const auto& [key, value] : map.labels) out.member(key, value);
  });
}

void write_json(JsonWriter& out, const Requirement& requirement) {
  out.object([&] {
    out.member("key", requirement.key);
    out.member("operator", requirement.operator_name());
    if (!requirement.values.empty()) out.values("values", requirement.values);
  });
}

void write_json(JsonWriter& out, const LabelSelector& selector) {
  out.object([&] { out.values("matchExpressions", selector.requirements); });
}

}  // namespace allot
