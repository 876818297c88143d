#include "limits/priority.h"

#include <fmt/core.h>

#include <algorithm>

#include "admission/base/text.h"
#include "admission/kinds/cluster/flow_schema.h"
#include "admission/kinds/cluster/priority_level.h"
#include "limits/priority_rules.h"

namespace allot {
namespace {

// It writes the levels at start, and stays unready for as long as one is refused.
constexpr std::string_view api_server_user = "system:apiserver";
constexpr std::size_t max_names_listed = 8;

std::int64_t shares_of(const PriorityLevel* level) {
  if (level == nullptr) return 0;
  const PriorityLevel::Spec& spec = level->spec;
  return std::max(0, spec.limited ? spec.limited->seats.shares : spec.exempt.value_or(PriorityLevel::Seats{}).shares);
}

std::string percent(std::int64_t part, std::int64_t whole) {
  const double share = 100.0 * static_cast<double>(part) / static_cast<double>(whole);
  return share < 0.1 ? "under 0.1%" : fmt::format("{:.1f}%", share);
}

void warn_of_version(std::string_view version, Findings& warnings) {
  if (const std::string_view release = flow_control_removed_in(version); !release.empty())
    warnings.push_back({Rule::priority_advice, fmt::format("flowcontrol.apiserver.k8s.io/{} is no longer served since "
                                                           "Kubernetes {}. Use flowcontrol.apiserver.k8s.io/v1.",
                                                           version, release)});
}

// A level's share of the seats is its shares over the sum of all. So all others lose more than half of theirs exactly
// when the sum more than doubles.
void warn_of_lost_seats(const State& state, const PriorityLevel& level, const PriorityLevel* old, Findings& warnings) {
  if (!state.is_complete(PriorityLevel::resource_name)) return;
  std::vector<const PriorityLevel*> others;
  std::int64_t sum = 0;
  state.for_each<PriorityLevel>("", [&](const PriorityLevel& other) {
    if (other.name == level.name) return;
    sum += shares_of(&other);
    if (other.spec.limited && shares_of(&other) > 0) others.push_back(&other);
  });
  const std::int64_t before = sum + shares_of(old);
  const std::int64_t after = sum + shares_of(&level);
  if (others.empty() || after <= 2 * before) return;
  std::stable_sort(others.begin(), others.end(), [](auto* a, auto* b) { return shares_of(a) > shares_of(b); });
  std::vector<std::string> cuts;
  for (const PriorityLevel* other : others)
    cuts.push_back(fmt::format("{} from {} to {}", other->name, percent(shares_of(other), before),
                               percent(shares_of(other), after)));
  warnings.push_back({Rule::priority_advice,
                      fmt::format("priority level {} takes {} of {} shares, which cuts each other level's share of the "
                                  "server's seats by more than "
                                  "half: {}",
                                  level.name, shares_of(&level), after, join_some(std::move(cuts), max_names_listed))});
}

Verdict judge_delete(const State& state, std::string_view name) {
  std::vector<std::string> schemas;
  state.for_each<FlowSchema>("", [&](const FlowSchema& schema) {
    if (schema.priority_level == name) schemas.push_back(schema.name);
  });
  if (schemas.empty()) return Verdict::allow();
  return Verdict::warn(
      {{Rule::priority_advice,
        fmt::format("priority level {} is still named by FlowSchema {}: those requests will go to whichever schema "
                    "matches next",
                    name, join_some(std::move(schemas), max_names_listed))}});
}

Verdict judge_write(const State& state, const PriorityLevel& level, const PriorityLevel* old) {
  Verdict verdict = Verdict::invalid(findings(Rule::priority_level, priority_level_faults(level)));
  warn_of_version(level.version, verdict.warnings);
  if (!level.ignored_shares_field.empty())
    verdict.warnings.push_back(
        {Rule::priority_advice, fmt::format("spec.limited.{} is not a field of {} and has no effect. Write {}.",
                                            level.ignored_shares_field, level.version, level.shares_field)});
  if (verdict.allowed()) warn_of_lost_seats(state, level, old, verdict.warnings);
  return verdict;
}

}  // namespace

Verdict judge_priority_levels(const State& state, const Review& review) {
  Verdict verdict;
  if (const auto* schema = as<FlowSchema>(review.object)) warn_of_version(schema->version, verdict.warnings);
  if (review.resource != PriorityLevel::resource_name || review.user == api_server_user) return verdict;
  if (review.operation == Operation::remove) return judge_delete(state, review.name);
  const auto* level = as<PriorityLevel>(review.object);
  if (level == nullptr) return verdict;
  if (review.subresource == "status")
    return Verdict::invalid(findings(Rule::priority_level, priority_status_faults(*level)));
  return judge_write(state, *level, as<PriorityLevel>(review.old_object));
}

std::optional<std::string> describe_priority_change(const Review& review) {
  const auto* level = as<PriorityLevel>(review.object);
  const auto* old = as<PriorityLevel>(review.old_object);
  if (level == nullptr || old == nullptr) return std::nullopt;
  const auto generation = static_cast<std::uint64_t>(std::max<std::int64_t>(old->generation, 1));
  if (level->spec == old->spec) return fmt::format("the spec does not change, so the generation stays {}", generation);
  return fmt::format("the spec changes, so the generation rises from {} to {}", generation, generation + 1);
}

}  // namespace allot
