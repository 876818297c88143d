#include "server/webhook/rules/reporting/refusals.h"

#include "admission/base/text.h"
#include "admission/kinds/workloads/workload.h"
#include "admission/known_kinds.h"

namespace allot {
namespace {

// A Deployment for its ReplicaSet and a CronJob for its Job, each of which has its controller's name and a suffix.
std::pair<std::string, Uid> workload_of(const State& state, const Review& review) {
  using Type = Workload::Type;
  if (review.workload.empty()) {
    const Kind* kind = find_kind(review.resource);
    return {printable(std::string(kind != nullptr ? kind->name : review.resource) + "/" + review.name, 320), {}};
  }
  const std::string_view name = std::string_view(review.workload).substr(review.workload.find('/') + 1);
  for (const auto& [middle, top] :
       {std::pair(Type::replica_set, Type::deployment), std::pair(Type::replica_set, Type::rollout),
        std::pair(Type::job, Type::cron_job)}) {
    const Object* owner = state.find(Workload::resource_of(middle), review.ns, name);
    const auto* above =
        as<Workload>(state.find(Workload::resource_of(top), review.ns, name.substr(0, name.rfind('-'))));
    if (owner != nullptr && above != nullptr && owner->uid == review.object->owner && owner->owner == above->uid)
      return {std::string(above->kind()) + "/" + above->name, above->uid};
  }
  return {review.workload, review.object->owner};
}

}  // namespace

void Refusals::note(const State& state, const Review& review, const Verdict& verdict, WallTime now) {
  if (review.dry_run || !review.object) return;
  for (const Findings* list : {&verdict.denials, &verdict.let_pass})
    for (const Finding& finding : *list) {
      if (finding.rule != Rule::exceeded_quota && finding.rule != Rule::must_specify) continue;
      auto [workload, uid] = workload_of(state, review);
      add({{review.ns, std::move(workload), finding.quota, finding.key, finding.mode},
           1,
           now,
           uid,
           finding.message.substr(0, 512)});
    }
}

void Refusals::add(Refusal refusal) {
  if (!pending_.contains(refusal.key)) {
    std::size_t& own = per_namespace_[refusal.key.ns];
    if (own >= (pending_.size() < max_in_all ? max_per_namespace : 1)) {
      refusal.key.workload = others;
      refusal.uid = {};
    }
    if (!pending_.contains(refusal.key) && ++own > 2 * max_per_namespace) return;
  }
  Refusal& sum = pending_[refusal.key];
  refusal.count += sum.count;
  refusal.last = std::max(refusal.last, sum.last);
  sum = std::move(refusal);
}

std::vector<Refusal> Refusals::take() {
  std::vector<Refusal> all;
  for (auto& [key, refusal] : std::exchange(pending_, {})) all.push_back(std::move(refusal));
  per_namespace_.clear();
  return all;
}

}  // namespace allot
