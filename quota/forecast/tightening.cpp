#include "quota/forecast/tightening.h"

#include <fmt/core.h>

#include <algorithm>

#include "admission/base/text.h"
#include "admission/objects/cluster_objects.h"
#include "quota/forecast/assessment.h"
#include "quota/forecast/wording.h"

namespace allot::forecasting {
namespace {

// In objects looked at. It keeps one review to a few milliseconds under the lock.
constexpr std::int64_t max_work = 10'000;
constexpr std::int64_t work_per_workload = 25;
constexpr std::size_t max_warnings = 12;

class Survey {
 public:
  explicit Survey(const ForecastSources& sources) : sources_(sources) {}

  void limit_range(const ObjectPtr& range) {
    State after;
    for (const ObjectPtr& stored : sources_.state.in(LimitRange::resource_name, range->ns)) after.put(stored);
    after.put(range);
    compare(range->ns, {after, sources_.totals.accounts(range->ns)});
  }

  void quota(const std::shared_ptr<const Quota>& quota) {
    const std::vector<std::string> namespaces = members_of(*quota);
    const auto account = open_account(quota, namespaces);
    if (!account) return;
    for (const std::string& ns : namespaces) {
      Policy after = stored_policy(sources_, ns);
      std::erase_if(after.accounts, [&](const Account* stored) {
        return stored->quota->ns == quota->ns && stored->quota->name == quota->name;
      });
      after.accounts.push_back(&*account);
      if (!compare(ns, after)) return;
    }
  }

  std::vector<std::string> finish() {
    if (cut_short_ && !warnings_.empty())
      warnings_.emplace_back("more workloads may be affected: `allot check` on them tells");
    return std::move(warnings_);
  }

 private:
  bool spend(std::size_t work) {
    work_ += static_cast<std::int64_t>(work);
    cut_short_ = work_ > max_work || warnings_.size() >= max_warnings;
    return !cut_short_;
  }

  std::vector<std::string> members_of(const Quota& quota) const {
    if (!quota.is_shared()) return {quota.ns};
    std::vector<std::string> members;
    if (!quota.namespace_selector) return members;
    for (const Namespace* ns : sources_.state.candidates_for(*quota.namespace_selector))
      if (quota.selects(ns->labels)) members.push_back(ns->name);
    std::sort(members.begin(), members.end());
    return members;
  }

  // The account that `quota` will have. Pods and claims are counted only for keys that have no running total yet.
  std::optional<Account> open_account(const std::shared_ptr<const Quota>& quota,
                                      const std::vector<std::string>& namespaces) {
    const Account* stored = find_in(sources_.totals.all(), Totals::Key(quota->ns, quota->name));
    const bool same_objects = stored != nullptr && stored->quota->scopes == quota->scopes &&
                              stored->quota->namespace_selector == quota->namespace_selector;
    Account account = Account::open(quota);
    std::vector<std::size_t> uncounted;
    for (std::size_t index = 0; index < account.meters.size(); ++index) {
      if (!same_objects || stored->quota->hard.find(account.meters[index].key) == nullptr) {
        uncounted.push_back(index);
        continue;
      }
      const auto same = std::lower_bound(stored->meters.begin(), stored->meters.end(), account.meters[index].key,
                                         [](const Meter& meter, const std::string& key) { return meter.key < key; });
      account.total.stored[index] = stored->total.stored[same - stored->meters.begin()];
    }
    if (uncounted.empty()) return account;
    // Half a count is of no use, so all of it is paid for before any is done.
    std::vector<const State::Objects*> shelves;
    for (const std::string& ns : namespaces)
      for (const auto resource : {Pod::resource_name, Claim::resource_name}) {
        shelves.push_back(&sources_.state.in(resource, ns));
        if (!spend(shelves.back()->size() * (1 + uncounted.size() / 16))) return std::nullopt;
      }
    for (const State::Objects* objects : shelves)
      for (const ObjectPtr& object : *objects)
        if (account.covers(*object))
          for (const std::size_t index : uncounted)
            account.total.stored[index] += account.meters[index].measure(*object);
    return account;
  }

  std::size_t work_for(const Workload& workload, const Policy& policy) const {
    std::size_t objects = work_per_workload + workload.pod_template->spec.containers.size();
    for (const Object* child : sources_.owners.children(workload.uid))
      objects += 1 + sources_.owners.children(child->uid).size();
    const PodTemplate& pods = *workload.pod_template;
    if (workload.type == Workload::Type::daemon_set || !pods.spec.volumes.empty() || !pods.claims.empty())
      objects += sources_.state.in(Node::resource_name, "").size() / 16;
    std::size_t keys = 0;
    for (const Account* account : policy.accounts) keys += account->meters.size();
    return objects * (1 + keys / 16);
  }

  // False once the survey is over.
  bool compare(std::string_view ns, const Policy& after) {
    const Policy before = stored_policy(sources_, ns);
    for (const std::string_view resource : Workload::resource_names)
      for (const ObjectPtr& object : sources_.state.in(resource, ns)) {
        const auto* workload = as<Workload>(object);
        const bool wanted = workload != nullptr && !workload->finished && can_forecast(sources_.state, *workload);
        if (!spend(wanted ? work_for(*workload, after) : 1)) return false;
        if (wanted) compare(*workload, before, after);
      }
    return spend(1);
  }

  void compare(const Workload& workload, const Policy& before, const Policy& after) {
    const Plan plan(sources_, after, workload, &workload);
    const Outcome outcome = walk(plan.budget, plan.recreating(), 0);
    if (outcome.complete || only_waits(plan)) return;
    const Plan was(sources_, before, workload, &workload);
    if (walk(was.budget, was.recreating(), 0).made <= outcome.made && !only_waits(was)) return;
    const std::vector<std::string> reasons = say_why_short(plan, outcome, outcome.need);
    if (reasons.empty()) return;
    warnings_.push_back(about(workload, fmt::format("the pods of this {} could no longer be recreated: {}: {}",
                                                    workload.kind(), say_fit(plan, outcome.made), join(reasons, " "))));
  }

  const ForecastSources& sources_;
  std::int64_t work_ = 0;
  bool cut_short_ = false;
  std::vector<std::string> warnings_;
};

bool is_tighter(const Quota& quota, const Quota* old) {
  if (old == nullptr || old->scopes != quota.scopes || old->namespace_selector != quota.namespace_selector) return true;
  return std::any_of(quota.hard.begin(), quota.hard.end(), [&](const ResourceList::Entry& entry) {
    const Quantity* was = old->hard.find(entry.name);
    return was == nullptr || entry.amount < *was;
  });
}

}  // namespace

std::vector<std::string> tightening_warnings(const ForecastSources& sources, const Review& review) {
  Survey survey(sources);
  if (const auto* quota = as<Quota>(review.object)) {
    if (is_tighter(*quota, as<Quota>(review.old_object))) survey.quota({review.object, quota});
  } else if (const auto* range = as<LimitRange>(review.object)) {
    const auto* old = as<LimitRange>(review.old_object);
    if (old == nullptr || old->items != range->items) survey.limit_range(review.object);
  }
  return survey.finish();
}

}  // namespace allot::forecasting
