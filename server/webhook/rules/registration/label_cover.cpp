#include "server/webhook/rules/registration/label_cover.h"

#include <algorithm>

#include "admission/kinds/cluster/namespace.h"
#include "admission/kinds/metadata_faults.h"

namespace allot {
namespace {

using Operator = Requirement::Operator;

bool is_label_value(const std::string& text) {
  return text.empty() || (text.find('/') == std::string::npos && is_qualified_name(text));
}

bool needs_its_label(const Requirement& requirement) { return !requirement.matches(std::nullopt); }

// For each label, the values that any of the selectors asks for.
using ValuesByLabel = std::map<std::string_view, std::set<std::string_view>>;

// The requirement that is likely to pick the fewest namespaces: one on the name, or else one on the label that tells
// most quotas apart. Null if a namespace with no labels could match.
const Requirement* narrowest_of(const LabelSelector& selector, const ValuesByLabel& asked) {
  const auto rank = [&](const Requirement& one) {
    const bool lists_values = one.op == Operator::in;
    return std::tuple(lists_values, lists_values && one.key == Namespace::name_label, asked.at(one.key).size());
  };
  const Requirement* best = nullptr;
  for (const Requirement& requirement : selector.requirements)
    if (needs_its_label(requirement) && (best == nullptr || rank(requirement) > rank(*best))) best = &requirement;
  return best;
}

}  // namespace

Requirement opposite_of(Requirement requirement) {
  static const std::map<Operator, Operator> opposites{{Operator::in, Operator::not_in},
                                                      {Operator::not_in, Operator::in},
                                                      {Operator::exists, Operator::does_not_exist},
                                                      {Operator::does_not_exist, Operator::exists}};
  requirement.op = opposites.at(requirement.op);
  return requirement;
}

std::vector<LabelSelector> LabelCover::inside() const {
  if (is_everything) return {LabelSelector()};
  std::vector<LabelSelector> pieces;
  LabelSelector not_yet_picked;
  for (const Requirement& requirement : any_of) {
    pieces.emplace_back(not_yet_picked).requirements.push_back(requirement);
    not_yet_picked.requirements.push_back(opposite_of(requirement));
  }
  return pieces;
}

std::optional<LabelSelector> LabelCover::outside() const {
  if (is_everything) return std::nullopt;
  LabelSelector rest;
  for (const Requirement& requirement : any_of) rest.requirements.push_back(opposite_of(requirement));
  return rest;
}

LabelCover cover_of(const std::vector<const LabelSelector*>& selectors, bool by_values) {
  ValuesByLabel asked;
  for (const LabelSelector* selector : selectors)
    for (const Requirement& requirement : selector->requirements)
      asked[requirement.key].insert(requirement.values.begin(), requirement.values.end());

  // No namespace has a malformed label, and the API server would refuse the whole configuration for naming one.
  std::set<std::string> any_value;
  std::map<std::string, std::set<std::string>> values;
  for (const LabelSelector* selector : selectors) {
    const Requirement* needed = narrowest_of(*selector, asked);
    if (needed == nullptr) return {.is_everything = true};
    if (!is_qualified_name(needed->key)) continue;
    if (needed->op == Operator::exists || !by_values) any_value.insert(needed->key);
    for (const std::string& value : needed->values)
      if (is_label_value(value)) values[needed->key].insert(value);
  }

  LabelCover cover;
  for (const std::string& key : any_value) cover.any_of.push_back({key, Operator::exists, {}});
  for (const auto& [key, listed] : values)
    if (!any_value.contains(key)) cover.any_of.push_back({key, Operator::in, {listed.begin(), listed.end()}});
  if (cover.any_of.size() > LabelCover::max_labels) return {.is_everything = true};
  return cover;
}

}  // namespace allot
