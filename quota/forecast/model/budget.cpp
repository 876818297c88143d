#include "quota/forecast/model/budget.h"

#include <algorithm>
#include <array>

#include "admission/kinds/pods/device_claim.h"
#include "admission/kinds/pods/pod.h"
#include "admission/kinds/storage/claim.h"

namespace allot::forecasting {

Policy stored_policy(const ClusterFacts& facts, std::string_view ns) {
  return {facts.state, std::make_shared<const std::vector<QuotaView>>(facts.views(ns))};
}

namespace {

bool is_made_by_controllers(const Meter& meter) {
  constexpr std::array resources{Pod::resource_name,
                                 Claim::resource_name,
                                 DeviceClaim::resource_name,
                                 revisions_resource,
                                 Workload::resource_of(Workload::Type::replica_set),
                                 Workload::resource_of(Workload::Type::job)};
  return !meter.terms.empty() || std::find(resources.begin(), resources.end(), meter.key.resource) != resources.end();
}

std::set<std::string> values_to_follow(const State& state, const QuotaView& view, const CapByLabel& cap,
                                       std::string_view ns, const Workload* workload) {
  if (!cap.spec->is_of_pods) return {std::string(value_under(cap, view.namespace_object.get(), {}))};
  constexpr std::size_t most_values = 32;
  std::set<std::string> values;
  const auto add_template = [&](const std::shared_ptr<const PodTemplate>& pods) {
    if (pods && values.size() < most_values)
      values.emplace(find_label(pods->labels, cap.spec->label).value_or(unlabelled));
  };
  if (workload == nullptr) {
    state.for_each_workload(ns, [&](const Workload& one) { add_template(one.pod_template); });
    return values;
  }
  add_template(workload->pod_template);
  if (workload->custom)
    for (const PodGroup& group : workload->custom->more_groups) add_template(group.pods);
  return values;
}

}  // namespace

// Reservations, and room that is kept for groups, are left out: those of the workload's own pods would count twice.
Budget::Budget(const ClusterFacts& facts, const Policy& policy, std::string_view ns, bool all_keys,
               const Workload* workload)
    : state_(facts.state), views_(policy.views) {
  for (const QuotaView& view : *views_)
    for (const LevelView& level : view.path)
      for (const LineView& line : level.lines) {
        const Meter& meter = view.metering->meters()[line.meter];
        // The API server's plugin enforces keys that allot is not sent. What the state has of those is a lower bound.
        const bool plugin_enforces =
            !facts.settings.enforce_resource_quota && !view.root().is_shared() && !meter.key.counts_nothing();
        if ((!all_keys && !is_made_by_controllers(meter)) || (!plugin_enforces && !line.counting.counted())) continue;

        if (line.per_namespace)
          add_line(view, level,
                   {.key = line.key, .hard = *line.per_namespace, .per_namespace = true, .meter = line.meter}, ns,
                   view.own[line.meter]);
        for (const CapByLabel& cap : level.caps)
          for (std::size_t index = 0; index < cap.lines->size(); ++index) {
            if ((*cap.lines)[index].meter != line.meter) continue;
            for (const std::string& value : values_to_follow(facts.state, view, cap, ns, workload))
              if (const Quantity* limit = (*cap.lines)[index].limit_for(value))
                add_line(view, level,
                         {.key = line.key,
                          .hard = *limit,
                          .per_namespace = true,
                          .meter = line.meter,
                          .cap = &cap,
                          .value = value},
                         cap.say(value), cap.load_of(value, index).used.stored);
          }
        if (!line.hard) continue;
        const Quantity kept = free_of(*line.hard, line.used + line.awaited + line.lasting_room);
        add_line(view, level,
                 {.key = line.key, .hard = *line.hard, .kept = kept, .meter = line.meter, .reserve = line.reserve_room},
                 "", line.used + kept);
      }
}

void Budget::add_line(const QuotaView& view, const LevelView& level, Line line, std::string_view whose,
                      const Quantity& used) {
  const auto hash = [](const Quota& quota) {
    return mix_hash(mix_hash(mix_hash(1, quota.resource), quota.ns), quota.name);
  };
  line.quota = level.quota;
  line.metering = view.metering.get();
  line.id = mix_hash(mix_hash(hash(*level.quota), line.key), whose);
  line.heirs_id = mix_hash(line.id, hash(*view.path.front().quota));
  lines_.push_back(std::move(line));
  used_.push_back(used);
}

Demand Budget::demand(std::size_t line, Quantity need) const {
  const Line& limit = lines_[line];
  return {limit.id,
          limit.quota,
          limit.key,
          limit.per_namespace,
          limit.hard,
          std::move(need),
          {},
          {},
          limit.cap != nullptr ? limit.cap->say(limit.value) : ""};
}

void Budget::add_gauge(std::string_view key) {
  lines_.push_back({.key = std::string(key), .meter = gauges_.size()});
  gauges_.push_back({QuotaKey(key)});
  used_.emplace_back();
}

Amounts Budget::cost(const Charge& charge) const {
  Amounts amounts = nothing();
  const Metering* asked = nullptr;
  bool covered = false;
  PoolSet pools = 0;
  for (std::size_t index = 0; index < lines_.size(); ++index) {
    const Line& line = lines_[index];
    if (line.metering == nullptr) {
      amounts[index] = charge.measure(gauges_[line.meter]);
      continue;
    }
    if (std::exchange(asked, line.metering) != line.metering) {
      covered = asked->covers(charge);
      pools = asked->pools_of(charge, state_);
    }
    const bool has_other_value = line.cap != nullptr && line.cap->spec->is_of_pods &&
                                 (charge.pod() == nullptr || value_under(*line.cap, nullptr, charge) != line.value);
    if (covered && !has_other_value) amounts[index] = charge.measure(asked->meters()[line.meter], pools);
  }
  return amounts;
}

void add_times(Amounts& sum, const Amounts& each, std::int64_t times) {
  for (std::size_t line = 0; line < sum.size(); ++line) sum[line] += each[line] * times;
}

}  // namespace allot::forecasting
