#include "quota/forecast/rollout/assumed_objects.h"

#include <algorithm>

namespace allot::forecasting {

void store_assumed_objects(State& state, const Plan& plan, const Progress& progress) {
  const Workload& workload = plan.workload;
  if (progress.leaves_pods_alone()) return;
  for (const auto* objects : {&plan.stored.dropped, &plan.stored.replaced})
    for (const ObjectPtr& object : *objects) state.erase(object->resource, object->ns, object->name);

  int number = 0;
  const auto add = [&]<class T>(T object, std::int64_t copies) {
    if (copies <= 0 || object.copies == 0) return;
    object.name = assumed_name_prefix(workload) + std::to_string(number++);
    object.copies = static_cast<std::int32_t>(copies);
    state.put(std::make_shared<T>(std::move(object)));
  };
  const auto add_pods = [&](const ModelPod& model, std::int64_t count) {
    add(model.pod, count);
    for (const Claim& claim : model.ephemeral_claims) add(claim, count);
    for (const DeviceClaim& claim : model.device_claims) add(claim, count);
  };
  if (plan.prerequisite.object && !progress.prerequisite_refused_by) add(*plan.prerequisite.object, 1);
  const std::int64_t filled = std::max<std::int64_t>(progress.settled.made - count_of(plan.batches.replacements), 0);
  const std::vector<Batch> replaced = first_of(plan.batches.replacements, progress.settled.made);
  const std::vector<Batch> added = first_of(plan.batches.missing, workload.custom ? 0 : filled);
  for (std::size_t place = 0; place < plan.sets.size(); ++place)
    add_pods(model_for(plan.sets[place], plan.model),
             replaced[place].count + (plan.sets.size() == 1 ? count_of(added) : added[place].count));
  for (std::size_t index = 0; index < plan.batches.claimed.size(); ++index) {
    const std::vector<std::int64_t>& places = plan.batches.claimed[index];
    add(plan.model.lasting_claims[index].claim,
        filled - (std::lower_bound(places.begin(), places.end(), filled) - places.begin()));
  }
  if (!workload.custom) return;
  const std::vector<Batch> made = first_of(plan.batches.missing, filled);
  for (std::size_t place = 0; place < made.size(); ++place) {
    const ModelPod& model = plan.model_of(made[place].group);
    add_pods(model, made[place].count);
    for (const std::size_t claim : plan.operators.claims_made_by(place))
      add(model.lasting_claims[claim].claim, made[place].count);
  }
}

}  // namespace allot::forecasting
