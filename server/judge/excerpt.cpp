#include "server/judge/excerpt.h"

#include "admission/kinds/cluster/limit_range.h"
#include "admission/kinds/cluster/namespace.h"
#include "admission/kinds/cluster/node.h"
#include "admission/kinds/workloads/workload.h"
#include "admission/script/limits.h"
#include "quota/forecast/handler.h"
#include "quota/handlers/team_defaults.h"

namespace allot {
namespace {

std::size_t parts_of(const PodSpec& spec) {
  return spec.containers.size() + spec.init_containers.size() + spec.volumes.size();
}

// About how many containers and claims may be held against the namespace's policy: the review's, and its neighbours'.
std::size_t parts_to_check(const State& state, const Review& review) {
  constexpr std::size_t bytes_per_part = 100;
  std::size_t parts = state.allowance().used(review.ns, Allowance::Part::objects) / bytes_per_part;
  for (const std::string_view resource : Workload::resource_names) parts += state.in(resource, review.ns).size();
  if (review.pod_spec) parts += parts_of(*review.pod_spec);
  if (const auto* workload = as<Workload>(review.object); workload != nullptr && workload->pod_template)
    parts += parts_of(workload->pod_template->spec) + workload->pod_template->claims.size();
  return parts;
}

// One for each few bytes of LimitRange, since to put a breach into words takes many times as long as to find it.
std::size_t steps_per_part(const State& state, const Totals& totals, const Review& review) {
  constexpr std::size_t bytes_per_step = 8;
  const std::size_t written = as<LimitRange>(review.object) != nullptr ? review.object->weight() : 0;
  return totals.work_in(review.ns) +
         (written + state.allowance().used(review.ns, Allowance::Part::limit_ranges)) / bytes_per_step;
}

// A forecast that may run a script is weighed as if the script ran to its cap. So it never runs on a thread that serves
// connections, and it waits behind the forecasts that run none.
std::size_t steps_of_scripts(const State& state, const JudgeSettings& settings, const std::string& ns) {
  const auto has_objects = [&](const WorkloadKind* kind) {
    return kind != nullptr && kind->script && !state.in(kind->described, ns).empty();
  };
  for (const auto& kind : settings.workload_kinds)
    if (has_objects(kind.get())) return script_limits::steps;
  for (const ObjectPtr& kind : state.in(WorkloadKind::resource_name, ""))
    if (has_objects(as<WorkloadKind>(kind))) return script_limits::steps;
  return 0;
}

}  // namespace

Excerpt::Excerpt(const State& state, const Totals& totals, const JudgeSettings& settings)
    : settings_(settings),
      now_(totals.now()),
      facts_{state_,
             settings_.quota,
             settings_.held_back_slots,
             owners_,
             [this](std::string_view ns) {
               const auto* found = find_in(views_, ns);
               return found != nullptr ? *found : std::vector<QuotaView>();
             },
             [this](const Quota& /*written*/) { return reach_; },
             now_,
             [this](const Quota& /*written*/) { return divided_share_; },
             [this](const Labels& /*written*/) { return views_by_labels_; }} {
  state_.begin_excerpt(state);
}

void Excerpt::add_namespace(const State& state, const Totals& totals, const std::string& ns) {
  if (ns.empty() || views_.contains(ns)) return;
  state_.add_excerpt(state, ns);
  views_.emplace(ns, Viewer{state, settings_.quota}.paths(totals.memberships(ns)));
  std::size_t objects = 1 + state.in(Pod::resource_name, ns).size();
  for (const std::string_view resource : Workload::resource_names) objects += 16 * state.in(resource, ns).size();
  work_ += objects * (8 + totals.work_in(ns));
}

void Excerpt::add_review(const State& state, const Totals& totals, const Review& review) {
  add_namespace(state, totals, review.ns);
  // A pod is created with the LimitRanges that exist. A workload's pods come later.
  if (needs_forecast(review) && !review.pod_spec && !review.ns.empty())
    assume_team_defaults(state_, totals, review.ns, settings_.mode);
  work_ += state.in(Node::resource_name, "").size() * 4;
  work_ += parts_to_check(state, review) * steps_per_part(state, totals, review);
  if (needs_forecast(review)) work_ += steps_of_scripts(state, settings_, review.ns);
  if (const auto* workload = as<Workload>(review.object); workload != nullptr && workload->custom)
    work_ += workload->custom->input ? script_limits::steps : 0;
  const Viewer viewer{state, settings_.quota};
  if (const auto* ns = as<Namespace>(review.object)) {
    add_namespace(state, totals, ns->name);
    views_by_labels_ = viewer.paths(totals.selecting(ns->labels));
  }
  const auto* quota = as<Quota>(review.object);
  if (quota == nullptr) return;
  divided_share_ = viewer.divided_share(totals, *quota);
  reach_ = reach_of(state, *quota);
  for (const std::string& ns : reach_.share_namespaces) {
    if (!ns.empty()) state_.add_excerpt(state, ns, Quota::share_resource_name);
    work_ += 400 * state.in(Quota::share_resource_name, ns).size();
  }
  // A member with a very large policy of its own is not worth the time under the lock.
  constexpr std::size_t most_keys = 1000;
  std::erase_if(reach_.members,
                [&](const std::string& ns) { return ns != review.ns && totals.work_in(ns) > most_keys; });
  for (const std::string& ns : reach_.members) {
    add_namespace(state, totals, ns);
    work_ += steps_of_scripts(state, settings_, ns);
  }
}

Verdict Excerpt::judge(const Review& review) const {
  Context context{.mode = mode_for(state_, settings_, review), .rights = rights};
  Verdict outcome;
  run_chain(list_advisers(facts_), review, context, outcome);
  return outcome;
}

}  // namespace allot
