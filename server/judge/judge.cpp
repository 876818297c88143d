#include "server/judge/judge.h"

#include <algorithm>

#include "admission/objects/cluster_objects.h"
#include "admission/objects/pod.h"
#include "admission/objects/scale.h"
#include "limits/limit_range.h"
#include "limits/priority.h"
#include "quota/advice/advice.h"
#include "quota/label_guard.h"

namespace allot {

Judge::Judge(JudgeSettings chosen) : settings(std::move(chosen)), handlers_(list_handlers()) {}

// Advice comes first, since it may explain a denial.
// Quota comes last, since it reserves: nothing may refuse a write after that.
std::vector<Handler> Judge::list_handlers() {
  return {
      {"advice", [this](const Review& review, const Context&) { return advise(state, review); }},
      {"priority", [this](const Review& review, const Context&) { return judge_priority_levels(state, review); }},
      {"limitrange", [this](const Review& review, const Context&) { return judge_limit_ranges(state, review); }},
      {"volumes",
       [this](const Review& review, const Context&) { return volumes.judge(review, settings.deny_bindings); }},
      {"membership",
       [this](const Review& review, const Context& context) {
         return judge_namespace_labels(ledger.totals(), review, context);
       }},
      {forecast_handler, [this](const Review& review, const Context&) { return forecaster.judge(review); }},
      {"quota", [this](const Review& review,
                       const Context& context) { return judge_quota(state, ledger, settings.quota, review, context); }},
  };
}

Verdict Judge::judge(const Review& review, Context context) {
  // A namespace's label can make the guard on its own labels stricter, never softer.
  const bool is_namespace = review.resource == Namespace::resource_name;
  context.mode = is_namespace ? std::min(settings.mode, mode_of(state, review.name, settings.mode))
                              : mode_of(state, review.ns, settings.mode);
  return run_chain(handlers_, review, context);
}

void Judge::store(const Review& review) {
  if (review.dry_run || review.fault) return;
  if (review.operation == Operation::remove || review.subresource == "eviction") {
    if (review.resource == Namespace::resource_name) state.erase_namespace(review.name);
    state.erase(review.resource, review.ns, review.name);
  } else if (const auto* binding = as<Binding>(review.object)) {
    const auto* pod = state.get<Pod>(review.ns, review.name);
    if (pod == nullptr || !pod->node_name.empty()) return;
    auto bound = std::make_shared<Pod>(*pod);
    bound->node_name = binding->node_name;
    state.put(std::move(bound));
  } else if (const auto* scale = as<Scale>(review.object)) {
    const auto* workload = as<Workload>(state.find(review.resource, review.ns, review.name));
    if (workload == nullptr) return;
    auto scaled = std::make_shared<Workload>(*workload);
    scaled->replicas = scale->replicas;
    state.put(std::move(scaled));
  } else if (review.is_write() && carries_its_object(review.subresource)) {
    state.put(review.object);
  }
}

}  // namespace allot
