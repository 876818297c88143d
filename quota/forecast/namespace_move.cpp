#include "quota/forecast/namespace_move.h"

#include <fmt/core.h>

#include <algorithm>

#include "admission/base/text.h"
#include "quota/forecast/tightening.h"

namespace allot::forecasting {
namespace {

bool is_under(const std::vector<QuotaView>& views, const Quota& quota) {
  return std::any_of(views.begin(), views.end(), [&](const QuotaView& view) {
    return std::any_of(view.path.begin(), view.path.end(),
                       [&](auto& level) { return level.quota->ref() == quota.ref(); });
  });
}

Usage usage_of(const State& state, const Metering& metering, const std::string& ns) {
  Usage usage(metering.meters().size());
  for (const std::string& resource : metering.resources())
    for (const ObjectPtr& object : state.in(resource, ns)) {
      const Amounts amounts = metering.measure(*object, state);
      for (std::size_t meter = 0; meter < amounts.size(); ++meter) usage[meter].used.stored += amounts[meter];
    }
  return usage;
}

// Adds what the namespace brings to a level that it is new to. Returns the limits that this passes.
std::vector<std::string> bring(const Usage& usage, const Object& namespace_object, LevelView& level) {
  std::vector<std::string> passed;
  const auto compare = [&](std::string_view key, const Quantity& used, const Quantity& limit,
                           const std::string& whose) {
    if (used > limit) passed.push_back(fmt::format("{}: {} of {}{}", key, used.to_string(), limit.to_string(), whose));
  };
  for (LineView& line : level.lines) {
    const Quantity& brought = usage[line.meter].used.stored;
    if (!brought.is_positive()) continue;
    line.used += brought;
    line.lasting_room -= brought;
    if (line.hard) compare(line.key, line.used, *line.hard, "");
    if (line.per_namespace) compare(line.key, brought, *line.per_namespace, " for each namespace");
  }
  for (CapByLabel& cap : level.caps) {
    if (cap.spec->is_of_pods) continue;
    const std::string_view value = value_under(cap, &namespace_object, {});
    cap.add(value, usage, 1);
    for (std::size_t index = 0; index < cap.lines->size(); ++index)
      if (const Quantity* limit = (*cap.lines)[index].limit_for(value))
        compare((*cap.lines)[index].key, cap.load_of(value, index).used.stored, *limit, " for " + cap.say(value));
  }
  return passed;
}

}  // namespace

bool is_relabelling(const Review& review) {
  const auto* before = as<Namespace>(review.old_object);
  const auto* after = as<Namespace>(review.object);
  return before != nullptr && after != nullptr && before->labels != after->labels;
}

Findings move_warnings(const ClusterFacts& facts, const Review& review) {
  const Namespace& ns = *as<Namespace>(review.object);
  const std::vector<QuotaView> before = facts.views(ns.name);
  std::vector<QuotaView> after = facts.views_by_labels(ns.labels);
  Findings warnings;
  const auto warn = [&](Rule rule, std::string message) {
    warnings.push_back({rule, std::move(message), Finding::Subject::of(ns)});
  };
  if (after.empty() && !before.empty() && before.back().root().is_shared())
    warn(Rule::no_quota,
         fmt::format("this takes the namespace out of {}, and leaves it under no {}", before.back().root().title(),
                     before.front().root().is_shared() ? "quota at all" : "ClusterQuota"));

  bool enters_a_level = false;
  for (QuotaView& view : after) {
    if (is_under(before, *view.path.front().quota)) continue;
    enters_a_level = true;
    const Usage usage = usage_of(facts.state, *view.metering, ns.name);
    view.namespace_object = review.object;
    for (std::size_t meter = 0; meter < usage.size(); ++meter) view.own[meter] = usage[meter].used.stored;
    for (LevelView& level : view.path)
      if (auto passed = is_under(before, *level.quota) ? std::vector<std::string>() : bring(usage, ns, level);
          !passed.empty())
        warn(Rule::exceeded_quota,
             fmt::format("this takes {} past its limit ({}). Nothing is evicted, and growth is refused",
                         level.quota->title(), join_some(std::move(passed), 5)));
  }
  if (!enters_a_level) return warnings;
  // Under the others nothing changes.
  std::erase_if(after, [&](const QuotaView& view) { return is_under(before, *view.path.front().quota); });
  append(warnings, stranded_workloads(facts, ns.name, std::move(after)));
  return warnings;
}

}  // namespace allot::forecasting
