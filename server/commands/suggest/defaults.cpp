#include "server/commands/suggest/defaults.h"

#include <fmt/core.h>

#include "admission/base/text.h"
#include "quota/forecast/rollout/plan.h"
#include "quota/handlers/unspecified.h"

namespace allot {

OfferedDefaults offer_defaults(const State& state, const std::string& ns, const std::vector<StoredForecast>& workloads,
                               const std::vector<std::string>& keys) {
  OfferedDefaults offer;
  LimitRange::Item item{.type = "Container"};
  std::set<std::string> containers;
  for (const std::string& key : keys.empty() ? std::vector<std::string>{"requests.cpu", "requests.memory"} : keys) {
    const QuotaKey parsed(key);
    if (!is_cpu_or_memory(parsed.summed_resource())) continue;
    const bool is_limit = parsed.measure == QuotaKey::Measure::limit;
    bool is_needed = false;
    Quantity amount = *Quantity::parse(parsed.subject == "cpu" ? (is_limit ? "1" : "100m")
                                       : is_limit              ? "1Gi"
                                                               : "128Mi");
    for (const auto& [workload, forecast] : workloads) {
      const std::string names = containers_without(*forecast.plan->model.spec, parsed, false);
      if (names.empty()) continue;
      is_needed = true;
      containers.insert(fmt::format("{}/{} ({})", workload->kind(), workload->name, names));
      // A default limit may not be below a request.
      if (const Quantity* request = forecast.plan->model.pod.footprint->requests.find(parsed.subject);
          request != nullptr && is_limit)
        amount = std::max(amount, *request);
    }
    if (is_needed) (is_limit ? item.default_limit : item.default_request).add(ResourceList({{parsed.subject, amount}}));
  }
  if (containers.empty()) return offer;
  item.default_request.fill_from(item.default_limit);
  offer.containers.assign(containers.begin(), containers.end());
  offer.range = std::make_shared<LimitRange>();
  offer.range->resource = LimitRange::resource_name;
  offer.range->ns = ns;
  offer.range->name = "suggested";
  for (int number = 2; state.find(LimitRange::resource_name, ns, offer.range->name) != nullptr; ++number)
    offer.range->name = fmt::format("suggested-{}", number);
  offer.range->items = {std::move(item)};
  return offer;
}

}  // namespace allot
