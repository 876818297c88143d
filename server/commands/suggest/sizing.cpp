#include "server/commands/suggest/sizing.h"

#include "admission/kinds/cluster/service.h"
#include "quota/forecast/rollout/plan.h"

namespace allot {

bool is_usual_key(std::string_view key) {
  if (key.starts_with("requests.")) return key != "requests.ephemeral-storage";
  return key == "pods" || key == Claim::resource_name || key == "services.loadbalancers" ||
         key == "services.nodeports" || key.ends_with(devices_suffix);
}

std::shared_ptr<const Workload> as_lone_pod(const Object& object, const Field& json) {
  const auto* pod = as<Pod>(&object);
  if (pod == nullptr || pod->owner || !pod->uses_quota()) return nullptr;
  auto workload = std::make_shared<Workload>();
  static_cast<Object&>(*workload) = object;
  workload->type = Workload::Type::lone_pod;
  workload->pod_template = std::make_shared<const PodTemplate>(read_pod_spec(json["spec"]));
  return workload;
}

void add_needs(const State& state, const Metering& metering, const std::string& ns,
               const std::vector<StoredForecast>& workloads, const std::vector<std::string>& keys, Needs& needs) {
  std::set<std::string> chosen(keys.begin(), keys.end());
  if (keys.empty()) {
    for (const auto resource :
         {Pod::resource_name, Claim::resource_name, Service::resource_name, DeviceClaim::resource_name})
      for (const ObjectPtr& object : state.in(resource, ns))
        for (std::string& key : Charge(*object).keys_used()) chosen.insert(std::move(key));
    for (const StoredForecast& one : workloads)
      for (const auto& entry : one.forecast.steady) chosen.insert(entry.name);
    if (chosen.contains("pods")) chosen.insert({"requests.cpu", "requests.memory"});
    std::erase_if(chosen, [](const std::string& key) { return !is_usual_key(key); });
  }

  for (const std::string& key : chosen) {
    Need& need = needs[key];
    const Meter meter = metering.meter_for(QuotaKey(key), state);
    const auto measure = [&](const Charge& charge) { return charge.measure(meter); };
    for (const ObjectPtr& object : state.in(meter.key.resource, ns)) need.stored += measure(*object);
    if (!meter.device_classes.empty())
      for (const ObjectPtr& claim : state.in(DeviceClaim::resource_name, ns)) need.stored += measure(*claim);
    for (const auto& [workload, forecast] : workloads) {
      const auto amount_in = [&](const ResourceList& list) { return list.amount_of(meter.key.meaning); };
      const Quantity holds = amount_in(forecast.holds);
      Quantity steady = amount_in(forecast.steady);
      // Stored pods may be smaller than those that will replace them, as before a LimitRange or an injector came.
      if (meter.key.resource == Pod::resource_name && forecast.plan->more_models.empty()) {
        Pod model = forecast.plan->model.pod;
        model.copies = 1;
        if (workload->type == Workload::Type::lone_pod)
          need.wanted += free_of(measure(model), measure(*state.get<Pod>(ns, workload->name)));
        else
          steady = std::max(steady, measure(model) * forecast.replicas);
      }
      need.wanted += free_of(steady, holds);
      need.autoscalers += amount_in(forecast.autoscaler_room);
      if (amount_in(forecast.rollout_room) <= need.rollout) continue;
      need.rollout = amount_in(forecast.rollout_room);
      need.largest_rollout = std::string(workload->kind()) + " " + qualified_name(ns, workload->name);
    }
  }
}

}  // namespace allot
