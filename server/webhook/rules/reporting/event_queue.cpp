#include "server/webhook/rules/reporting/event_queue.h"

#include <fmt/core.h>

#include <algorithm>

#include "admission/base/text.h"
#include "admission/json/writer.h"
#include "admission/known_kinds.h"

namespace allot {
namespace {

using namespace std::chrono_literals;

std::string api_version_of(std::string_view kind) {
  if (kind == "AppliedQuota") return "allot.dev/v1alpha1";
  for (const Kind& known : always_watched_kinds())
    if (known.name == kind) return qualified_name(known.group(), known.version);
  return "";
}

}  // namespace

std::string write_event(const ClusterEvent& event, std::string_view instance, WallTime now) {
  std::string time = format_timestamp(now);
  return json_object([&](JsonWriter& out) {
    out.member("apiVersion", "v1");
    out.member("kind", "Event");
    out.object("metadata", [&] { out.member("generateName", "allot-"); });
    out.object("involvedObject", [&] {
      out.member("apiVersion", api_version_of(event.regarding.kind));
      out.member("kind", event.regarding.kind);
      out.member("namespace", event.regarding.ns);
      out.member("name", event.regarding.name);
      if (event.regarding.uid) out.member("uid", event.regarding.uid.to_string());
    });
    out.member("type", "Warning");
    out.member("action", "Admit");
    out.member("reason", event.reason);
    out.member("message", printable(event.message, 1000));
    out.member("reportingComponent", "allot.dev/allot");
    out.member("reportingInstance", printable(instance, 128));
    out.object("source", [&] { out.member("component", "allot"); });
    out.member("count", 1);
    out.member("firstTimestamp", time);
    out.member("lastTimestamp", time);
    // With this, an Event may stand in another namespace than its object.
    out.member("eventTime", time.insert(time.size() - 1, ".000000"));
  });
}

std::string ClusterEvent::id() const {
  return fmt::format("{}/{}/{}/{}/{}/{}", ns, regarding.ns, regarding.kind, regarding.name, reason, key);
}

void EventQueue::add_refusal(const Refusal& refusal, const std::string& team, Instant now) {
  const auto& [ns, workload, quota, key, mode] = refusal.key;
  // Whoever writes an object that has no controller reads the denial itself.
  if (workload == Refusals::others || (mode == Mode::enforce && !refusal.uid)) return;
  const std::size_t slash = workload.find('/');
  add({mode == Mode::audit ? home_ : ns,
       {workload.substr(0, slash), ns, workload.substr(slash + 1), refusal.uid},
       mode == Mode::enforce ? "Blocked" : "WouldBeRefused",
       key,
       mode == Mode::enforce ? refusal.message
                             : fmt::format("{} in namespace {} would be refused, but for {} mode: {}", workload, ns,
                                           mode_name(mode), refusal.message)},
      {team, ns}, 10min, now);
}

// The API server takes Events about a cluster-scoped object in only two namespaces.
void EventQueue::add_alert(const Quota& quota, const Alert& alert, Mode mode, const std::string& team, Instant now) {
  const bool is_silent = mode == Mode::audit;
  add({quota.ns.empty() ? (is_silent ? "kube-system" : "default")
       : is_silent      ? home_
                        : quota.ns,
       {std::string(quota.kind()), quota.ns, quota.name, quota.uid},
       alert.reason,
       alert.key,
       alert.message},
      {team, quota.ns}, 1h, now);
}

void EventQueue::add_copy(ClusterEvent::Regarding regarding, const Alert& alert, const std::string& team, Instant now) {
  add({regarding.ns, regarding, alert.reason, alert.key, alert.message}, Party{team}.in_background(), 1h, now);
}

void EventQueue::add(ClusterEvent event, Party party, Duration quiet, Instant now) {
  const std::string id = event.id();
  if (const Instant* until = find_in(quiet_until_, id); (until != nullptr && now < *until) || queue_.contains(id))
    return;
  const std::pair own_key(party.team, event.regarding.ns);
  const std::size_t* own = find_in(waiting_in_namespace_, own_key);
  const std::size_t* of_team = find_in(waiting_in_team_, party.team);
  const bool is_team_full = of_team != nullptr && *of_team >= max_waiting_per_team;
  if (own != nullptr && *own >= max_waiting_per_namespace) return;
  if (is_team_full && (own != nullptr || party.ns == Party::background)) return;

  ++waiting_in_namespace_[own_key];
  ++waiting_in_team_[party.team];
  quiet_until_[id] = now + quiet;
  waiting_.emplace(id, Waiting{std::move(event), party.team});
  queue_.add(id, std::move(party));
}

std::optional<ClusterEvent> EventQueue::next(Instant now) {
  const std::optional<std::string> id = queue_.take(now);
  if (!id) return std::nullopt;
  std::erase_if(quiet_until_, [&](const auto& entry) { return entry.second < now; });
  Waiting taken = std::move(waiting_.extract(*id).mapped());
  const auto count_down = [](auto& counts, const auto& key) {
    if (--counts[key] == 0) counts.erase(key);
  };
  count_down(waiting_in_team_, taken.team);
  count_down(waiting_in_namespace_, std::pair(taken.team, taken.event.regarding.ns));
  return std::move(taken.event);
}

void EventQueue::on_done(const ClusterEvent& event, const WriteResult& /*result*/, Instant now) {
  queue_.finish(event.id(), WriteResult::Is::written, now);
}

}  // namespace allot
