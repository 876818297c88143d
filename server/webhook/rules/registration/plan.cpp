#include "server/webhook/rules/registration/plan.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <functional>
#include <map>

#include "admission/kinds/cluster/namespace.h"
#include "admission/values/resource_name.h"
#include "server/webhook/rules/registration/conditions.h"
#include "server/webhook/rules/registration/label_cover.h"

namespace allot {
namespace {

using EntryRule = WebhookEntry::Rule;
using EntryCondition = WebhookEntry::Condition;
using FailurePolicy = EntrySettings::FailurePolicy;

// LimitRanges and volume limits apply to these under no quota too.
constexpr std::array<std::string_view, 2> always_judged{"pods", "persistentvolumeclaims"};
// Their creates and updates get forecasts or advice.
constexpr auto advised = std::to_array<std::string_view>(
    {"deployments.apps", "replicasets.apps", "statefulsets.apps", "daemonsets.apps", "jobs.batch", "cronjobs.batch",
     "replicationcontrollers", "rollouts.argoproj.io", "horizontalpodautoscalers.autoscaling", "scaledobjects.keda.sh",
     "resourcequotas", "limitranges"});
constexpr auto scalable = std::to_array<std::string_view>(
    {"deployments.apps", "replicasets.apps", "statefulsets.apps", "replicationcontrollers", "rollouts.argoproj.io"});

// A policy can name anything, and a rule takes "*" and "/" as more than letters.
bool is_resource_name(std::string_view text) {
  return !plural_of(text).empty() && text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789.-") == text.npos;
}

LabelSelector both(LabelSelector first, const LabelSelector& second) {
  first.requirements.insert(first.requirements.end(), second.requirements.begin(), second.requirements.end());
  return first;
}

// Which namespaces send some kind of write, and which of them wait for the answer.
struct Senders {
  LabelCover closed;  // Those that an enforcing quota may cover.
  bool all_send = false;

  bool operator==(const Senders&) const = default;
};

// Writes of namespaced objects that go the same way.
struct WriteSet {
  Senders senders;
  // To test any condition the API server converts the whole object, which adds a tenth to the cost of a pod's create.
  bool is_plain = false;
  std::vector<EntryRule> rules;
  std::vector<EntryCondition> conditions;
};

class Planner {
 public:
  Planner(const EntrySettings& settings, const PolicyNeeds& needs, bool by_values)
      : settings_(settings), needs_(needs), by_values_(by_values) {}

  std::vector<WebhookEntry> plan() && {
    gather_counted_writes();
    gather_advised_writes();
    for (const WriteSet& writes : sets_) add_entries_for(writes);
    add_share_entries();
    add_namespace_entries();
    add_cluster_entry();
    return std::move(entries_);
  }

 private:
  using QuotaTest = std::function<bool(const QuotaNeeds&)>;

  bool fails_closed(const QuotaNeeds& quota) const {
    if (settings_.failure_policy == FailurePolicy::by_mode) return quota.mode == Mode::enforce;
    return settings_.failure_policy == FailurePolicy::fail;
  }

  Senders senders_for(const QuotaTest& wants) const {
    Senders senders;
    std::vector<const LabelSelector*> selectors;
    for (const QuotaNeeds& quota : needs_.quotas) {
      if (!wants(quota)) continue;
      if (fails_closed(quota))
        selectors.push_back(&quota.namespaces);
      else
        senders.all_send = true;
    }
    senders.closed = cover_of(selectors, by_values_);
    return senders;
  }

  // The namespaces whose mode lets a quota refuse. Nothing if the mode does not matter.
  std::optional<Requirement> enforcing_mode() const {
    if (settings_.failure_policy != FailurePolicy::by_mode) return std::nullopt;
    if (settings_.mode == Mode::enforce)
      return Requirement{std::string(mode_label), Requirement::Operator::not_in, {"audit", "warn"}};
    return Requirement{std::string(mode_label), Requirement::Operator::in, {"enforce"}};
  }

  // By name, since a tenant might be able to set any other label. Those of a trial are guarded.
  LabelSelector not_exempt() const {
    if (settings_.exempt_namespaces.empty()) return {};
    return {{{std::string(Namespace::name_label), Requirement::Operator::not_in, settings_.exempt_namespaces}}};
  }

  void gather(WriteSet writes) {
    if (writes.senders.closed.is_empty() && !writes.senders.all_send) return;
    const auto find_alike = [&] {
      return std::find_if(sets_.begin(), sets_.end(), [&](const WriteSet& other) {
        return other.senders == writes.senders && other.is_plain == writes.is_plain;
      });
    };
    if (find_alike() == sets_.end() && sets_.size() >= max_entry_sets && !writes.senders.closed.is_empty())
      writes.senders = {senders_for([](const QuotaNeeds&) { return true; }).closed, true};
    const auto alike = find_alike();
    if (alike == sets_.end()) return sets_.push_back(std::move(writes));
    alike->rules.insert(alike->rules.end(), writes.rules.begin(), writes.rules.end());
    alike->conditions.insert(alike->conditions.end(), writes.conditions.begin(), writes.conditions.end());
  }

