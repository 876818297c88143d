#include "server/webhook/rules/reporting/status_queue.h"

#include "admission/json/parser.h"
#include "quota/handlers/shares.h"

namespace allot {
namespace {

using namespace std::chrono_literals;

constexpr int quotas_per_slice = 200;
constexpr std::size_t members_per_slice = 500;
// What a share can add moves with every write under its root, and a raise's end comes nearer with no write at all.
constexpr Duration slow_spacing = 15s;

std::vector<WouldRefuse> stored_summary(const Quota& quota) try {
  return quota.status.find("wouldRefuse") == std::string::npos
             ? std::vector<WouldRefuse>()
             : read_would_refuse(parser_for_stored().parse(quota.status));
} catch (const BadInput&) {
  return {};
}

}  // namespace

std::optional<std::string> StatusJob::patch() {
  if (account == 0) return detached_status_patch(quota(), fault, facts);
  if (!quota().is_shared()) return resource_quota_status_patch(quota(), view);
  if (nodes) facts.pool_faults = pool_faults(*nodes, *view.level.quota);
  if (facts.would_refuse.empty()) facts.would_refuse = stored_summary(quota());
  return shared_status_patch(quota(), view, facts);
}

StatusQueue::StatusQueue(Judge& judge, EventQueue& events) : judge_(judge), events_(events) {
  judge_.state.observe([this](const ObjectPtr& old, const ObjectPtr& now) {
    const auto* before = as<Quota>(old);
    const auto* after = as<Quota>(now);
    if (before != nullptr && (after == nullptr || after->uid != before->uid)) records_.erase(before->ref());
    if (after != nullptr) records_.try_emplace(after->ref());
  });
}

std::optional<StatusJob> StatusQueue::next(const Surroundings& surroundings, Instant now) {
  auto at = cursor_ ? records_.upper_bound(*cursor_) : records_.begin();
  for (int left = quotas_per_slice; at != records_.end(); ++at) {
    std::optional<StatusJob> job = consider(at->first, at->second, surroundings, now);
    if (!job && --left > 0) continue;
    cursor_ = at->first;
    return job;
  }
  cursor_.reset();
  return std::nullopt;
}

std::optional<StatusJob> StatusQueue::consider(const QuotaRef& ref, Record& record, const Surroundings& surroundings,
                                               Instant now) {
  const bool is_ours = ref.resource != Quota::resource_name || judge_.settings.quota.enforce_resource_quota;
  if (now < record.not_before) return std::nullopt;
  const State& state = judge_.state;
  const Totals& totals = judge_.ledger.totals();
  const ObjectPtr stored = state.share(ref.resource, ref.ns, ref.name);
  const Quota& quota = *as<Quota>(stored);
  const auto [account, tier] = totals.locate(quota);
  if (account == nullptr && (!quota.is_share() || totals.is_counting())) return std::nullopt;

  const bool has_pools = !quota.division.pools.empty();
  const Seen seen{is_ours ? quota.resource_version : 0, account != nullptr ? account->serial : totals.policy_revision(),
                  tier != nullptr ? tier->revision : 0,
                  surroundings.revision + (has_pools ? surroundings.node_changes : 0), record.refusals};
  const std::uint64_t root_usage = account != nullptr ? account->root().revision : 0;
  const bool is_slow_due = now >= record.taken_at + slow_spacing;
  if (seen == record.done && is_slow_due) record.would_refuse = {};
  if (seen == record.done && !(is_slow_due && (root_usage != record.root_usage || !quota.division.raises.empty())))
    return std::nullopt;

  record.taken = seen;
  record.root_usage = root_usage;
  record.taken_at = now;
  record.not_before = now + (is_ours ? 10s : spacing);
  if (tier != nullptr) {
    const Mode mode = quota.is_shared() ? std::max(surroundings.mode, account->quota().division.mode)
                                        : mode_of(state, quota.ns, surroundings.mode);
    for (const Alert& alert : alerts_of(*tier, totals.now())) events_.add_alert(quota, alert, mode, now);
  }
  if (!is_ours) {
    record.done = seen;
    return std::nullopt;
  }

  StatusJob job{.stored = stored, .facts = {surroundings, {}, record.would_refuse, totals.now()}};
  if (account == nullptr) {
    job.fault = find_ancestry(state, quota).fault;
    if (job.fault.empty()) job.fault = "its tree, or its namespace, has too many shares";
    return job;
  }
  job.account = account->serial;
  job.view = TierView(state, judge_.settings.quota, *account, *tier);
  if (has_pools) (job.nodes = std::make_unique<State>())->begin_excerpt(state);
  return job;
}

bool StatusQueue::add_members(std::optional<StatusJob>& job) const {
  if (job->account == 0 || !job->quota().is_shared()) return false;
  const auto [account, tier] = judge_.ledger.totals().locate(job->quota());
  if (account != nullptr && account->serial == job->account)
    return job->view.add_members(judge_.state, *account, *tier, members_per_slice);
  job.reset();
  return false;
}

void StatusQueue::on_done(const StatusJob& job, bool wrote, Instant now) {
  Record* record = find_in(records_, job.quota().ref());
  if (record == nullptr) return;
  record->done = record->taken;
  // Looking at many members takes long, even when nothing is written.
  record->not_before = wrote || job.view.users.size() > members_per_slice ? now + spacing : now;
}

void StatusQueue::add_refusal(const Refusal& refusal) {
  const auto& [ns, workload, ref, key, mode] = refusal.key;
  Record* record = find_in(records_, ref);
  if (record == nullptr || mode == Mode::enforce || ref.resource == Quota::resource_name) return;
  if (record->would_refuse.empty())
    record->would_refuse = stored_summary(*as<Quota>(judge_.state.find(ref.resource, ref.ns, ref.name)));
  record->would_refuse =
      merge_would_refuse(std::move(record->would_refuse), {{ns, workload, key, refusal.count, refusal.last}});
  ++record->refusals;
}

void StatusQueue::begin_term() {
  for (auto& [ref, record] : records_) record = {};
}

}  // namespace allot
