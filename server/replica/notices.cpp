#include "server/replica/notices.h"

#include "admission/base/text.h"
#include "admission/objects/cluster_objects.h"
#include "admission/objects/pod.h"
#include "server/system/log.h"

namespace allot {
namespace {

void notice_overdraft(const Totals& totals, const Quota& quota) {
  const auto found = totals.all().find({quota.ns, quota.name});
  if (found == totals.all().end() || found->second.quota.get() != &quota) return;
  const Account& account = found->second;
  std::vector<std::string> over;
  std::size_t index = 0;
  for (const auto& limit : quota.hard) {
    const Quantity& used = account.total.stored[index++];
    if (used > limit.amount)
      over.push_back(fmt::format("{}: {} of {}", limit.name, used.to_string(), limit.amount.to_string()));
  }
  if (over.empty()) return;
  log::warn("{} {} was changed and is now over its limit ({}): nothing is evicted, and growth is refused", quota.kind(),
            qualified_name(quota.ns, quota.name), join(over, ", "));
}

void notice(const Totals& totals, const ObjectPtr& old, const ObjectPtr& now) {
  if (!old) return;
  if (const auto* quota = as<Quota>(now)) {
    const auto* before = as<Quota>(old);
    if (before == nullptr || before->hard != quota->hard) notice_overdraft(totals, *quota);
  } else if (const auto* pod = as<Pod>(now)) {
    // Only the timer changes a pod without changing its version.
    if (pod->past_grace && pod->resource_version == old->resource_version && !totals.accounts(pod->ns).empty())
      log::info("pod {}/{} is still terminating after its grace period, so its requests no longer count", pod->ns,
                pod->name);
  } else if (const auto* space = as<Namespace>(old); space != nullptr && !now) {
    for (const Account* account : totals.selecting(space->labels))
      log::info("namespace {} was deleted, and has left ClusterQuota {}", space->name, account->quota->name);
  }
}

}  // namespace

void log_notices(Judge& judge) {
  // The ledger observes the state first, so its totals already include the change.
  judge.state.observe(
      [&totals = judge.ledger.totals()](const ObjectPtr& old, const ObjectPtr& now) { notice(totals, old, now); });
}

}  // namespace allot
