#include "server/commands/status/enforced.h"

namespace allot {
namespace {

// Longer than any Lease, with room for clocks that differ.
constexpr std::chrono::seconds silence{45};

std::optional<std::string> why_stale(const StoredStatus& status, const LoadedSource& loaded, WallTime now) {
  if (const WallTime* renewed = find_in(loaded.leases, status.writer_namespace);
      renewed != nullptr && now - *renewed > silence)
    return *renewed == WallTime() ? "No allot holds the Lease."
                                  : "No allot has renewed the Lease since " + format_timestamp(*renewed) + ".";
  if (!status.is_current) return "Its status is of an earlier spec.";
  return std::nullopt;
}

}  // namespace

void add_enforcement(const Quota& quota, const Quota& root, const LoadedSource& loaded, WallTime now,
                     Overview::QuotaUsage& usage) {
  const StoredStatus status = read_status(quota);
  if (!status.fault.empty()) {
    usage.enforced = {.reason = "Unreadable", .message = status.fault, .stale = true};
    return;
  }
  if ((root.is_cluster_quota() && loaded.applied_as_of.contains(root.name)) ||
      (loaded.from == LoadedSource::From::files && status.conditions.empty())) {
    if (root.division.mode != Mode::enforce)
      usage.enforced = {"False", root.division.mode == Mode::audit ? "AuditMode" : "WarnMode", "Nothing is refused.",
                        std::string(mode_name(root.division.mode))};
    return;
  }
  Overview::Enforced& enforced = usage.enforced.emplace(
      Overview::Enforced{.reason = "NoStatus", .message = "No allot has written its status.", .stale = true});
  if (const StoredStatus::Condition* condition = status.condition("Enforced")) {
    enforced = {condition->status, condition->reason, condition->message, status.mode, status.exempt};
    if (const auto why = why_stale(status, loaded, now))
      enforced = {"Unknown", "Stale", *why, status.mode, status.exempt, true};
  }
  usage.would_refuse = status.would_refuse;
}

}  // namespace allot