  std::set<std::string> advised_resources() const {
    std::set<std::string> resources(advised.begin(), advised.end());
    for (const std::string& resource : needs_.workload_resources)
      if (is_resource_name(resource)) resources.insert(resource);
    return resources;
  }

  void gather_counted_writes() {
    std::set<std::string> pod_labels;
    for (const QuotaNeeds& quota : needs_.quotas) {
      pod_labels.insert(quota.pod_labels.begin(), quota.pod_labels.end());
      for (const std::string& resource : quota.resources)
        if (is_resource_name(resource) && resource != Quota::share_resource_name) counted_.insert(resource);
    }
    const auto senders_of = [&](const std::string& resource, bool all_send) {
      Senders senders = senders_for([&](const QuotaNeeds& quota) { return quota.resources.contains(resource); });
      senders.all_send = senders.all_send || all_send;
      return senders;
    };

    for (const std::string_view name : always_judged) {
      const std::string resource(name);
      counted_.erase(resource);
      const Senders senders = senders_of(resource, true);
      gather({senders, true, {{resource, "", {"CREATE"}}}});
      WriteSet updates{senders, false, {{resource, "", {"UPDATE"}}}};
      if (resource == "pods") updates.rules.push_back({resource, "resize", {"UPDATE"}});
      updates.conditions.push_back(conditions::write_can_take_room(resource, pod_labels).value());
      gather(std::move(updates));
    }
    gather({senders_for([](const QuotaNeeds& quota) { return quota.judges_pod_deletes; }),
            false,
            {{"pods", "", {"DELETE"}}, {"pods", "eviction", {"CREATE"}}},
            {conditions::pod_delete_sets_grace()}});

    const std::set<std::string> also_advised = advised_resources();
    for (const std::string& resource : counted_) {
      WriteSet writes{senders_of(resource, also_advised.contains(resource)), false, {{resource, "", {"CREATE"}}}};
      if (resource == "services" || resource == "resourceclaims.resource.k8s.io")
        writes.rules.front().operations.emplace_back("UPDATE");
      if (auto condition = conditions::write_can_take_room(resource, {})) writes.conditions.push_back(*condition);
      gather(std::move(writes));
    }
  }

  // A binding never waits for allot, since the scheduler would place no pod meanwhile.
  void gather_advised_writes() {
    WriteSet writes{.senders = {.all_send = true}};
    for (const std::string& resource : advised_resources()) {
      EntryRule rule{resource, "", {"CREATE", "UPDATE"}};
      if (counted_.contains(resource)) rule.operations = {"UPDATE"};
      writes.rules.push_back(std::move(rule));
    }
    for (const std::string_view resource : scalable)
      writes.rules.push_back({std::string(resource), "scale", {"UPDATE"}});
    writes.rules.push_back({"pods", "binding", {"CREATE"}});
    writes.rules.push_back({"bindings", "", {"CREATE"}});
    gather(std::move(writes));
  }

  std::vector<EntryCondition> exemptions(bool by_prefix) const {
    std::vector all{conditions::user_is_not_exempt(settings_.exempt_users, settings_.exempt_groups)};
    if (by_prefix && !settings_.exempt_prefixes.empty())
      all.push_back(conditions::namespace_is_not_exempt(settings_.exempt_prefixes));
    return all;
  }

  // `entry.name` is only the first word of the name that it gets.
  void add(WebhookEntry entry, bool closed, const LabelSelector& namespaces) {
    const int count = ++names_[{entry.name, closed}];
    if (count > 1) entry.name += fmt::format("-{}", count);
    entry.name += closed ? closed_entry_suffix : open_entry_suffix;
    entry.fails_closed = closed;
    entry.namespaces = both(entry.namespaces, namespaces);
    entries_.push_back(std::move(entry));
  }

  void add_copies(const WebhookEntry& entry, const Senders& senders) {
    if (senders.closed.is_empty()) return add(entry, false, {});
    LabelSelector enforcing;
    if (const auto mode = enforcing_mode()) {
      enforcing.requirements.push_back(*mode);
      add(entry, false, {{opposite_of(*mode)}});
    }
    for (const LabelSelector& piece : senders.closed.inside()) add(entry, true, both(enforcing, piece));
    if (const auto rest = senders.closed.outside(); rest && senders.all_send) add(entry, false, both(enforcing, *rest));
  }

