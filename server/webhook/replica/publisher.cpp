#include "server/webhook/replica/publisher.h"

#include "admission/json/parser.h"
#include "server/kube/discovery.h"
#include "server/kube/list.h"
#include "server/system/chore.h"

namespace allot {
namespace {

using namespace std::chrono_literals;

constexpr Duration write_timeout = 5s;
constexpr Duration idle_pause = 200ms;
constexpr Duration status_spacing = 100ms;

const ServedResource& applied_quotas() {
  static const ServedResource served{.group = "allot.dev", .version = "v1alpha1", .resource = "appliedquotas"};
  return served;
}

ApiRequest patch_request(const Quota& quota, std::string patch) {
  const ServedResource served = served_as(*find_kind(quota.resource));
  return {.method = "PATCH",
          .path = fmt::format("{}/{}/status?fieldManager=allot",
                              quota.ns.empty() ? served.path() : served.path_in(quota.ns), url_escape(quota.name)),
          .body = std::move(patch),
          .content_type = quota.is_shared() ? "application/json-patch+json" : "application/merge-patch+json",
          .timeout = write_timeout};
}

ApiRequest request_for(const AppliedJob& job) {
  const std::string path = applied_quotas().path_in(job.ns) + "/" + url_escape(job.name);
  if (!job.applied) return {.method = "DELETE", .path = path, .timeout = write_timeout};
  return {.method = "PATCH",
          .path = path + "?fieldManager=allot&force=true",
          .body = write_applied_quota(job.ns, *job.applied, wall_now()),
          .content_type = "application/apply-patch+yaml",
          .accept = accept_metadata,
          .timeout = write_timeout};
}

bool is_namespace_going(const ApiResponse& response) {
  return response.status == 404 ||
         (response.status == 403 && response.body.find("NamespaceTerminating") != std::string::npos);
}

}  // namespace

void Publisher::start(const Executor& executor) {
  start_chore(executor, {.purpose = "write a quota's status", .step = [this] { return write_status(); }});
  start_chore(executor, {.purpose = "write AppliedQuotas",
                         .step = [this] { return write_applied_quota(); },
                         .backoff = Backoff(200ms, 5s)});
  start_chore(executor, {.purpose = "write an Event", .step = [this] { return write_event(); }});
}

Task<std::optional<Duration>> Publisher::write_status() {
  bool is_mid_round = false;
  std::optional<StatusJob> job = live_.with([&](Replica& replica, Instant now) -> std::optional<StatusJob> {
    if (replica.role(now) != Role::leader) return std::nullopt;
    auto next = replica.statuses().next(replica.surroundings(), now);
    is_mid_round = replica.statuses().is_mid_round();
    return next;
  });
  while (job && live_.with([&](Replica& replica, Instant) { return replica.statuses().add_members(job); }))
    co_await let_others_in();
  if (!job) co_return is_mid_round ? 5ms : idle_pause;

  std::optional<std::string> patch = job->patch();
  if (patch) {
    const ApiRequest request = patch_request(job->quota(), std::move(*patch));
    const ApiResponse response = co_await client_.call(request);
    if (response.status == 404 || response.status == 409) co_return status_spacing;
    response.require_ok("patch " + job->quota().name);
  }
  live_.with([&](Replica& replica, Instant now) { replica.statuses().on_done(*job, patch.has_value(), now); });
  co_return patch ? status_spacing : 1ms;
}

Task<> Publisher::list_applied_quotas() {
  live_.with([](Replica& replica, Instant) { replica.applied_quotas().begin_list(); });
  const std::function<void(const Field&)> on_item = [&](const Field& item) {
    AppliedQuotaQueue::Key key{item["metadata"]["namespace"].text(), item["metadata"]["name"].text()};
    AppliedQuotaQueue::Stored stored(item);
    live_.with(
        [&](Replica& replica, Instant) { replica.applied_quotas().on_listed(std::move(key), std::move(stored)); });
  };
  const std::string path = applied_quotas().path();
  const std::function<void()> on_page;
  try {
    co_await list_all(client_, path, false, on_item, on_page);
  } catch (const ApiError& error) {
    if (error.status() != 404) throw;
    throw ApiError(
        fmt::format("the cluster does not serve {}, so tenants cannot see their quotas: apply the chart's CRDs",
                    applied_quota_resource));
  }
}

// Listing again now and then brings back one that someone has deleted.
Task<std::optional<Duration>> Publisher::write_applied_quota() {
  const std::uint64_t term = live_.with([&](Replica& replica, Instant now) {
    const bool is_needed = listed_term_ != 0 || !replica.judge().state.in(Quota::cluster_resource_name, "").empty();
    return is_needed && replica.role(now) == Role::leader ? replica.leadership().term_number() : 0;
  });
  if (term == 0) co_return idle_pause;
  if (term != listed_term_ || boot_now() - listed_at_ > AppliedQuotaQueue::idle_spacing) {
    co_await list_applied_quotas();
    listed_term_ = term;
    listed_at_ = boot_now();
  }

  if (const auto job = live_.with([](Replica& replica, Instant now) { return replica.applied_quotas().next(now); })) {
    const ApiRequest request = request_for(*job);
    const ApiResponse response = co_await client_.call(request);
    if (!is_namespace_going(response)) response.require_ok(fmt::format("{}/{}", job->ns, job->name));
    const Uid uid =
        response.ok() ? Uid::from(parser_for_stored().parse(response.body)["metadata"]["uid"].text()) : Uid();
    if (response.ok() || !job->applied)
      live_.with([&](Replica& replica, Instant now) { replica.applied_quotas().on_done(*job, uid, now); });
  }
  co_return live_.with([](Replica& replica, Instant now) { return replica.applied_quotas().pause(now); });
}

Task<std::optional<Duration>> Publisher::write_event() {
  const auto event = live_.with([](Replica& replica, Instant now) { return replica.events().next(now); });
  if (!event) co_return idle_pause;
  const ApiRequest request{.method = "POST",
                           .path = fmt::format("/api/v1/namespaces/{}/events", url_escape(event->ns)),
                           .body = allot::write_event(*event, identity_, wall_now()),
                           .timeout = write_timeout};
  const ApiResponse response = co_await client_.call(request);
  if (!is_namespace_going(response)) response.require_ok("create");
  co_return 20ms;
}

}  // namespace allot
