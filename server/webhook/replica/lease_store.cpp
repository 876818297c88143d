#include "server/webhook/replica/lease_store.h"

#include <fmt/core.h>

#include "admission/base/text.h"
#include "admission/json/parser.h"
#include "admission/json/writer.h"
#include "server/system/clock.h"

namespace allot {
namespace {

constexpr std::string_view handover_annotation = "allot.dev/handover";
constexpr std::string_view window_annotation = "allot.dev/commit-window";
constexpr std::string_view standby_annotation = "allot.dev/standby";
constexpr std::string_view write_annotation = "allot.dev/write";

Lease read_lease(const ApiResponse& response) {
  JsonParser parser = parser_for_stored();
  const Field object = parser.parse(response.body);
  const Field spec = object["spec"];
  const Field annotations = object["metadata"]["annotations"];
  Lease lease{.resource_version = object["metadata"]["resourceVersion"].string(),
              .uid = object["metadata"]["uid"].string(),
              .holder = spec["holderIdentity"].string(),
              .duration = std::chrono::seconds(spec["leaseDurationSeconds"].integer32().value_or(15)),
              .acquire_time = spec["acquireTime"].string(),
              .transitions = spec["leaseTransitions"].integer32().value_or(0),
              .commit_window = parse_duration(annotations[window_annotation].text()).value_or(Duration()),
              .standby = annotations[standby_annotation].string(),
              .write_number = parse_whole<std::uint64_t>(annotations[write_annotation].text()).value_or(0),
              .handover_text = annotations[handover_annotation].string()};
  return with_handover_read(std::move(lease), boot_now());
}

// Microseconds make each renewal differ from the last. An equal one would not be stored, and so not be seen.
std::string micro_time() {
  const auto now = std::chrono::floor<std::chrono::microseconds>(std::chrono::system_clock::now());
  const WallTime second = std::chrono::floor<std::chrono::seconds>(now);
  std::string text = format_timestamp(second);
  return text.insert(text.size() - 1, fmt::format(".{:06}", (now - second).count()));
}

std::string write_lease(std::string_view name, const Lease& lease) {
  const std::string now = micro_time();
  return json_object([&](JsonWriter& out) {
    out.member("apiVersion", "coordination.k8s.io/v1");
    out.member("kind", "Lease");
    out.object("metadata", [&] {
      out.member("name", name);
      out.member_unless_empty("resourceVersion", lease.resource_version);
      out.member_unless_empty("uid", lease.uid);
      out.object("annotations", [&] {
        out.member(window_annotation, fmt::format("{:.3f}s", in_seconds(lease.commit_window)));
        out.member_unless_empty(handover_annotation, lease.handover_text);
        out.member_unless_empty(standby_annotation, lease.standby);
        if (lease.write_number != 0) out.member(write_annotation, std::to_string(lease.write_number));
      });
    });
    out.object("spec", [&] {
      out.member("holderIdentity", lease.holder);
      out.member("leaseDurationSeconds", lease.duration.count());
      out.member("acquireTime", lease.acquire_time.empty() ? now : lease.acquire_time);
      out.member("renewTime", now);
      out.member("leaseTransitions", lease.transitions);
    });
  });
}

}  // namespace

LeaseStore::LeaseStore(ApiServer& server, const std::string& ns)
    : client_(server), collection_(fmt::format("/apis/coordination.k8s.io/v1/namespaces/{}/leases", url_escape(ns))) {}

Task<std::optional<Lease>> LeaseStore::get(Duration timeout) {
  const ApiRequest request{.path = collection_ + "/allot", .timeout = timeout};
  const ApiResponse response = co_await client_.call(request);
  if (response.status == 404) co_return std::nullopt;
  response.require_ok("get");
  co_return read_lease(response);
}

Task<std::optional<Lease>> LeaseStore::put(const Lease& lease, Duration timeout) {
  const bool creates = lease.resource_version.empty();
  const ApiRequest request{.method = creates ? "POST" : "PUT",
                           .path = collection_ + (creates ? "" : "/allot"),
                           .body = write_lease("allot", with_handover_written(lease, boot_now())),
                           .timeout = timeout};
  const ApiResponse response = co_await client_.call(request);
  if (response.status == 409 || (response.status == 404 && !creates)) co_return std::nullopt;
  response.require_ok(creates ? "create" : "update");
  co_return read_lease(response);
}

Task<bool> LeaseStore::mark(const std::string& identity, Duration timeout) {
  const Lease marker{.holder = identity, .duration = std::chrono::seconds(1)};
  const ApiRequest create{
      .method = "POST", .path = collection_, .body = write_lease("allot-history", marker), .timeout = timeout};
  const ApiResponse created = co_await client_.call(create);
  if (created.ok() || created.status == 403) co_return false;
  if (created.status != 409) created.require_ok("create allot-history");
  const ApiRequest read{.path = collection_ + "/allot-history", .timeout = timeout};
  const ApiResponse found = co_await client_.call(read);
  found.require_ok("get allot-history");
  co_return read_lease(found).holder != identity;
}

}  // namespace allot
