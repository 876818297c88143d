#include "quota/forecast/tightening.h"

#include <fmt/core.h>

#include <algorithm>

#include "admission/base/text.h"
#include "admission/kinds/cluster/limit_range.h"
#include "admission/kinds/cluster/namespace.h"
#include "admission/kinds/cluster/node.h"
#include "admission/kinds/storage/claim.h"
#include "admission/policy/quota.h"
#include "limits/limit_range.h"
#include "quota/forecast/messages/assessment.h"
#include "quota/forecast/messages/wording.h"
#include "quota/forecast/operators/scripted.h"
#include "quota/handlers/team_defaults.h"

namespace allot::forecasting {
namespace {

// In objects looked at.
constexpr std::int64_t max_work = 100'000;
constexpr std::int64_t work_per_workload = 25;
constexpr std::size_t max_warnings = 12;

class Survey {
 public:
  explicit Survey(const ClusterFacts& facts) : facts_(facts) {}

  void limit_range(const ObjectPtr& range) {
    State after;
    after.add_excerpt(facts_.state, range->ns, LimitRange::resource_name);
    after.put(range);
    const Policy before = stored_policy(facts_, range->ns);
    compare(range->ns, before, {after, before.views});
  }

  void quota(const ObjectPtr& written) {
    const Quota& quota = *as<Quota>(written);
    const Reach reach = facts_.reach(quota);
    if (!has_workloads(reach) || !spend(counting_work(reach, quota))) return;
    Draft after(facts_.state, reach, quota, written, facts_.now);
    if (after.root() == nullptr) return;
    const Totals& totals = after.count(used_elsewhere(reach, *after.root()));
    for (const std::string& ns : reach.members) {
      const Policy before = stored_policy(facts_, ns);
      std::vector<QuotaView> views = *before.views;
      std::erase_if(views, [&](const QuotaView& one) { return one.root().ref() == after.root()->ref(); });
      for (QuotaView& one : Viewer{after.state(), facts_.settings}.paths(totals.memberships(ns)))
        views.push_back(std::move(one));
      State ranges;  // With the LimitRange that allot will write for the quota.
      ranges.begin_excerpt(after.state());
      ranges.add_excerpt(facts_.state, ns, LimitRange::resource_name);
      assume_team_defaults(ranges, totals, ns, Mode::enforce);
      if (!compare(ns, before, {ranges, std::make_shared<const std::vector<QuotaView>>(std::move(views))})) return;
    }
  }

  void move(const std::string& ns, std::vector<QuotaView> views) {
    State ranges;  // With the LimitRanges that allot will write for the new teams.
    ranges.add_excerpt(facts_.state, ns, LimitRange::resource_name);
    for (const QuotaView& view : views)
      if (const Quota& team = view.root(); !team.division.limits.empty() && team.division.mode == Mode::enforce)
        ranges.put(make_team_defaults(team, ns));
    compare(ns, stored_policy(facts_, ns), {ranges, std::make_shared<const std::vector<QuotaView>>(std::move(views))});
  }

  Findings finish() {
    if (cut_short_ && !warnings_.empty())
      warnings_.push_back({Rule::cannot_recreate, "more workloads may be affected: `allot check` on them tells"});
    return std::move(warnings_);
  }

 private:
  bool spend(std::size_t work) {
    work_ += static_cast<std::int64_t>(work);
    cut_short_ = work_ > max_work || warnings_.size() >= max_warnings;
    return !cut_short_;
  }

  bool has_workloads(const Reach& reach) const {
    bool any = false;
    for (const std::string& ns : reach.members)
      if (!any) facts_.state.for_each_workload(ns, [&](const Workload& /*one*/) { any = true; });
    return any;
  }

  std::size_t counting_work(const Reach& reach, const Quota& quota) const {
    std::size_t objects = 0;
    for (const std::string& ns : reach.members)
      for (const auto resource : {Pod::resource_name, Claim::resource_name})
        objects += facts_.state.in(resource, ns).size();
    return objects * (1 + quota.hard.size() / 16);
  }

