#include "quota/forecast/operators/script_result.h"

#include <fmt/core.h>

#include <algorithm>

#include "admission/base/shared.h"
#include "admission/base/text.h"
#include "admission/values/strict_fields.h"

namespace allot::forecasting {
namespace {

constexpr std::size_t max_script_sets = 64;
constexpr std::size_t max_claims_of_set = 16;
constexpr std::size_t max_names_of_set = 4;
constexpr std::size_t max_patterns = 128;  // Each claim and each name may take a search of the namespace.
constexpr std::size_t max_phrase_bytes = 200;

bool is_set(const Field& flag) { return flag.boolean().value_or(false); }

// One phrase, or a list of them.
void add_phrases(const Field& given, std::vector<std::string>& phrases) {
  const bool is_list = given && given.value()->IsArray();
  for (const std::string& text : is_list ? given.strings() : std::vector{given.string()}) {
    std::string phrase = printable(text, max_phrase_bytes);
    if (!phrase.empty() && std::find(phrases.begin(), phrases.end(), phrase) == phrases.end())
      phrases.push_back(std::move(phrase));
  }
}

Claim read_claim_of_set(const Field& entry, std::size_t place) {
  Claim claim;
  claim.resource = Claim::resource_name;
  claim.name = printable(entry["metadata"]["name"].text(), max_name_bytes);
  // No stored claim has a space in its name.
  if (claim.name.empty()) claim.name = fmt::format("number {}", place + 1);
  read_body(entry, {}, claim);
  return claim;
}

PodGroup read_set(const Field& set) {
  require_only(set, {"name", "count", "most", "template", "claims", "fixedClaims", "ends", "together", "suspended",
                     "helper", "unknown", "atLeast", "configured", "names", "strategy"});
  PodTemplate pods = set["template"] ? read_pod_template(set["template"]) : PodTemplate();
  for (const Field entry : at_most(max_claims_of_set, set["claims"]))
    pods.claims.push_back(read_claim_of_set(entry, pods.claims.size()));
  const bool size_unknown = static_cast<bool>(set["unknown"]);
  const bool has_pods = set["template"] || (size_unknown && pods.claims.empty());
  const std::string_view helper = set["helper"].text();
  if (!helper.empty() && helper != "before" && helper != "beside") set["helper"].fail("is neither before nor beside");
  if (!has_pods && pods.claims.empty()) set["template"].fail("is required, unless the set has claims or is unknown");
  if (set["template"] && !size_unknown && pods.spec.containers.empty())
    set["template"]["spec"]["containers"].fail("is required");
  return {.count = read_count(set["count"]).value_or(1),
          .pods = std::make_shared<const PodTemplate>(std::move(pods)),
          .name = printable(set["name"].text(), max_name_bytes),
          .most = read_count(set["most"]).value_or(0),
          .only_claims = !has_pods,
          .claims_grow = !is_set(set["fixedClaims"]),
          .ends = is_set(set["ends"]),
          .together = is_set(set["together"]),
          .runs_first = helper == "before",
          .size_unknown = size_unknown,
          .configured = set["configured"].strings()};
}

Strategy read_strategy_of_set(const Field& set) {
  if (set["strategy"]["type"].text() == "BlueGreen") return {.type = Strategy::Type::blue_green};
  std::vector<std::string> faults;
  Strategy strategy = read_strategy(set, StrategyOf::deployment, faults);
  if (!faults.empty()) set["strategy"]["type"].fail("is not RollingUpdate, Recreate or BlueGreen");
  return strategy;
}

void add_set(const Field& set, std::vector<PodGroup>& groups, ScriptResult& result) {
  CustomWorkload& custom = result.custom;
  PodGroup group = read_set(set);
  for (const Field name : at_most(max_names_of_set, set["names"])) custom.pod_names.emplace_back(name.required_text());
  const bool is_empty = group.count == 0 && group.most == 0;
  if (is_set(set["suspended"])) {
    if (!is_empty && !set["helper"]) custom.suspended.push_back(std::move(group));
    return;
  }
  // A set of no pods and no template says only that something is not known.
  if (!is_empty || !set["template"]) add_phrases(set["unknown"], custom.unknown);
  if (is_empty) return;
  add_phrases(set["atLeast"], custom.at_least);
  if (set["helper"]) return custom.helpers.push_back(std::move(group));

  const Revision revision = read_revision(set["template"]);
  result.revision.content = mix_hash(result.revision.content + 1, revision.content + revision.restart);
  if (set["strategy"]) result.strategy = read_strategy_of_set(set);
  groups.push_back(std::move(group));
}

}  // namespace

ScriptResult read_script_result(const Field& sets) {
  ScriptResult result;
  CustomWorkload& custom = result.custom;
  std::vector<PodGroup> groups;
  std::size_t patterns = 0;
  for (const Field set : at_most(max_script_sets, sets)) {
    patterns += set["claims"].items().size() + set["names"].items().size();
    if (patterns > max_patterns) sets.fail(fmt::format("has more than {} claims and names in all", max_patterns));
    add_set(set, groups, result);
  }
  // An object that takes no room is forecast as a workload of no pods.
  if (groups.empty()) groups.push_back({0, std::make_shared<const PodTemplate>()});
  if (groups.size() > 1) result.strategy = Strategy();
  custom.scripted = true;
  const auto ends = [](const PodGroup& group) { return group.ends; };
  const auto lasts = [](const PodGroup& group) { return !group.ends && !group.only_claims; };
  custom.ends = std::any_of(groups.begin(), groups.end(), ends) && std::none_of(groups.begin(), groups.end(), lasts);
  custom.first_group = groups.front();
  custom.more_groups.assign(groups.begin() + 1, groups.end());
  return result;
}

}  // namespace allot::forecasting
