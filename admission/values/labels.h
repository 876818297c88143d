#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "admission/json/field.h"

namespace allot {

class JsonWriter;

// Sorted by key.
using Labels = std::vector<std::pair<std::string, std::string>>;

Labels read_labels(const Field& field);
// Only as many short ones as could switch or size an injector.
Labels read_short_entries(const Field& field);
std::optional<std::string_view> find_label(const Labels& labels, std::string_view key);
void set_label(Labels& labels, std::string_view key, std::string_view value);

std::size_t weight_of(const Labels& labels);

struct LabelsAsJson {
  const Labels& labels;
};
void write_json(JsonWriter& out, const LabelsAsJson& map);

// One clause of a label selector or of a quota's scope selector.
struct Requirement {
  enum class Operator { in, not_in, exists, does_not_exist };

  std::string key;
  Operator op = Operator::exists;
  std::vector<std::string> values;

  // `value` is what the subject has under `key`, if anything.
  bool matches(std::optional<std::string_view> value) const;
  std::string_view operator_name() const;
  bool operator==(const Requirement&) const = default;
};

Requirement read_requirement(const Field& field, std::string_view key_field = "key");

void write_json(JsonWriter& out, const Requirement& requirement);
std::size_t weight_of(const std::vector<Requirement>& requirements);
// The comparisons that matching them may take.
std::size_t clauses_of(const std::vector<Requirement>& requirements);

// With no requirements it matches everything.
struct LabelSelector {
  std::vector<Requirement> requirements;

  bool matches(const Labels& labels) const;
  // The first that only a subject with its key can meet. Null if there is none.
  const Requirement* needed_label() const;
  bool operator==(const LabelSelector&) const = default;
};

// As kubectl's -l takes it, such as `team=ml,tier in (a,b),!old`. Throws BadInput.
LabelSelector parse_label_selector(std::string_view text);
LabelSelector read_label_selector(const Field& field);
void write_json(JsonWriter& out, const LabelSelector& selector);

}  // namespace allot
