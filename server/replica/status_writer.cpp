#include "server/replica/status_writer.h"

#include "admission/objects/kinds.h"
#include "quota/status_patch.h"
#include "server/system/clock.h"
#include "server/system/log.h"

namespace allot {
namespace {

using namespace std::chrono_literals;

constexpr int quotas_per_turn = 200;

ApiRequest patch_request(const Quota& quota, std::string patch) {
  const ServedResource served = served_as(*find_kind(quota.resource));
  const bool shared = quota.is_shared();
  return {.method = "PATCH",
          .path = fmt::format("{}/{}/status?fieldManager=allot", shared ? served.path() : served.path_in(quota.ns),
                              url_escape(quota.name)),
          .body = std::move(patch),
          .content_type = shared ? "application/json-patch+json" : "application/merge-patch+json",
          .timeout = 5s};
}

}  // namespace

Duration StatusWriter::operator()(Client& client) {
  std::unique_lock lock(live_.mutex);
  const Instant now = boot_now();
  if (live_.role(now) != Role::owner) return 200ms;
  const Judge& judge = live_.judge;
  const auto& accounts = judge.ledger.totals().all();
  for (int visited = 0; visited < quotas_per_turn; ++visited) {
    const auto next = accounts.upper_bound(cursor_);
    const bool at_end =
        next == accounts.end() || (!next->second.quota->is_shared() && !judge.settings.quota.enforce_resource_quota);
    // The records between one quota and the next are those of deleted quotas.
    records_.erase(records_.upper_bound(cursor_), at_end ? records_.end() : records_.lower_bound(next->first));
    if (at_end) {
      cursor_ = {};
      return 200ms;
    }
    cursor_ = next->first;
    const Account& account = next->second;
    Record& record = records_[cursor_];
    const Record current{account.revision, live_.coverage_changes(), record.not_before};
    if (now < record.not_before ||
        (record.revision == current.revision && record.coverage_changes == current.coverage_changes))
      continue;
    auto patch = status_patch(judge.state, judge.settings.quota, account, wall_now());
    if (!patch) {
      record = current;
      visited += quotas_per_turn / 10;  // Comparing costs far more than passing by.
      continue;
    }
    const ApiRequest request = patch_request(*account.quota, std::move(*patch));
    lock.unlock();
    record.not_before = now + 10s;  // Stands if the write fails.
    const ApiResponse response = client.call(request);
    if (response.status != 404 && response.status != 409) response.require_ok("patch " + cursor_.second);
    if (response.ok()) record = current;
    record.not_before = boot_now() + 1s;
    return 100ms;
  }
  return 5ms;
}

}  // namespace allot
