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
  try_again,
};

struct RuleText {
  std::string_view id;
  std::string_view summary;
};

// In the order of Rule.
inline constexpr auto rule_texts = std::to_array<RuleText>({
    {"unreadable", "A field cannot be read"},
    {"invalid", "The API server would refuse the object as invalid"},
    {"unknown-kind", "A built-in API group has no such kind"},
    {"unknown-field", "A field is misspelt, or newer than allot"},
    {"unknown-value", "A value is one that allot does not know"},
    {"missing-class", "The PriorityClass or RuntimeClass does not exist"},
    {"immutable", "The API server would refuse this change to the stored object"},
    {"exceeded-quota", "The object would take a quota past its limit"},
    {"must-specify", "A quota needs every container to state an amount"},
    {"needs-quota", "The resource may be used only under a quota"},
    {"limit-range", "The object breaks a LimitRange"},
    {"volume-limit", "The node has no volume slot left"},
    {"priority-level", "The priority level is invalid"},
    {"priority-advice", "The change to API priority is likely to do harm"},
    {"namespace-labels", "The user may not change these labels"},
    {"floor-short", "A share's floor cannot be funded"},
    {"share-advice", "A share or a pool does not do what it seems to"},
    {"pods-do-not-fit", "Not all pods of the workload can be made"},
    {"pods-wait", "Pods must wait for room that others will give back"},
    {"rollout-stuck", "The rollout cannot finish"},
    {"rollout-slow", "The rollout must wait for room that others will give back"},
    {"next-rollout", "The workload's next rollout cannot start"},
    {"cannot-recreate", "Running pods could not be made again"},
    {"autoscaler-minimum", "The autoscaler's minimum does not fit"},
    {"autoscaler-maximum", "The autoscaler's maximum does not fit"},
    {"hook-does-not-fit", "A Helm hook cannot run"},
    {"assumption", "A forecast rests on a guess"},
    {"wrong-unit", "An amount is probably in the wrong unit"},
    {"no-effect", "A key, a label or a selector has no effect"},
    {"zero-limit", "A limit of 0 means no limit"},
    {"escapes-quota", "Pods that state no ephemeral storage escape its quota"},
    {"limit-ranges-conflict", "LimitRanges disagree"},
    {"not-judged", "allot did not judge this, or does not enforce it"},
    {"no-quota", "No quota is known for the namespace"},
    {"repeated", "A key or an object is given twice"},
    {"try-again", "allot cannot answer yet"},
});
static_assert(rule_texts.size() == static_cast<std::size_t>(Rule::try_again) + 1);

constexpr const RuleText& text_of(Rule rule) { return rule_texts.at(static_cast<std::size_t>(rule)); }

constexpr std::optional<Rule> find_rule(std::string_view id) {
  for (std::size_t index = 0; index < rule_texts.size(); ++index)
    if (rule_texts.at(index).id == id) return static_cast<Rule>(index);
  return std::nullopt;
}

}  // namespace allot
