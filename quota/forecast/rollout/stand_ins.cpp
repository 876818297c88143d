#include "quota/forecast/rollout/stand_ins.h"

#include <algorithm>

namespace allot::forecasting {

void bring_to_rest(State& state, const Plan& plan, const Progress& progress) {
  const Workload& workload = plan.workload;
  if (progress.leaves_pods_alone()) return;
  for (const auto* objects : {&plan.dropped, &plan.replaced})
    for (const ObjectPtr& object : *objects) state.erase(object->resource, object->ns, object->name);

  int number = 0;
  const auto add = [&]<class T>(T object, std::int64_t copies) {
    if (copies <= 0 || object.copies == 0) return;
    object.name = stand_in_prefix(workload) + std::to_string(number++);
    object.copies = static_cast<std::int32_t>(copies);
    state.put(std::make_shared<T>(std::move(object)));
  };
  const auto add_pods = [&](const ModelPod& model, std::int64_t count) {
    add(model.pod, count);
    for (const Claim& claim : model.ephemeral_claims) add(claim, count);
    for (const DeviceClaim& claim : model.device_claims) add(claim, count);
  };
  if (plan.first && !progress.no_first) add(*plan.first, 1);
  std::int64_t filled = std::max<std::int64_t>(progress.settled.made - count_of(plan.replacements), 0);
  const std::vector<Batch> replaced = first_of(plan.replacements, progress.settled.made);
  const std::vector<Batch> added = first_of(plan.missing, workload.custom ? 0 : filled);
  for (std::size_t place = 0; place < plan.sets.size(); ++place)
    add_pods(model_for(plan.sets[place], plan.model),
             replaced[place].count + (plan.sets.size() == 1 ? count_of(added) : added[place].count));
  for (std::size_t index = 0; index < plan.claimed.size(); ++index) {
    const std::vector<std::int64_t>& places = plan.claimed[index];
    add(plan.model.lasting_claims[index].claim,
        filled - (std::lower_bound(places.begin(), places.end(), filled) - places.begin()));
  }
  // Each group of an operator's kind has two batches: the pods that have their claims, and the others.
  for (std::size_t batch = 0; workload.custom && batch < plan.missing.size(); ++batch) {
    const ModelPod& model = batch < 2 ? plan.model : plan.more_models[batch / 2 - 1];
    const std::int64_t made = std::min(filled, plan.missing[batch].count);
    filled -= made;
    add_pods(model, made);
    for (const ModelPod::LastingClaim& lasting : model.lasting_claims) add(lasting.claim, batch % 2 == 1 ? made : 0);
  }
}

}  // namespace allot::forecasting
