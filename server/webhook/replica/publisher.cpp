#include "server/webhook/replica/publisher.h"

#include <algorithm>

#include "admission/json/parser.h"
#include "server/kube/discovery.h"
#include "server/kube/list.h"
#include "server/system/chore.h"
#include "server/system/loop.h"

namespace allot {
namespace {

using namespace std::chrono_literals;

constexpr Duration write_timeout = 5s;
constexpr Duration idle_pause = 100ms;
constexpr int max_writes_under_way = 8;  // For each queue.
constexpr std::chrono::seconds longest_asked_pause{10};

const ServedResource& applied_quotas() {
  static const ServedResource served{.group = "allot.dev", .version = "v1alpha1", .resource = "appliedquotas"};
  return served;
}

std::string status_path(const Object& object) {
  const ServedResource served = served_as(*find_kind(object.resource));
  return fmt::format("{}/{}/status?fieldManager=allot", object.ns.empty() ? served.path() : served.path_in(object.ns),
                     url_escape(object.name));
}

// The object or its namespace is going, or someone else has just written it. The cache will show that.
bool is_overtaken(const ApiResponse& response) {
  return response.status == 404 || response.status == 409 ||
         (response.status == 403 && response.body.find("NamespaceTerminating") != std::string::npos);
}

// Throws ApiError for a failure that someone should hear of.
WriteResult result_of(const ApiRequest& request, const ApiResponse& response) {
  if (request.method == "DELETE" && (response.ok() || response.status == 404)) return {};
  if (is_overtaken(response)) return {WriteResult::Is::refused};
  response.require_ok(request.method + " " + request.path.substr(0, request.path.find('?')));
  JsonParser parser = parser_for_stored();
  const Field metadata = parser.parse(response.body)["metadata"];
  return {.uid = Uid::from(metadata["uid"].text()), .version = read_resource_version(metadata["resourceVersion"])};
}

template <class Queue>
auto next_job(Queue& queue, const Replica& replica, Instant now) {
  if constexpr (requires { queue.next(now); })
    return queue.next(now);
  else
    return queue.next(replica.surroundings(), now);
}

}  // namespace

template <class Queue, class Job>
Task<> Publisher::write(Lane<Queue>& lane, Job job) {
  WriteResult result{WriteResult::Is::not_needed};
  try {
    if (std::optional<ApiRequest> request = co_await request_for(job)) {
      request->accept = accept_metadata;
      request->timeout = write_timeout;
      const ApiResponse response = co_await client_.call(*request);
      result = result_of(*request, response);
    }
  } catch (const std::exception& error) {
    const auto* answer = dynamic_cast<const ApiError*>(&error);
    const bool is_unanswered =
        answer != nullptr && (answer->status() == 0 || answer->status() == 429 || answer->status() >= 500);
    result = {.is = is_unanswered ? WriteResult::Is::unanswered : WriteResult::Is::refused, .cause = error.what()};
    if (is_unanswered && answer->status() == 429)
      lane.not_before = boot_now() + std::min(answer->retry_after(), longest_asked_pause);
    log_trouble(log::Level::warn, root_cause(error), fmt::format("cannot {}: {}", lane.purpose, error.what()));
  }
  live_.with([&](Replica& replica, Instant now) { (replica.reports().*lane.queue)().on_done(job, result, now); });
  --lane.under_way;
  lane.finished.notify();
}

template <class Queue>
Publisher::Pause Publisher::start_next_write(Lane<Queue>& lane) {
  if (lane.under_way == max_writes_under_way || boot_now() < lane.not_before) co_return idle_pause;
  Duration pause = idle_pause;
  auto job = live_.with([&](Replica& replica, Instant now) {
    Queue& queue = (replica.reports().*lane.queue)();
    decltype(next_job(queue, replica, now)) next;
    if (replica.role(now) != Role::leader) return next;
    next = next_job(queue, replica, now);
    pause = std::clamp<Instant>(queue.next_at(), now + 1ms, now + idle_pause) - now;
    return next;
  });
  if (job) {
    ++lane.under_way;
    spawn(*executor_, write(lane, std::move(*job)));
  }
  co_return pause;
}

template <class Queue>
void Publisher::start_lane(Lane<Queue>& lane) {
  start_chore(
      *executor_,
      {.purpose = lane.purpose, .step = [this, &lane] { return start_next_write(lane); }, .wake = &lane.finished});
}

void Publisher::start(const Executor& executor) {
  executor_ = executor;
  start_lane(statuses_);
  start_lane(events_);
  start_lane(team_defaults_);
  start_chore(executor, {.purpose = applied_.purpose,
                         .step = [this] { return list_or_write_applied_quotas(); },
                         .backoff = Backoff(200ms, 5s),
                         .wake = &applied_.finished});
  if (!live_.with([](Replica& replica, Instant) { return replica.reports().is_waking(); })) return;
  start_lane(wakes_);
  start_chore(executor, {.purpose = "work out a workload's next pod", .step = [this] { return model_pods(); }});
}

Task<std::optional<ApiRequest>> Publisher::request_for(StatusJob& job) {
  while (live_.with([&](Replica& replica, Instant) { return replica.reports().statuses().add_members(job); }))
    co_await let_others_in();
  std::optional<std::string> patch = job.patch();
  if (!patch) co_return std::nullopt;
  co_return ApiRequest{
      .method = "PATCH",
      .path = status_path(job.quota()),
      .body = std::move(*patch),
      .content_type = job.quota().is_shared() ? "application/json-patch+json" : "application/merge-patch+json"};
}

Task<std::optional<ApiRequest>> Publisher::request_for(const AppliedJob& job) {
  const std::string path = applied_quotas().path_in(job.ns) + "/" + url_escape(job.name);
  if (!job.applied) co_return ApiRequest{.method = "DELETE", .path = path};
  co_return ApiRequest{.method = "PATCH",
                       .path = path + "?fieldManager=allot&force=true",
                       .body = write_applied_quota(job.ns, *job.applied, wall_now()),
                       .content_type = "application/apply-patch+yaml"};
}

Task<std::optional<ApiRequest>> Publisher::request_for(const ClusterEvent& event) {
  co_return ApiRequest{.method = "POST",
                       .path = fmt::format("/api/v1/namespaces/{}/events", url_escape(event.ns)),
                       .body = write_event(event, identity_, wall_now())};
}

Task<std::optional<ApiRequest>> Publisher::request_for(const WakeJob& job) {
  co_return ApiRequest{.method = "PATCH",
                       .path = status_path(*job.workload),
                       .body = job.patch(wall_now()),
                       .content_type = "application/strategic-merge-patch+json"};
}

Task<std::optional<ApiRequest>> Publisher::request_for(const TeamDefaultsJob& job) {
  const std::string all = fmt::format("/api/v1/namespaces/{}/limitranges", url_escape(job.ns));
  if (job.does == TeamDefaultsJob::Does::create)
    co_return ApiRequest{.method = "POST", .path = all + "?fieldManager=allot", .body = job.body()};
  const std::string path = all + "/" + url_escape(job.stored->name);
  if (job.does == TeamDefaultsJob::Does::remove)
    co_return ApiRequest{.method = "DELETE", .path = path, .body = job.body()};
  co_return ApiRequest{.method = "PATCH",
                       .path = path + "?fieldManager=allot",
                       .body = job.body(),
                       .content_type = "application/merge-patch+json"};
}

Task<> Publisher::list_applied_quotas() {
  live_.with([](Replica& replica, Instant) { replica.reports().applied_quotas().begin_list(); });
  const std::function<void(const Field&)> on_item = [&](const Field& item) {
    AppliedQuotaQueue::Key key{item["metadata"]["namespace"].text(), item["metadata"]["name"].text()};
    AppliedQuotaQueue::Stored stored(item);
    live_.with([&](Replica& replica, Instant) {
      replica.reports().applied_quotas().on_listed(std::move(key), std::move(stored));
    });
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
Publisher::Pause Publisher::list_or_write_applied_quotas() {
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
  co_return co_await start_next_write(applied_);
}

// It rests for as long as it has worked, since the writes share its thread.
Publisher::Pause Publisher::model_pods() {
  const Instant began = boot_now();
  std::optional<ModelJob> job =
      live_.with([](Replica& replica, Instant now) { return replica.reports().wakes().next_to_model(now); });
  if (!job) co_return idle_pause;
  job->run();
  live_.with([&](Replica& replica, Instant) { replica.reports().wakes().on_modelled(std::move(*job)); });
  co_return boot_now() - began;
}

}  // namespace allot
