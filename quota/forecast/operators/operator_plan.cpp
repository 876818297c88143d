#include "quota/forecast/operators/operator_plan.h"

#include <algorithm>
#include <set>
#include <utility>

#include "quota/forecast/operators/stored_parts.h"
#include "quota/forecast/rollout/plan.h"

namespace allot::forecasting {
namespace {

ModelPod model_of_group(const ClusterFacts& facts, const Policy& policy, const Workload& workload,
                        const PodGroup& group, const Workload* before, const Family& family) {
  ModelPod model = make_model_pod(facts, policy, workload, *group.pods, before, family);
  if (!group.size_unknown && !group.only_claims) return model;
  // A LimitRange's defaults and minimums are for containers that state nothing, and these may state anything.
  static const State no_limit_ranges;
  ModelPod bare = make_model_pod(facts, {no_limit_ranges, policy.views}, workload, *group.pods, before, family);
  bare.lasting_claims = std::move(model.lasting_claims);
  for (ModelPod::LastingClaim& lasting : bare.lasting_claims)
    if (lasting.claim.storage.is_zero()) lasting.faults.clear();
  bare.pod.best_effort = false;
  if (group.only_claims) {
    bare.pod.copies = 0;
    bare.faults.clear();
    bare.remarks.clear();
  }
  return bare;
}

// The claim of that name in an earlier version of the workload, and how many pods had one.
std::pair<const Claim*, std::int64_t> earlier_claim(const Workload* before, const PodGroup& group, const Claim& claim) {
  if (before == nullptr || !before->custom || !before->pod_template) return {};
  for (const PodGroup* earlier : all_groups(*before->custom))
    for (const Claim& was : earlier->pods->claims)
      if (earlier->name == group.name && was.name == claim.name) return {&was, earlier->count};
  return {};
}

// Adds a stored claim to the plan. Returns false if it is to be made anew, at the size of `wanted`.
bool keep_claim(const ObjectPtr& object, const Claim& wanted, bool may_grow, Plan& plan) {
  const Amounts cost = plan.budget.cost(*object);
  add_times(plan.stored.usage, cost, 1);
  const auto* stored = as<Claim>(object);
  if (may_grow && stored != nullptr && stored->storage < wanted.storage) {
    plan.stored.dropped.push_back(object);
    return false;
  }
  add_times(plan.stored.claims_cost, cost, 1);
  return true;
}

Amounts given_back_by_jobs(const Budget& budget, const Family& family) {
  Amounts sum = budget.nothing();
  for (const Family::Member& member : family.pods) {
    if (member.parent == nullptr || member.parent->type != Workload::Type::job) continue;
    Pod finished = *member.pod;
    finished.finished = true;
    add_times(sum, plus(budget.cost(*member.pod), budget.cost(finished), -1), 1);
  }
  return sum;
}

Amounts growth_of(const Budget& budget, const Claim& wanted, const Claim& was) {
  Claim earlier = wanted;
  earlier.storage = std::min(was.storage, wanted.storage);
  return plus(budget.cost(wanted), budget.cost(earlier), -1);
}

}  // namespace

std::vector<const PodGroup*> all_groups(const CustomWorkload& custom) {
  std::vector<const PodGroup*> all{&custom.first_group};
  for (const auto* groups : {&custom.more_groups, &custom.helpers, &custom.suspended})
    for (const PodGroup& group : *groups) all.push_back(&group);
  return all;
}

const PodGroup& group_at(const Workload& workload, std::size_t group) {
  return group == 0 ? workload.custom->first_group : workload.custom->more_groups.at(group - 1);
}

PodSpec without_unseen_sizes(const Workload& workload, const PodTemplate& pods, PodSpec spec) {
  if (!workload.custom) return spec;
  for (const PodGroup* group : all_groups(*workload.custom)) {
    if (group->pods.get() != &pods) continue;
    const auto is_unseen = [&](const Container& container) {
      return group->size_unknown ||
             std::find(group->configured.begin(), group->configured.end(), container.name) != group->configured.end();
    };
    std::erase_if(spec.containers, is_unseen);
    std::erase_if(spec.init_containers, is_unseen);
  }
  return spec;
}

void OperatorPlan::make_models(const ClusterFacts& facts, const Policy& policy, const Workload* before,
                               const Family& family, Plan& plan) {
  const Workload& workload = plan.workload;
  const CustomWorkload& custom = *workload.custom;
  // A stored pod shows what is injected into its own group, and which group that is cannot be told.
  Family nobody = family;
  nobody.pods.clear();
  nobody.children.clear();
  const auto models_of = [&](const std::vector<PodGroup>& groups) {
    std::vector<ModelPod> models;
    models.reserve(groups.size());
    for (const PodGroup& group : groups)
      models.push_back(model_of_group(facts, policy, workload, group, before, nobody));
    return models;
  };
  plan.model =
      model_of_group(facts, policy, workload, custom.first_group, before, custom.more_groups.empty() ? family : nobody);
  plan.more_models = models_of(custom.more_groups);
  suspended = models_of(custom.suspended);
  const bool has_started = !family.pods.empty() || !family.children.empty() || family.claims > 0;
  if (plan.template_changed || !has_started) helpers = models_of(custom.helpers);
}

void OperatorPlan::take_claims(const ClusterFacts& facts, const Workload* before, const Family& family, Plan& plan) {
  const Workload& workload = plan.workload;
  const bool scripted = workload.custom->scripted;
  const ObjectStore& claims = facts.state.in(Claim::resource_name, workload.ns);
  // Where claims cannot be found by name, each stored pod is taken to have its own.
  const std::size_t claims_each = std::max<std::size_t>(plan.model.lasting_claims.size(), 1);
  std::int64_t unplaced = std::max(std::ssize(family.pods), static_cast<std::int64_t>(family.claims / claims_each));
  std::set<const Object*> taken;
  held_by_jobs = given_back_by_jobs(plan.budget, family);

  // A script's pods are replaced sooner or later, even where no rollout is forecast.
  remakes_pods_ = !plan.more_models.empty() ||
                  (scripted && plan.template_changed && workload.strategy.type == Strategy::Type::keep) ||
                  workload.custom->first_group.only_claims;
  for (std::size_t index = 0; index <= plan.more_models.size(); ++index) {
    const PodGroup& group = group_at(workload, index);
    const std::int64_t wanted = index == 0 ? plan.wanted.pods : group.count;
    const std::int64_t running = std::min(unplaced, wanted);
    unplaced -= running;
    std::vector<StoredClaims>& of_group = stored_claims_.emplace_back();
    for (const ModelPod::LastingClaim& lasting : plan.model_of(index).lasting_claims) {
      StoredClaims& stored = of_group.emplace_back(StoredClaims{0, plan.budget.nothing()});
      std::int64_t found = 0;
      for (const ObjectPtr& object : scripted ? objects_named(claims, lasting.claim.name) : std::vector<ObjectPtr>()) {
        if (found == wanted || !taken.insert(object.get()).second) continue;
        ++found;
        if (keep_claim(object, lasting.claim, group.claims_grow, plan)) ++stored.count;
      }
      if (!scripted) {
        stored.count = running;
      } else if (const auto [was, had_it] = earlier_claim(before, group, lasting.claim); found == 0 && was != nullptr) {
        stored.count = std::min(running, had_it);
        if (group.claims_grow) stored.growth = growth_of(plan.budget, lasting.claim, *was);
      }
      remakes_pods_ = remakes_pods_ || stored.count < running || stored.growth != plan.budget.nothing();
    }
  }
}

void OperatorPlan::add_missing_pods(Plan& plan) {
  const std::int64_t missing = count_of(std::exchange(plan.batches.missing, {}));
  add_batches(plan, 0, plan.wanted.pods - missing);
  for (std::size_t group = 1; group <= plan.more_models.size(); ++group) add_batches(plan, group, 0);
  for (const PodGroup& group : plan.workload.custom->more_groups) {
    plan.wanted.pods += group.count;
    plan.sets.front().wanted += group.count;
  }
  if (remakes_pods_) plan.rolls = false;
}

// The pods of a group from the one at `from`, in runs that lack the same claims.
void OperatorPlan::add_batches(Plan& plan, std::size_t group, std::int64_t from) {
  const ModelPod& model = plan.model_of(group);
  const std::vector<StoredClaims>& stored = stored_claims_.at(group);
  const std::int64_t wanted = group == 0 ? plan.wanted.pods : group_at(plan.workload, group).count;
  const auto add_faults = [&](const std::vector<std::string>& faults) {
    for (const std::string& fault : faults)
      if (std::find(plan.faults.begin(), plan.faults.end(), fault) == plan.faults.end()) plan.faults.push_back(fault);
  };
  std::set<std::int64_t> ends{wanted};
  for (const StoredClaims& claims : stored) ends.insert(std::clamp(claims.count, from, wanted));
  for (const std::int64_t end : ends) {
    Batch batch{end - from, model.cost(plan.budget), model.faults.empty(), group};
    if (batch.count > 0) add_faults(model.faults);
    std::vector<std::size_t>& made = claims_of_batches_.emplace_back();
    for (std::size_t index = 0; index < stored.size(); ++index) {
      const ModelPod::LastingClaim& lasting = model.lasting_claims[index];
      const bool has_it = end <= stored[index].count;
      add_times(batch.cost, has_it ? stored[index].growth : plan.budget.cost(lasting.claim), 1);
      if (has_it || batch.count == 0) continue;
      made.push_back(index);
      add_faults(lasting.faults);
      batch.admissible = batch.admissible && lasting.faults.empty();
    }
    plan.batches.missing.push_back(std::move(batch));
    from = end;
  }
}

}  // namespace allot::forecasting
