#include "server/webhook/rules/reporting/waking/pod_counts.h"

#include <algorithm>

#include "admission/base/shared.h"
#include "quota/forecast/model/model_pod.h"

namespace allot {
namespace {

// Anyone can name any uid as an owner, so it counts only within its namespace.
Uid owner_in_namespace(const Uid& owner, std::string_view ns) { return {mix_hash(owner.high, ns), owner.low}; }

const Pod* as_controlled_pod(const ObjectPtr& object) {
  const auto* pod = as<Pod>(object);
  return pod != nullptr && pod->owner && !pod->finished ? pod : nullptr;
}

bool is_wakeable_workload(const ObjectPtr& object) {
  return as<Workload>(object) != nullptr && can_be_woken(*as<Workload>(object));
}

}  // namespace

bool can_be_woken(const Workload& workload) {
  using Type = Workload::Type;
  return workload.type == Type::replica_set || workload.type == Type::stateful_set ||
         workload.type == Type::daemon_set || workload.type == Type::job;
}

std::int64_t PodCounts::wanted_by(const Workload& workload) const {
  if (workload.deleting) return 0;
  if (workload.type == Workload::Type::daemon_set) return workload.desired_daemons;
  if (workload.type == Workload::Type::job) return forecasting::pods_wanted(facts_, {facts_.state}, workload).pods;
  return workload.replicas.value_or(1);
}

std::int64_t PodCounts::lacking(const Count& count) const {
  const Workload& workload = *count.workload;
  // A StatefulSet's next pod has the name of the one that is terminating.
  const std::int64_t has = count.running + (workload.type == Workload::Type::stateful_set ? count.terminating : 0);
  const bool is_surging = workload.type == Workload::Type::daemon_set && workload.updating &&
                          workload.strategy.type == Strategy::Type::rolling && workload.strategy.max_surge.value > 0;
  return std::max<std::int64_t>(wanted_by(workload) - has, is_surging ? 1 : 0);
}

void PodCounts::follow(const ObjectPtr& before, const ObjectPtr& after) {
  const Pod* old_pod = as_controlled_pod(before);
  const Pod* new_pod = as_controlled_pod(after);
  if (old_pod != nullptr && new_pod != nullptr && old_pod->owner == new_pod->owner &&
      old_pod->deleting == new_pod->deleting)
    return;
  if (old_pod != nullptr) add_pod(*old_pod, -1);
  if (new_pod != nullptr) add_pod(*new_pod, 1);

  const bool is_stored = is_wakeable_workload(after);
  if (is_wakeable_workload(before) && !(is_stored && before->uid == after->uid)) follow_workload(before, false);
  if (is_stored) follow_workload(after, true);
}

void PodCounts::add_pod(const Object& pod, int sign) {
  const auto at = counts_.try_emplace(owner_in_namespace(pod.owner, pod.ns)).first;
  Count& count = at->second;
  std::int32_t& number = pod.deleting ? count.terminating : count.running;
  number += sign;
  if (count.workload)
    tell_({count.workload, lacking(count), sign > 0 && !pod.deleting});
  else if (count.running == 0 && count.terminating == 0)
    counts_.erase(at);
}

void PodCounts::follow_workload(const ObjectPtr& object, bool is_stored) {
  const std::shared_ptr<const Workload> workload(object, as<Workload>(object));
  const auto at = counts_.try_emplace(owner_in_namespace(workload->uid, workload->ns)).first;
  Count& count = at->second;
  count.workload = is_stored && wanted_by(*workload) > 0 ? workload : nullptr;
  tell_({workload, count.workload ? lacking(count) : 0});
  if (!count.workload && count.running == 0 && count.terminating == 0) counts_.erase(at);
}

}  // namespace allot
