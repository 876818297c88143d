#include "quota/forecast/model/budget.h"

#include <algorithm>
#include <array>

#include "admission/kinds/pods/device_claim.h"
#include "admission/kinds/pods/pod.h"
#include "admission/kinds/storage/claim.h"

namespace allot::forecasting {

Policy stored_policy(const ClusterFacts& facts, std::string_view ns) {
  return {facts.state, std::make_shared<const std::vector<Standing>>(facts.standings(ns))};
}

// Reservations are left out: those of the workload's own pods would count twice.
Budget::Budget(const ClusterFacts& facts, const Policy& policy, std::string_view ns, bool all_keys)
    : state_(facts.state), standings_(policy.standings) {
  constexpr std::array made_by_controllers{Pod::resource_name,
                                           Claim::resource_name,
                                           DeviceClaim::resource_name,
                                           revisions_resource,
                                           Workload::resource_of(Workload::Type::replica_set),
                                           Workload::resource_of(Workload::Type::job)};
  const auto hash = [](const Quota& quota) {
    return mix_hash(mix_hash(mix_hash(1, quota.resource), quota.ns), quota.name);
  };
  for (const Standing& standing : *standings_)
    for (const Standing::Limit& limit : standing.limits(true)) {
      const Meter& meter = standing.metering->meters()[limit.line->meter];
      if (!all_keys && std::find(made_by_controllers.begin(), made_by_controllers.end(), meter.resource) ==
                           made_by_controllers.end())
        continue;
      // The API server's own plugin enforces keys that allot is not sent. What the state has of those is a lower bound.
      const bool plugin_enforces =
          !facts.settings.enforce_resource_quota && !standing.root().is_shared() && meter.what != Meter::What::nothing;
      if (!plugin_enforces && !counting_of(facts.state, facts.settings, meter).counted()) continue;
      const std::uint64_t id =
          mix_hash(mix_hash(hash(*limit.level->quota), limit.line->key), limit.per_namespace ? ns : "");
      lines_.push_back({std::string(limit.line->key), limit.level->quota, limit.hard, limit.kept, limit.per_namespace,
                        standing.metering.get(), limit.line->meter, id,
                        mix_hash(id, hash(*standing.path.front().quota))});
      used_.push_back(limit.used + limit.kept);
    }
}

Demand Budget::demand(std::size_t line, Quantity need) const {
  const Line& limit = lines_[line];
  return {limit.id, limit.quota, limit.key, limit.per_namespace, limit.hard, std::move(need)};
}

void Budget::add_gauge(std::string_view key) {
  lines_.push_back({.key = std::string(key), .meter = gauges_.size()});
  gauges_.emplace_back(key);
  used_.emplace_back();
}

Amounts Budget::cost(const Object& object) const {
  Amounts amounts = nothing();
  const Metering* asked = nullptr;
  bool covered = false;
  PoolSet pools = 0;
  for (std::size_t index = 0; index < lines_.size(); ++index) {
    const Line& line = lines_[index];
    if (line.metering == nullptr) {
      amounts[index] = gauges_[line.meter].measure(object);
      continue;
    }
    if (std::exchange(asked, line.metering) != line.metering) {
      covered = asked->covers(object);
      pools = asked->pools_of(object, state_);
    }
    if (covered) amounts[index] = asked->measure(line.meter, object, pools);
  }
  return amounts;
}

void add_times(Amounts& sum, const Amounts& each, std::int64_t times) {
  for (std::size_t line = 0; line < sum.size(); ++line) sum[line] += each[line] * times;
}

}  // namespace allot::forecasting
