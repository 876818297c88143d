#include "server/judge/excerpt.h"

#include "admission/objects/node.h"
#include "admission/objects/workload.h"

namespace allot {

Excerpt::Excerpt(const State& state, const Totals& totals, const JudgeSettings& settings)
    : settings_(settings),
      now_(totals.now()),
      minor_version_(totals.minor_version()),
      scene_{state_,
             settings_.quota,
             settings_.held_back_slots,
             owners_,
             [this](std::string_view ns) {
               const auto* found = find_in(standings_, ns);
               return found != nullptr ? *found : std::vector<Standing>();
             },
             [this](const Quota& /*written*/) { return reach_; },
             now_,
             minor_version_} {
  state_.begin_excerpt(state);
}

void Excerpt::add_namespace(const State& state, const Totals& totals, const std::string& ns) {
  if (ns.empty() || standings_.contains(ns)) return;
  state_.add_excerpt(state, ns);
  standings_.emplace(ns, totals.standings(ns));
  std::size_t objects = 1 + state.in(Pod::resource_name, ns).size();
  for (const std::string_view resource : Workload::resource_names) objects += 16 * state.in(resource, ns).size();
  work_ += objects * (8 + totals.work_in(ns));
}

void Excerpt::add_review(const State& state, const Totals& totals, const Review& review) {
  add_namespace(state, totals, review.ns);
  work_ += state.in(Node::resource_name, "").size() * 4;
  const auto* quota = as<Quota>(review.object);
  if (quota == nullptr) return;
  reach_ = reach_of(state, totals, *quota);
  for (const std::string& ns : reach_.share_namespaces) {
    if (!ns.empty()) state_.add_excerpt(state, ns, Quota::share_resource_name);
    work_ += 400 * state.in(Quota::share_resource_name, ns).size();
  }
  // A member with a very large policy of its own is not worth the time under the lock.
  constexpr std::size_t most_keys = 1000;
  std::erase_if(reach_.members,
                [&](const std::string& ns) { return ns != review.ns && totals.work_in(ns) > most_keys; });
  for (const std::string& ns : reach_.members) add_namespace(state, totals, ns);
}

Verdict Excerpt::judge(const Review& review) const {
  Context context{.mode = mode_for(state_, settings_, review)};
  Verdict outcome;
  run_chain(list_advisers(scene_), review, context, outcome);
  return outcome;
}

}  // namespace allot
