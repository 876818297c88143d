#include "server/replica/lease.h"

#include <fmt/core.h>

#include "admission/json/parser.h"
#include "server/system/clock.h"

namespace allot {
namespace {

constexpr std::string_view handover_annotation = "allot.dev/handover";
constexpr std::string_view window_annotation = "allot.dev/commit-window";

Lease read_lease(const Field& object) {
  const Field spec = object["spec"];
  const Field annotations = object["metadata"]["annotations"];
  return {.resource_version = object["metadata"]["resourceVersion"].string(),
          .holder = spec["holderIdentity"].string(),
          .duration = std::chrono::seconds(spec["leaseDurationSeconds"].integer32().value_or(15)),
          .acquire_time = spec["acquireTime"].string(),
          .transitions = spec["leaseTransitions"].integer32().value_or(0),
          .commit_window = parse_duration(annotations[window_annotation].text()).value_or(Duration()),
          .handover = annotations[handover_annotation].string()};
}

Lease read_lease(const ApiResponse& response) {
  JsonParser parser = parser_for_stored();
  return read_lease(parser.parse(response.body));
}

// Microseconds make each renewal differ from the last. An equal one would not be stored, and so not be seen.
std::string micro_time() {
  const auto now = std::chrono::floor<std::chrono::microseconds>(std::chrono::system_clock::now());
  const WallTime second = std::chrono::floor<std::chrono::seconds>(now);
  std::string text = format_timestamp(second);
  return text.insert(text.size() - 1, fmt::format(".{:06}", (now - second).count()));
}

std::string write_lease(const Lease& lease) {
  const std::string now = micro_time();
  return fmt::format(
      R"({{"apiVersion":"coordination.k8s.io/v1","kind":"Lease","metadata":{{"name":"allot","resourceVersion":{},)"
      R"("annotations":{{"{}":"{:.3f}s"{}}}}},"spec":{{"holderIdentity":{},"leaseDurationSeconds":{},"acquireTime":{},)"
      R"("renewTime":"{}","leaseTransitions":{}}}}})",
      json_string(lease.resource_version), window_annotation, in_seconds(lease.commit_window),
      lease.handover.empty() ? "" : fmt::format(R"(,"{}":{})", handover_annotation, json_string(lease.handover)),
      json_string(lease.holder), lease.duration.count(),
      json_string(lease.acquire_time.empty() ? now : lease.acquire_time), now, lease.transitions);
}

}  // namespace

std::string LeaseStore::collection() const {
  return fmt::format("/apis/coordination.k8s.io/v1/namespaces/{}/leases", url_escape(ns_));
}

std::optional<Lease> LeaseStore::get(Client& client) const {
  const ApiResponse response = client.call({.path = collection() + "/allot", .timeout = timeout_});
  if (response.status == 404) return std::nullopt;
  response.require_ok("get");
  return read_lease(response);
}

std::optional<Lease> LeaseStore::put(Client& client, const Lease& lease) const {
  const bool creates = lease.resource_version.empty();
  const ApiResponse response = client.call({.method = creates ? "POST" : "PUT",
                                            .path = collection() + (creates ? "" : "/allot"),
                                            .body = write_lease(lease),
                                            .timeout = timeout_});
  if (response.status == 409 || (response.status == 404 && !creates)) return std::nullopt;
  response.require_ok(creates ? "create" : "update");
  return read_lease(response);
}

void LeaseStore::watch(Client& client, std::chrono::seconds length,
                       const std::function<bool(const std::optional<Lease>&)>& on_change) const {
  JsonParser parser = parser_for_stored();
  const ApiRequest request{.path = fmt::format("{}?watch=true&fieldSelector=metadata.name%3Dallot&timeoutSeconds={}",
                                               collection(), length.count()),
                           .timeout = length + timeout_};
  client
      .stream(request,
              [&](std::string_view line) {
                const Field event = parser.parse(line);
                const std::string_view type = event["type"].text();
                if (type == "ERROR") throw ApiError("watch: " + event["object"]["message"].string());
                return on_change(type == "DELETED" ? std::nullopt : std::optional(read_lease(event["object"])));
              })
      .require_ok("watch");
}

}  // namespace allot