  void add_entries_for(const WriteSet& writes) {
    WebhookEntry entry{.name = writes.is_plain ? "creates" : "writes",
                       .namespaces = both(not_exempt(), settings_.trial),
                       .rules = writes.rules};
    // The API server itself makes no pod or claim.
    const bool has_exemptions =
        !settings_.exempt_users.empty() || !settings_.exempt_groups.empty() || !settings_.exempt_prefixes.empty();
    if (!writes.is_plain || has_exemptions) entry.conditions = exemptions(true);
    entry.conditions.insert(entry.conditions.end(), writes.conditions.begin(), writes.conditions.end());
    add_copies(entry, writes.senders);
  }

  // A share binds namespaces other than its own, so no namespace is exempt.
  void add_share_entries() {
    const std::string shares(Quota::share_resource_name);
    WebhookEntry entry{
        .name = "shares", .rules = {{shares, "", {"CREATE", "UPDATE"}}}, .conditions = exemptions(false)};
    entry.conditions.push_back(conditions::share_changes());
    const bool can_refuse = std::any_of(needs_.quotas.begin(), needs_.quotas.end(), [&](const QuotaNeeds& quota) {
      return fails_closed(quota) && (quota.has_leads || quota.resources.contains(shares));
    });
    add_copies(entry, {.closed = {.is_everything = can_refuse}, .all_send = true});
  }

  // A namespaceSelector sees only a Namespace's new labels, so it would let one leave. Conditions and an objectSelector
  // see the old labels too.
  void add_namespace_entries() {
    WebhookEntry entry{.name = "namespaces", .namespaces = not_exempt(), .objects = settings_.trial};
    for (const char* subresource : {"", "status", "finalize"})
      entry.rules.push_back({std::string(Namespace::resource_name), subresource, {"CREATE", "UPDATE"}});
    const bool can_refuse = std::any_of(needs_.quotas.begin(), needs_.quotas.end(),
                                        [&](const QuotaNeeds& quota) { return fails_closed(quota); });
    conditions::NamespaceGuard guard{.labels = needs_.guarded_labels,
                                     .only_if_labelled = enforcing_mode() && settings_.mode != Mode::enforce};
    const auto add_guard = [&](const LabelSelector& namespaces, bool sends_every_create) {
      WebhookEntry open = entry;
      open.conditions = exemptions(true);
      open.conditions.push_back(conditions::namespace_write_matters(guard, sends_every_create));
      if (can_refuse) {
        WebhookEntry closed = open;
        closed.conditions.push_back(conditions::namespace_write_can_be_refused(guard, true));
        add(std::move(closed), true, namespaces);
        open.conditions.push_back(conditions::namespace_write_can_be_refused(guard, false));
      }
      add(std::move(open), false, namespaces);
    };

    const Senders counting = senders_for([](const QuotaNeeds& quota) { return quota.counts_namespaces; });
    if (const auto rest = counting.closed.outside()) add_guard(*rest, counting.all_send);
    guard.counts_namespaces = true;
    for (const LabelSelector& piece : counting.closed.inside()) add_guard(piece, true);
  }

  // Whoever must mend a policy can do so while allot is down.
  void add_cluster_entry() {
    WebhookEntry entry{.name = "policies", .conditions = exemptions(false)};
    for (const char* resource : {"clusterquotas.allot.dev", "injectors.allot.dev", "workloadkinds.allot.dev"})
      entry.rules.push_back({resource, "", {"CREATE", "UPDATE"}});
    for (const char* subresource : {"", "status"})
      entry.rules.push_back(
          {"prioritylevelconfigurations.flowcontrol.apiserver.k8s.io", subresource, {"CREATE", "UPDATE", "DELETE"}});
    add(std::move(entry), false, {});
  }

  const EntrySettings& settings_;
  const PolicyNeeds& needs_;
  const bool by_values_;
  std::set<std::string> counted_;
  std::vector<WriteSet> sets_;
  std::map<std::pair<std::string, bool>, int> names_;
  std::vector<WebhookEntry> entries_;
};

}  // namespace

bool EntrySettings::exempts(std::string_view ns) const {
  return std::find(exempt_namespaces.begin(), exempt_namespaces.end(), ns) != exempt_namespaces.end() ||
         std::any_of(exempt_prefixes.begin(), exempt_prefixes.end(),
                     [&](const std::string& prefix) { return ns.starts_with(prefix); });
}

std::vector<WebhookEntry> plan_entries(const EntrySettings& settings, const PolicyNeeds& needs) {
  std::vector<WebhookEntry> entries = Planner(settings, needs, true).plan();
  std::size_t weight = 0;
  for (const WebhookEntry& entry : entries) weight += weight_of(entry.namespaces.requirements);
  if (weight > max_entry_selector_bytes) return Planner(settings, needs, false).plan();
  return entries;
}

}  // namespace allot
