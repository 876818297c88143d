#include "server/commands/status/enforced.h"

#include "admission/json/parser.h"

namespace allot {
namespace {

// Longer than any Lease, with room for clocks that differ.
constexpr std::chrono::seconds silence{45};

std::optional<std::string> why_stale(const Quota& quota, const Field& status, const LoadedSource& loaded,
                                     WallTime now) {
  if (const WallTime* renewed = find_in(loaded.leases, status["writer"]["namespace"].string());
      renewed != nullptr && now - *renewed > silence)
    return *renewed == WallTime() ? "No allot holds the Lease."
                                  : "No allot has renewed the Lease since " + format_timestamp(*renewed) + ".";
  if (status["observedGeneration"].integer().value_or(0) != quota.generation)
    return "Its status is of an earlier spec.";
  return std::nullopt;
}

}  // namespace

void add_enforcement(const Quota& quota, const Quota& root, const LoadedSource& loaded, WallTime now,
                     Overview::QuotaUsage& usage) try {
  JsonParser parser = parser_for_stored();
  const Field status = parser.parse(quota.status);
  if ((root.is_cluster_quota() && loaded.applied_as_of.contains(root.name)) ||
      (loaded.from == LoadedSource::From::files && !status["conditions"])) {
    if (root.division.mode != Mode::enforce)
      usage.enforced = {"False", root.division.mode == Mode::audit ? "AuditMode" : "WarnMode", "Nothing is refused.",
                        std::string(mode_name(root.division.mode))};
    return;
  }
  Overview::Enforced& enforced = usage.enforced.emplace(
      Overview::Enforced{.reason = "NoStatus", .message = "No allot has written its status.", .stale = true});
  for (const Field condition : status["conditions"].items()) {
    if (condition["type"].text() != "Enforced") continue;
    enforced = {condition["status"].string(), condition["reason"].string(), condition["message"].string(),
                status["mode"].string(), status["exempt"].string()};
    if (const auto why = why_stale(quota, status, loaded, now))
      enforced = {"Unknown", "Stale", *why, enforced.mode, enforced.exempt, true};
  }
  usage.would_refuse = read_would_refuse(status);
} catch (const BadInput& fault) {
  usage.enforced = {.reason = "Unreadable", .message = fault.what(), .stale = true};
}

}  // namespace allot
