#include "quota/forecast/budget.h"

#include "admission/objects/claim.h"
#include "admission/objects/pod.h"

namespace allot::forecasting {

Policy stored_policy(const Scene& scene, std::string_view ns) {
  return {scene.state, std::make_shared<const std::vector<Standing>>(scene.standings(ns))};
}

// Reservations are left out: those of the workload's own pods would count twice.
Budget::Budget(const Scene& scene, const Policy& policy) : state_(scene.state), standings_(policy.standings) {
  for (const Standing& standing : *standings_)
    for (const Standing::Limit& limit : standing.limits(true)) {
      const Meter& meter = standing.metering->meters()[limit.line->meter];
      const bool made_by_controllers = meter.resource == Pod::resource_name || meter.resource == Claim::resource_name ||
                                       meter.resource == Workload::resource_of(Workload::Type::replica_set);
      if (!made_by_controllers || !counting_of(scene.state, scene.settings, meter).counted()) continue;
      lines_.push_back({std::string(limit.line->key), limit.level->quota.get(), limit.hard, limit.kept,
                        limit.per_namespace, standing.metering.get(), limit.line->meter});
      used_.push_back(limit.used + limit.kept);
    }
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
