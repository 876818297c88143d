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

// Reservations are left out: those of the workload's own pods would count twice.
Budget::Budget(const ClusterFacts& facts, const Policy& policy, std::string_view ns, bool all_keys)
    : state_(facts.state), views_(policy.views) {
  constexpr std::array made_by_controllers{Pod::resource_name,
                                           Claim::resource_name,
                                           DeviceClaim::resource_name,
                                           revisions_resource,
                                           Workload::resource_of(Workload::Type::replica_set),
                                           Workload::resource_of(Workload::Type::job)};
  const auto hash = [](const Quota& quota) {
    return mix_hash(mix_hash(mix_hash(1, quota.resource), quota.ns), quota.name);
  };
  for (const QuotaView& view : *views_)
    for (const LevelView& level : view.path)
      for (const LineView& line : level.lines) {
        const QuotaKey& key = view.metering->meters()[line.meter].key;
        if (!all_keys && std::find(made_by_controllers.begin(), made_by_controllers.end(), key.resource) ==
                             made_by_controllers.end())
          continue;
        // The API server's plugin enforces keys that allot is not sent. What the state has of those is a lower bound.
        const bool plugin_enforces =
            !facts.settings.enforce_resource_quota && !view.root().is_shared() && !key.counts_nothing();
        if (!plugin_enforces && !line.counting.counted()) continue;
        const auto add = [&](const Quantity& hard, const Quantity& used, const Quantity& kept, bool per_namespace) {
          const std::uint64_t id = mix_hash(mix_hash(hash(*level.quota), line.key), per_namespace ? ns : "");
          lines_.push_back({line.key, level.quota, hard, kept, per_namespace, view.metering.get(), line.meter, id,
                            mix_hash(id, hash(*view.path.front().quota))});
          used_.push_back(used + kept);
        };
        if (line.per_namespace) add(*line.per_namespace, view.own[line.meter], {}, true);
        if (line.hard) add(*line.hard, line.used, free_of(*line.hard, line.used + line.lasting_room), false);
      }
}

Demand Budget::demand(std::size_t line, Quantity need) const {
  const Line& limit = lines_[line];
  return {limit.id, limit.quota, limit.key, limit.per_namespace, limit.hard, std::move(need)};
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
    if (covered) amounts[index] = charge.measure(asked->meters()[line.meter], pools);
  }
  return amounts;
}

void add_times(Amounts& sum, const Amounts& each, std::int64_t times) {
  for (std::size_t line = 0; line < sum.size(); ++line) sum[line] += each[line] * times;
}

}  // namespace allot::forecasting
