#include "server/webhook/rules/reporting/team_defaults_queue.h"

#include <fmt/core.h>

#include <array>

#include "admission/base/text.h"
#include "admission/json/writer.h"

namespace allot {
namespace {

constexpr std::string_view name_is_taken = "a LimitRange that allot did not make has that name";

std::size_t limits_hash_of(const Quota& quota) { return StringHash()(quota.division.limits_json); }

}  // namespace

std::string TeamDefaultsJob::body() const {
  return json_object([&](JsonWriter& out) {
    const auto write_version = [&] {
      out.member("uid", stored->uid.to_string());
      out.member("resourceVersion", std::to_string(stored->resource_version));
    };
    out.member("apiVersion", "v1");
    out.member("kind", does == Does::remove ? "DeleteOptions" : "LimitRange");
    if (does == Does::remove) return out.object("preconditions", write_version);
    out.object("metadata", [&] {
      out.member("name", team_defaults_name(*as<Quota>(quota)));
      if (stored) write_version();
      out.object("labels", [&] { out.member(LimitRange::made_for_label, ns); });
      out.objects("ownerReferences", std::array{quota.get()}, [&](const Object* owner) {
        out.member("apiVersion", "allot.dev/v1alpha1");
        out.member("kind", "ClusterQuota");
        out.member("name", owner->name);
        out.member("uid", owner->uid.to_string());
        out.member("controller", true);
      });
    });
    out.object("spec", [&] { out.key("limits").raw(as<Quota>(quota)->division.limits_json); });
  });
}

void TeamDefaultsQueue::on_namespace_gone(const std::string& ns) {
  for (auto at = records_.lower_bound({ns, ""}); at != records_.end() && at->first.first == ns;) {
    set_fault(at->first, "");
    at = records_.erase(at);
  }
}

void TeamDefaultsQueue::set_fault(const Key& key, std::string fault) {
  const auto& [ns, team] = key;
  if (!fault.empty()) {
    faults_[team][ns] = std::move(fault);
  } else if (auto* of_team = find_in(faults_, team)) {
    of_team->erase(ns);
    if (of_team->empty()) faults_.erase(team);
  }
}

std::string TeamDefaultsQueue::gap_of(const std::string& team) const {
  const auto* of_team = find_in(faults_, team);
  if (of_team == nullptr) return {};
  const auto& [ns, fault] = *of_team->begin();
  return fmt::format("limits: allot cannot write LimitRange {}{} in namespace {}{}: {}", LimitRange::team_prefix, team,
                     ns, of_team->size() > 1 ? fmt::format(" and {} more", of_team->size() - 1) : "", fault);
}

void TeamDefaultsQueue::report_taken(const Key& key, const LimitRange& range, Instant now) {
  set_fault(key, std::string(name_is_taken));
  const Alert alert{"NameTaken", "",
                    fmt::format("ClusterQuota {} has default limits for this namespace, and {}. Rename or delete it.",
                                key.second, name_is_taken)};
  events_.add_copy({"LimitRange", range.ns, range.name, range.uid}, alert, key.second, now);
}

// Only the stored webhook configuration says which namespaces are exempt. Without it allot writes no LimitRange, so
// those that an administrator deletes after switching allot off stay deleted.
std::optional<TeamDefaultsJob> TeamDefaultsQueue::find_job(const Key& key, const Surroundings& surroundings,
                                                           Instant now) {
  using Does = TeamDefaultsJob::Does;
  const State& state = judge_.state;
  const auto& [ns_name, team] = key;
  const auto* ns = state.get<Namespace>("", ns_name);
  if (ns == nullptr || ns->deleting) return std::nullopt;
  const ObjectPtr quota_object = state.share(Quota::cluster_resource_name, "", team);
  const ObjectPtr stored = state.share(LimitRange::resource_name, ns_name, std::string(LimitRange::team_prefix) + team);
  const auto* quota = as<Quota>(quota_object);
  const auto* range = as<LimitRange>(stored);
  Record& record = records_[key];
  // An edit may have taken off all that shows who made it.
  if (range != nullptr && range->is_made_by_allot) record.uid = range->uid;
  const bool is_ours = range != nullptr && (range->is_made_by_allot || (record.uid && record.uid == range->uid));

  const bool is_member = quota != nullptr && wants_team_defaults(state, *quota, ns_name, surroundings.mode);
  if (!is_member || ns_name == surroundings.home || surroundings.registration.exempts(*ns)) {
    set_fault(key, "");
    if (is_ours && !range->deleting) return TeamDefaultsJob{Does::remove, ns_name, team, nullptr, stored};
    records_.erase(key);
    return std::nullopt;
  }
  if (surroundings.registration.is != Registration::Is::present) return std::nullopt;
  if (range == nullptr) return TeamDefaultsJob{Does::create, ns_name, team, quota_object, nullptr};
  if (!is_ours) {
    report_taken(key, *range, now);
    return std::nullopt;
  }
  const bool is_as_written = range->uid == record.uid && range->resource_version <= record.version &&
                             record.quota_uid == quota->uid && record.limits_hash == limits_hash_of(*quota);
  const bool is_right =
      range->has_made_for_label && range->owner == quota->uid && range->items == quota->division.limits;
  if (!is_as_written && !is_right) return TeamDefaultsJob{Does::restore, ns_name, team, quota_object, stored};
  set_fault(key, "");
  return std::nullopt;
}

void TeamDefaultsQueue::add_due(const Namespace& ns, const Surroundings& surroundings, bool has_changed, Instant now) {
  std::set<std::string> teams;
  for (const Membership& membership : judge_.ledger.totals().memberships(ns.name))
    if (!membership.root().division.limits.empty()) teams.insert(membership.root().name);
  for (auto at = records_.lower_bound({ns.name, ""}); at != records_.end() && at->first.first == ns.name; ++at)
    teams.insert(at->first.second);
  // A tenant may have made very many with such names.
  constexpr int most_to_look_at = 64;
  const ObjectStore& ranges = judge_.state.in(LimitRange::resource_name, ns.name);
  auto at = ranges.lower_bound(LimitRange::team_prefix);
  for (int left = most_to_look_at; left > 0 && at != ranges.end(); --left, ++at)
    if (const auto* range = as<LimitRange>(*at); range != nullptr && range->is_made_by_allot)
      teams.emplace(range->team());

  for (const std::string& team : teams) {
    const Key key(ns.name, team);
    const std::optional<TeamDefaultsJob> job = find_job(key, surroundings, now);
    if (!job) continue;
    // The name of one to remove may be a tenant's invention, and must not make a team.
    const Party party = job->quota ? Party{team, ns.name} : Party::of_namespace(judge_.ledger.totals(), ns.name);
    queue_.add(key, has_changed ? party : party.in_background(), records_.at(key).not_before);
  }
}

std::optional<TeamDefaultsJob> TeamDefaultsQueue::next(const Surroundings& surroundings, Instant now) {
  const State& state = judge_.state;
  if (!state.is_complete(LimitRange::resource_name) || !state.is_complete(Quota::cluster_resource_name)) {
    changed_.clear();
    round_.go_on(state, now, [](const Namespace&) {});
    return std::nullopt;
  }
  constexpr int most_at_once = 50;
  for (int left = most_at_once; left > 0 && !changed_.empty(); --left) {
    const std::string name = std::move(changed_.extract(changed_.begin()).value());
    if (const auto* ns = state.get<Namespace>("", name)) add_due(*ns, surroundings, true, now);
  }
  round_.go_on(state, now, [&](const Namespace& ns) { add_due(ns, surroundings, false, now); });
  return queue_.take_job(now, [&](const Key& key) {
    std::optional<TeamDefaultsJob> job = find_job(key, surroundings, now);
    if (job) records_.at(key).not_before = now + spacing_of_one;
    return job;
  });
}

void TeamDefaultsQueue::on_done(const TeamDefaultsJob& job, const WriteResult& result, Instant now) {
  const Key key(job.ns, job.team);
  queue_.finish(key, result.is, now);
  Record* record = find_in(records_, key);
  if (record == nullptr || !job.quota) return;
  if (result.is == WriteResult::Is::refused && !result.cause.empty()) set_fault(key, printable(result.cause, 512));
  if (result.has_failed()) return;
  set_fault(key, "");
  *record = {result.uid, result.version, job.quota->uid, limits_hash_of(*as<Quota>(job.quota)), record->not_before};
}

}  // namespace allot
