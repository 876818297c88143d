#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace allot {

// Why a finding was made. Tools and `--ignore` know a rule by its id, so an id never changes.
enum class Rule : std::uint8_t {
  unreadable,
  invalid,
  unknown_kind,
  unknown_field,
  unknown_value,
  missing_class,
  immutable,
  exceeded_quota,
  must_specify,
  needs_quota,
  limit_range,
  volume_limit,
  priority_level,
  priority_advice,
  namespace_labels,
  floor_short,
  share_advice,
  pods_do_not_fit,
  pods_wait,
  rollout_stuck,
  rollout_slow,
  next_rollout,
  cannot_recreate,
  autoscaler_minimum,
  autoscaler_maximum,
  hook_does_not_fit,
  assumption,
  wrong_unit,
  no_effect,
  zero_limit,
  escapes_quota,
  limit_ranges_conflict,
  not_judged,
  no_quota,
  repeated,
  size_unknown,
  cannot_resume,
  leftover_hook,
  cuts_off_shares,
  try_again,
};

struct RuleText {
  Rule rule;
  std::string_view id;
  std::string_view summary;
};

inline constexpr auto rule_texts = std::to_array<RuleText>({
    {Rule::unreadable, "unreadable", "A file or a field cannot be read"},
    {Rule::invalid, "invalid", "The API server would refuse the object as invalid"},
    {Rule::unknown_kind, "unknown-kind", "A built-in API group has no such kind"},
    {Rule::unknown_field, "unknown-field", "A field is misspelt, or newer than allot"},
    {Rule::unknown_value, "unknown-value", "A value is one that allot does not know"},
    {Rule::missing_class, "missing-class", "The PriorityClass or RuntimeClass does not exist"},
    {Rule::immutable, "immutable", "The API server would refuse this change to the stored object"},
    {Rule::exceeded_quota, "exceeded-quota", "The object would take a quota past its limit"},
    {Rule::must_specify, "must-specify", "A quota needs every container to state an amount"},
    {Rule::needs_quota, "needs-quota", "The resource may be used only under a quota"},
    {Rule::limit_range, "limit-range", "The object breaks a LimitRange"},
    {Rule::volume_limit, "volume-limit", "The node has no volume slot left"},
    {Rule::priority_level, "priority-level", "The priority level is invalid"},
    {Rule::priority_advice, "priority-advice", "The change to API priority is likely to do harm"},
    {Rule::namespace_labels, "namespace-labels", "The user may not change these labels"},
    {Rule::floor_short, "floor-short", "A share's floor cannot be funded"},
    {Rule::share_advice, "share-advice", "A share or a pool does not do what it seems to"},
    {Rule::pods_do_not_fit, "pods-do-not-fit", "Not all pods of the workload can be made"},
    {Rule::pods_wait, "pods-wait", "Pods must wait for room that others will give back"},
    {Rule::rollout_stuck, "rollout-stuck", "The rollout cannot finish"},
    {Rule::rollout_slow, "rollout-slow", "The rollout must wait for room that others will give back"},
    {Rule::next_rollout, "next-rollout", "The workload's next rollout cannot start"},
    {Rule::cannot_recreate, "cannot-recreate", "Running pods could not be made again"},
    {Rule::autoscaler_minimum, "autoscaler-minimum", "The autoscaler's minimum does not fit"},
    {Rule::autoscaler_maximum, "autoscaler-maximum", "The autoscaler's maximum does not fit"},
    {Rule::hook_does_not_fit, "hook-does-not-fit", "A hook of Helm or Argo CD cannot run"},
    {Rule::assumption, "assumption", "A forecast rests on a guess"},
    {Rule::wrong_unit, "wrong-unit", "An amount is probably in the wrong unit"},
    {Rule::no_effect, "no-effect", "A key, a label or a selector has no effect"},
    {Rule::zero_limit, "zero-limit", "A limit of 0 means no limit"},
    {Rule::escapes_quota, "escapes-quota", "Pods that state no ephemeral storage escape its quota"},
    {Rule::limit_ranges_conflict, "limit-ranges-conflict", "LimitRanges disagree"},
    {Rule::not_judged, "not-judged", "allot did not judge this, or does not enforce it"},
    {Rule::no_quota, "no-quota", "No quota is known for the namespace"},
    {Rule::repeated, "repeated", "A key or an object is given twice"},
    {Rule::size_unknown, "size-unknown", "The size of some pods or claims is not known"},
    {Rule::cannot_resume, "cannot-resume", "A suspended workload could never run"},
    {Rule::leftover_hook, "leftover-hook", "A hook's object is left from an earlier run, and is not deleted first"},
    {Rule::cuts_off_shares, "cuts-off-shares", "The change takes shares out of their tree"},
    {Rule::try_again, "try-again", "allot cannot answer yet"},
});

constexpr bool has_each_rule_in_order() {
  for (std::size_t index = 0; index < rule_texts.size(); ++index)
    if (rule_texts.at(index).rule != static_cast<Rule>(index)) return false;
  return rule_texts.back().rule == Rule::try_again;
}
static_assert(has_each_rule_in_order(), "rule_texts needs one row for each Rule, in the order of the enum");

constexpr const RuleText& text_of(Rule rule) { return rule_texts.at(static_cast<std::size_t>(rule)); }

constexpr std::optional<Rule> find_rule(std::string_view id) {
  for (const RuleText& text : rule_texts)
    if (text.id == id) return text.rule;
  return std::nullopt;
}

}  // namespace allot