  // What the namespaces that `reach` leaves out use of the root. Nothing if the write changes which objects count.
  ResourceList used_elsewhere(const Reach& reach, const Quota& root) const {
    ResourceList total;
    ResourceList at_hand;
    for (const std::string& ns : reach.members)
      for (const QuotaView& view : facts_.views(ns)) {
        const Quota& stored = view.root();
        if (stored.ref() != root.ref() || stored.scopes != root.scopes ||
            stored.division.pod_selector != root.division.pod_selector ||
            stored.namespace_selector != root.namespace_selector)
          continue;
        std::vector<ResourceList::Entry> all;
        std::vector<ResourceList::Entry> own;
        for (const LineView& line : view.path.back().lines) {
          all.push_back({line.key, line.used});
          own.push_back({line.key, view.own[line.meter] * -1});
        }
        total = ResourceList(std::move(all));
        at_hand.add(ResourceList(std::move(own)));
      }
    total.add(at_hand);
    return total;
  }

  std::size_t work_for(const Workload& workload, const Policy& policy) const {
    const PodTemplate& pods = *workload.pod_template;
    std::size_t objects = work_per_workload + pods.spec.containers.size() +
                          limit_comparisons(policy.limit_ranges, workload.ns, pods.spec) / 16;
    for (const Object* child : facts_.owners.children(workload)) objects += 1 + facts_.owners.children(*child).size();
    if (workload.type == Workload::Type::daemon_set || !pods.spec.volumes.empty() || !pods.claims.empty())
      objects += facts_.state.in(Node::resource_name, "").size() / 16;
    if (workload.type == Workload::Type::daemon_set)
      objects += facts_.state.in(Node::resource_name, "").size() * pool_clauses(policy) / 256;
    std::size_t keys = 0;
    for (const QuotaView& view : *policy.views) keys += view.own.size();
    return objects * (1 + keys / 16);
  }

  // False once the survey is over.
  bool compare(const std::string& ns, const Policy& before, const Policy& after) {
    facts_.state.for_each_workload(ns, [&](const Workload& stored) {
      if (cut_short_ || stored.controlled || stored.finished) return;
      if (!scripts_.admits(facts_.state, stored)) {
        spend(max_work);
        return;
      }
      const Workload workload = with_template(facts_.state, stored);
      if (can_forecast(facts_.state, workload) && spend(work_for(workload, after))) compare(workload, before, after);
    });
    return spend(1);
  }

  void compare(const Workload& workload, const Policy& before, const Policy& after) {
    const Plan plan(facts_, after, Write::none(workload));
    const PodsMade outcome = make_pods(plan.budget, plan.recreating());
    if (outcome.complete || could_run_alone(plan)) return;
    const Plan was(facts_, before, Write::none(workload));
    if (make_pods(was.budget, was.recreating()).made <= outcome.made && !could_run_alone(was)) return;
    std::vector<std::string> reasons;
    for (Finding& reason : say_why_short(plan, outcome, std::nullopt, demands_for(plan, outcome.need)))
      reasons.push_back(finding_of(plan, Severity::warning, Rule::assumption, "", std::move(reason)).message);
    if (reasons.empty()) return;
    warnings_.push_back({Rule::cannot_recreate,
                         fmt::format("the pods of this {} could no longer be recreated: {}: {}{}", workload.kind(),
                                     say_fit(plan, outcome.made), join(reasons, " "), plan.model.remarks),
                         Finding::Subject::of(workload)});
  }

  const ClusterFacts& facts_;
  std::int64_t work_ = 0;
  ScriptAllowance scripts_;
  bool cut_short_ = false;
  Findings warnings_;
};

bool is_tighter(const Quota& quota, const Quota* old) {
  if (old == nullptr || old->scopes != quota.scopes || old->namespace_selector != quota.namespace_selector ||
      old->division != quota.division)
    return true;
  return std::any_of(quota.hard.begin(), quota.hard.end(), [&](const ResourceList::Entry& entry) {
    const Quantity* was = old->hard.find(entry.name);
    return was == nullptr || entry.amount < *was;
  });
}

}  // namespace

Findings stranded_workloads(const ClusterFacts& facts, const std::string& ns, std::vector<QuotaView> views_after) {
  Survey survey(facts);
  survey.move(ns, std::move(views_after));
  return survey.finish();
}

Findings tightening_warnings(const ClusterFacts& facts, const Review& review) {
  Survey survey(facts);
  if (const auto* quota = as<Quota>(review.object)) {
    if (is_tighter(*quota, as<Quota>(review.old_object))) survey.quota(review.object);
  } else if (const auto* range = as<LimitRange>(review.object)) {
    const auto* old = as<LimitRange>(review.old_object);
    if (old == nullptr || old->items != range->items) survey.limit_range(review.object);
  }
  return survey.finish();
}

}  // namespace allot::forecasting
