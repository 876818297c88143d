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

void EventQueue::add_refusal(const Refusal& refusal, Instant now) {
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
      queues_.front(), 10min, now);
}

// The API server takes Events about a cluster-scoped object in only two namespaces.
void EventQueue::add_alert(const Quota& quota, const Alert& alert, Mode mode, Instant now) {
  const bool is_silent = mode == Mode::audit;
  add({quota.ns.empty() ? (is_silent ? "kube-system" : "default")
       : is_silent      ? home_
                        : quota.ns,
       {std::string(quota.kind()), quota.ns, quota.name, quota.uid},
       alert.reason,
       alert.key,
       alert.message},
      queues_.front(), 1h, now);
}

void EventQueue::add_copy(ClusterEvent::Regarding applied, const Alert& alert, Instant now) {
  add({applied.ns, applied, alert.reason, alert.key, alert.message}, queues_.back(), 1h, now);
}

void EventQueue::add(ClusterEvent event, std::deque<ClusterEvent>& queue, Duration quiet, Instant now) {
  const ClusterEvent::Regarding& about = event.regarding;
  std::string id =
      fmt::format("{}/{}/{}/{}/{}/{}", event.ns, about.ns, about.kind, about.name, event.reason, event.key);
  if (const Instant* until = find_in(quiet_until_, id);
      queue.size() >= max_waiting || (until != nullptr && now < *until))
    return;
  const auto waiting =
      std::count_if(queue.begin(), queue.end(), [&](auto& one) { return one.regarding.ns == about.ns; });
  if (static_cast<std::size_t>(waiting) >= max_waiting_per_namespace) return;
  quiet_until_[std::move(id)] = now + quiet;
  queue.push_back(std::move(event));
}

std::optional<ClusterEvent> EventQueue::next(Instant now) {
  std::deque<ClusterEvent>& queue = queues_.front().empty() ? queues_.back() : queues_.front();
  if (queue.empty() || paid_until_ >= now + burst * spacing) return std::nullopt;
  paid_until_ = std::max(paid_until_, now) + spacing;
  std::erase_if(quiet_until_, [&](const auto& entry) { return entry.second < now; });
  ClusterEvent event = std::move(queue.front());
  queue.pop_front();
  return event;
}

}  // namespace allot
