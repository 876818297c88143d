#include "server/judge/judge.h"

#include "admission/kinds/cluster/namespace.h"
#include "admission/kinds/pods/binding.h"
#include "admission/kinds/workloads/scale.h"
#include "limits/limit_range.h"
#include "quota/forecast/handler.h"
#include "quota/handlers/namespaces/label_guard.h"
#include "quota/handlers/namespaces/namespace_count.h"
#include "quota/handlers/quota_handler.h"

namespace allot {

Judge::Judge(JudgeSettings chosen, Use use)
    : settings(std::move(chosen)),
      facts{state,
            settings.quota,
            settings.held_back_slots,
            owners,
            [this](std::string_view ns) { return viewer.paths(ledger.totals().memberships(ns)); },
            [this](const Quota& quota) { return reach_of(state, quota); },
            ledger.totals().now(),
            [this](const Quota& share) { return viewer.divided_share(ledger.totals(), share); },
            [this](const Labels& labels) { return viewer.paths(ledger.totals().selecting(labels)); }},
      advisers_(list_advisers(facts)),
      keepers_(list_keepers()) {
  if (use == Use::whole) owners.follow(state);
  if (use == Use::cache) state.limit_namespaces();
  gather_descriptions();
  state.observe([this](const ObjectPtr& before, const ObjectPtr& after) {
    if (as<WorkloadKind>(before) != nullptr || as<WorkloadKind>(after) != nullptr) gather_descriptions();
  });
}

void Judge::gather_descriptions() {
  descriptions_.clear();
  for (const ObjectPtr& object : state.in(WorkloadKind::resource_name, "")) {
    if (descriptions_.size() == WorkloadKind::max_kinds) break;
    if (const auto* kind = as<WorkloadKind>(object)) descriptions_.try_emplace(kind->described, object, kind);
  }
  for (const auto& kind : settings.workload_kinds) descriptions_.try_emplace(kind->described, kind);
  for (const auto& [resource, kind] : Descriptions(descriptions_))
    for (const auto& read : kind->read_kinds) descriptions_.try_emplace(read->described, read);
}

std::shared_ptr<const WorkloadKind> Judge::describe(std::string_view resource) const {
  const auto* found = find_in(descriptions_, resource);
  return found != nullptr ? *found : nullptr;
}

// The handlers that need the ledger as it is now. Quota comes last, since it reserves: nothing may refuse after that.
std::vector<Handler> Judge::list_keepers() {
  return {
      {"volumes",
       [this](const Review& review, const Context& context) {
         const std::string_view node = VolumeSlots::node_asked(review);
         if (node.empty()) return Verdict::allow();
         const bool reserves = context.role == Role::leader && context.mode == Mode::enforce;
         return volumes.judge(review, ledger.reservations().on_node(node, reserves ? VolumeSlots::max_volumes : 0),
                              settings.deny_bindings);
       }},
      {"membership",
       [this](const Review& review, const Context& context) {
         return judge_namespace_labels(ledger.totals(), settings.quota, review, context);
       }},
      {"quota",
       [this](const Review& review, const Context& context) {
         if (review.ns.empty()) return judge_namespace_count(ledger, settings.quota, review, context);
         return judge_quota(state, ledger, settings.quota, review, context);
       }},
  };
}

Verdict Judge::judge(const Review& review, Context context) {
  context.mode = context.thorough ? Mode::enforce : mode_for(state, settings, review);
  Verdict outcome;
  run_chain(advisers_, review, context, outcome);
  return finish(review, std::move(context), std::move(outcome));
}

Verdict Judge::finish(const Review& review, Context context, Verdict so_far) {
  context.mode = context.thorough ? Mode::enforce : mode_for(state, settings, review);
  run_chain(keepers_, review, context, so_far);
  // A controller would retry inside one of its few workers, and so hold up every other tenant.
  if (so_far.code == 429) so_far.client_retries = !review.is_from_controller();
  return so_far;
}

bool Judge::needs_excerpt(const Review& review, std::size_t weight) const {
  constexpr std::size_t quick_weight = 32 << 10;
  constexpr std::size_t quick_comparisons = 1000;
  const bool is_quick =
      weight <= quick_weight && !needs_forecast(review) && as<Quota>(review.object) == nullptr &&
      state.allowance().used(review.ns, Allowance::Part::limit_ranges) <= quick_weight &&
      (!review.pod_spec || limit_comparisons(state, review.ns, *review.pod_spec) <= quick_comparisons);
  return !is_quick;
}

std::unique_ptr<Excerpt> Judge::excerpt_for(const Review& review, Rights rights) const {
  auto excerpt = std::make_unique<Excerpt>(state, ledger.totals(), settings);
  excerpt->rights = std::move(rights);
  excerpt->add_review(state, ledger.totals(), review);
  return excerpt;
}

std::size_t Judge::work_to_finish(const Review& review) const {
  constexpr std::size_t steps_per_volume = 8;
  return ledger.totals().work_in(review.ns) + steps_per_volume * volumes.volumes_to_judge(review);
}

bool Judge::is_metered(const Review& review) const {
  const Totals::Memberships memberships = ledger.totals().memberships(review.ns);
  return review.pod_spec || as<Claim>(review.object) != nullptr || as<Binding>(review.object) != nullptr ||
         std::any_of(memberships.begin(), memberships.end(),
                     [&](const Membership& membership) { return membership.metering().looks_at(review.resource); });
}

std::vector<std::string_view> Judge::handler_names() const {
  std::vector<std::string_view> names;
  for (const auto* handlers : {&advisers_, &keepers_})
    for (const Handler& handler : *handlers) names.push_back(handler.name);
  return names;
}

void Judge::advance_to(WallTime now) {
  state.advance_to(now);
  ledger.advance_to(now);
}

void Judge::load(WallTime now, const std::function<void()>& fill) {
  advance_to(now);
  ledger.count_in_slices(0);
  fill();
  ledger.count_in_slices(Totals::at_once);
  ledger.count_on();
}

void Judge::store(const Review& review) {
  if (review.dry_run || (review.fault && !review.object)) return;
  if (review.operation == Operation::remove || review.subresource == "eviction") {
    if (review.resource == Namespace::resource_name) state.erase_namespace(review.name);
    state.erase(review.resource, review.ns, review.name);
  } else if (const auto* binding = as<Binding>(review.object)) {
    const auto* pod = state.get<Pod>(review.ns, review.name);
    if (pod != nullptr && pod->node_name->empty()) state.put(pod->bound_to(binding->node_name));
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
