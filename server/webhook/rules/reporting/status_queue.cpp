#include "server/webhook/rules/reporting/status_queue.h"

#include "admission/kinds/cluster/namespace.h"
#include "quota/handlers/policy/shares.h"

namespace allot {
namespace {

using namespace std::chrono_literals;

constexpr int quotas_per_slice = 200;
constexpr std::size_t members_per_slice = 500;
// What a share can add moves with every write under its root, and a raise's end comes nearer with no write at all.
constexpr Duration slow_spacing = 15s;

}  // namespace

std::optional<std::string> StatusJob::patch() {
  if (account == 0) return detached_status_patch(quota(), fault, facts);
  if (!quota().is_shared()) return resource_quota_status_patch(quota(), view);
  if (nodes) facts.pool_faults = pool_faults(*nodes, *view.quota);
  facts.would_refuse =
      merge_would_refuse(last_summary ? *last_summary : read_status(quota()).would_refuse, facts.would_refuse);
  return shared_status_patch(quota(), view, facts);
}

StatusQueue::StatusQueue(Judge& judge, EventQueue& events) : judge_(judge), events_(events) {
  judge_.state.observe([this](const ObjectPtr& old_object, const ObjectPtr& new_object) {
    const auto* before = as<Quota>(old_object);
    const auto* after = as<Quota>(new_object);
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
  const auto [account, level] = totals.locate(quota);
  if (account == nullptr && (!quota.is_share() || totals.is_counting())) return std::nullopt;

  const bool has_pools = !quota.division.pools.empty();
  const Seen seen{is_ours ? quota.resource_version : 0, account != nullptr ? account->serial : totals.policy_revision(),
                  level != nullptr ? level->revision : 0,
                  surroundings.revision + (has_pools ? surroundings.node_changes : 0), record.refusals};
  const std::uint64_t root_usage = account != nullptr ? account->root().revision : 0;
  const bool is_slow_due = now >= record.taken_at + slow_spacing;
  if (seen == record.done && is_slow_due) record.last_summary.reset();
  if (seen == record.done && !(is_slow_due && (root_usage != record.root_usage || !quota.division.raises.empty())))
    return std::nullopt;

  record.taken = seen;
  record.root_usage = root_usage;
  record.taken_at = now;
  record.not_before = now + (is_ours ? 10s : spacing);
  LevelView view = level != nullptr ? judge_.viewer.level(*account, *level) : LevelView();
  if (level != nullptr) {
    const Mode mode = quota.is_shared() ? std::max(surroundings.mode, account->quota().division.mode)
                                        : mode_of(state, quota.ns, surroundings.mode);
    for (const Alert& alert : alerts_of(view, totals.now())) events_.add_alert(quota, alert, mode, now);
  }
  if (!is_ours) {
    record.done = seen;
    return std::nullopt;
  }

  record.being_written = merge_would_refuse(std::move(record.being_written), std::exchange(record.unwritten, {}));
  StatusJob job{.stored = stored,
                .view = std::move(view),
                .members = MemberScan(level),
                .last_summary = record.last_summary,
                .facts = {.surroundings = surroundings, .would_refuse = record.being_written, .now = totals.now()}};
  if (account == nullptr) {
    job.fault = find_ancestry(state, quota).fault;
    if (job.fault.empty()) job.fault = "its tree, or its namespace, has too many shares";
    return job;
  }
  job.account = account->serial;
  job.facts.mode = account->quota().division.mode;
  if (const std::string& reason = state.coverage(Quota::share_resource_name).reason;
      !quota.division.shares_from.empty() && !reason.empty())
    job.view.gaps.push_back("sharesFrom: " + reason);
  if (has_pools) (job.nodes = std::make_unique<State>())->begin_excerpt(state);
  return job;
}

bool StatusQueue::add_members(std::optional<StatusJob>& job) const {
  if (job->account == 0 || !job->quota().is_shared()) return false;
  const Account* account = judge_.ledger.totals().locate(job->quota()).first;
  if (account == nullptr || account->serial != job->account) {
    job.reset();
    return false;
  }
  const bool has_more = job->members.add_to(job->view, members_per_slice);
  std::vector<ObjectPtr>& namespaces = job->facts.namespaces;
  while (namespaces.size() < job->view.holders.size())
    namespaces.push_back(judge_.state.share(Namespace::resource_name, "", job->view.holders[namespaces.size()].name));
  return has_more;
}

void StatusQueue::on_done(const StatusJob& job, bool wrote, Instant now) {
  Record* record = find_in(records_, job.quota().ref());
  if (record == nullptr) return;
  record->done = record->taken;
  if (!std::exchange(record->being_written, {}).empty()) record->last_summary = job.facts.would_refuse;
  // Looking at many members takes long, even when nothing is written.
  record->not_before = wrote || job.view.holders.size() > members_per_slice ? now + spacing : now;
}

void StatusQueue::add_refusal(const Refusal& refusal) {
  const auto& [ns, workload, ref, key, mode] = refusal.key;
  Record* record = find_in(records_, ref);
  if (record == nullptr || mode == Mode::enforce || ref.resource == Quota::resource_name) return;
  record->unwritten =
      merge_would_refuse(std::move(record->unwritten), {{ns, workload, key, refusal.count, refusal.last}});
  ++record->refusals;
}

void StatusQueue::begin_term() {
  for (auto& [ref, record] : records_) record = {};
}

}  // namespace allot
