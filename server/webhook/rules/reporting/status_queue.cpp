#include "server/webhook/rules/reporting/status_queue.h"

#include <span>

#include "admission/base/shared.h"
#include "admission/kinds/cluster/namespace.h"
#include "quota/handlers/policy/shares.h"

namespace allot {
namespace {

using namespace std::chrono_literals;

constexpr int quotas_per_slice = 200;
constexpr Duration between_slices = 5ms;
constexpr Duration between_scans = 200ms;
constexpr std::size_t members_per_slice = 500;
// What a share can add moves with every write under its root. Hours pass, and a raise's end nears, with no write at
// all.
constexpr Duration slow_spacing = 15s;

std::uint64_t in_flight_hash(const Level& level) {
  std::uint64_t hash = 1;
  for (const Level::Line& line : level.lines) hash = mix_hash(hash, line.used.in_flight().hash());
  return hash;
}

}  // namespace

std::optional<std::string> StatusJob::patch() {
  if (is_void) return std::nullopt;
  if (account == 0) return detached_status_patch(quota(), fault, facts);
  if (!quota().is_shared()) return resource_quota_status_patch(quota(), view);
  if (nodes) facts.pool_faults = pool_faults(*nodes, *view.quota);
  facts.would_refuse =
      merge_would_refuse(last_summary ? *last_summary : read_status(quota()).would_refuse, facts.would_refuse);
  return shared_status_patch(quota(), view, facts);
}

StatusQueue::StatusQueue(Judge& judge, const HeldRoom& held, const TeamDefaultsQueue& team_defaults, EventQueue& events)
    : judge_(judge), held_(held), team_defaults_(team_defaults), events_(events) {
  judge_.state.observe([this](const ObjectPtr& old_object, const ObjectPtr& new_object) {
    const auto* before = as<Quota>(old_object);
    const auto* after = as<Quota>(new_object);
    if (before != nullptr && (after == nullptr || after->uid != before->uid)) records_.erase(before->ref());
    if (after != nullptr) records_.try_emplace(after->ref());
  });
}

Party StatusQueue::party_of(const Quota& quota, const Account* account) const {
  if (account != nullptr && quota.is_shared()) return {account->quota().name, quota.ns};
  if (!last_party_ || last_party_->ns != quota.ns) last_party_ = Party::of_namespace(judge_.ledger.totals(), quota.ns);
  return *last_party_;
}

// The scan finds the rest of a namespace that has very many quotas.
void StatusQueue::on_active(const std::string& ns) {
  constexpr std::size_t most_quotas = 16;
  const Totals::Memberships memberships = judge_.ledger.totals().memberships(ns);
  for (const Membership& membership : std::span(memberships).last(std::min(memberships.size(), most_quotas)))
    for (const Level* level = membership.level; level != nullptr; level = level->parent)
      if (const Record* record = find_in(records_, level->quota->ref()))
        queue_.add(level->quota->ref(), party_of(*level->quota, membership.account), record->not_before);
}

void StatusQueue::scan(const Surroundings& surroundings, Instant now) {
  auto at = cursor_ ? records_.upper_bound(*cursor_) : records_.begin();
  for (int left = quotas_per_slice; left > 0 && at != records_.end(); --left, ++at) {
    auto& [ref, record] = *at;
    if (now < record.not_before) continue;
    if (std::optional<Due> due = find_due(ref, record, surroundings, now)) queue_.add(ref, std::move(due->party));
  }
  cursor_ = at != records_.end() ? std::optional(std::prev(at)->first) : std::nullopt;
  scan_at_ = now + (cursor_ ? between_slices : between_scans);
}

std::optional<StatusJob> StatusQueue::next(const Surroundings& surroundings, Instant now) {
  last_party_.reset();
  if (now >= scan_at_) scan(surroundings, now);
  return queue_.take_job(now, [&](const QuotaRef& ref) { return make_job(ref, surroundings, now); });
}

std::optional<StatusQueue::Due> StatusQueue::find_due(const QuotaRef& ref, Record& record,
                                                      const Surroundings& surroundings, Instant now) const {
  const Totals& totals = judge_.ledger.totals();
  const ObjectPtr stored = judge_.state.share(ref.resource, ref.ns, ref.name);
  const Quota& quota = *as<Quota>(stored);
  const auto [account, level] = totals.locate(quota);
  const bool may_yet_bind =
      account == nullptr &&
      (!quota.is_share() || (totals.is_counting() && find_ancestry(judge_.state, quota).fault.empty()));
  if (may_yet_bind) return std::nullopt;

  const bool has_pools = !quota.division.pools.empty();
  const Seen seen{.stored = is_ours(quota) ? quota.resource_version : 0,
                  .account = account != nullptr ? account->serial : totals.policy_revision(),
                  .usage = level != nullptr ? level->revision : 0,
                  .surroundings = surroundings.revision + (has_pools ? surroundings.node_changes : 0),
                  .refusals = record.refusals,
                  .held_room = level != nullptr && held_.is_held(quota) ? in_flight_hash(*level) : 0,
                  .team_defaults_gap = quota.is_cluster_quota() ? team_defaults_.gap_of(quota.name) : ""};
  if (seen != record.done) return Due{stored, account, level, seen, party_of(quota, account)};
  if (now < record.taken_at + slow_spacing) return std::nullopt;
  record.last_summary.reset();
  const bool has_root_moved = account != nullptr && account->root().revision != record.root_usage;
  const bool has_hours = level != nullptr && !level->budgets.empty();
  if (!has_root_moved && !has_hours && quota.division.raises.empty()) return std::nullopt;
  return Due{stored, account, level, seen, party_of(quota, account).in_background()};
}

std::optional<StatusJob> StatusQueue::make_job(const QuotaRef& ref, const Surroundings& surroundings, Instant now) {
  Record* found = find_in(records_, ref);
  // The scan comes back to one that is too soon.
  const std::optional<Due> due =
      found != nullptr && now >= found->not_before ? find_due(ref, *found, surroundings, now) : std::nullopt;
  if (!due) return std::nullopt;
  Record& record = *found;
  const State& state = judge_.state;
  const Totals& totals = judge_.ledger.totals();
  const auto& [stored, account, level, seen, party] = *due;
  const Quota& quota = *as<Quota>(stored);

  record.taken = seen;
  record.root_usage = account != nullptr ? account->root().revision : 0;
  record.taken_at = now;
  record.not_before = now + spacing_of_one;
  LevelView view = level != nullptr ? judge_.viewer.level(*account, *level) : LevelView();
  if (level != nullptr) {
    held_.hide_passing(view);
    const Mode mode = quota.is_shared() ? std::max(surroundings.mode, account->quota().division.mode)
                                        : mode_of(state, quota.ns, surroundings.mode);
    for (const Alert& alert : alerts_of(view, totals.now())) events_.add_alert(quota, alert, mode, party.team, now);
  }
  if (!is_ours(quota)) {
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
  if (!seen.team_defaults_gap.empty()) job.view.gaps.push_back(seen.team_defaults_gap);
  if (!quota.division.pools.empty()) {
    job.nodes = std::make_unique<State>();
    job.nodes->begin_excerpt(state);
  }
  return job;
}

bool StatusQueue::add_members(StatusJob& job) const {
  if (job.account == 0 || !job.quota().is_shared()) return false;
  const Account* account = judge_.ledger.totals().locate(job.quota()).first;
  job.is_void = account == nullptr || account->serial != job.account;
  if (job.is_void) return false;
  const bool has_more = job.members.add_to(job.view, members_per_slice);
  std::vector<ObjectPtr>& namespaces = job.facts.namespaces;
  while (namespaces.size() < job.view.holders.size())
    namespaces.push_back(judge_.state.share(Namespace::resource_name, "", job.view.holders[namespaces.size()].name));
  return has_more;
}

void StatusQueue::on_done(const StatusJob& job, const WriteResult& result, Instant now) {
  queue_.finish(job.quota().ref(), result.is, now);
  Record* record = find_in(records_, job.quota().ref());
  if (record == nullptr) return;
  if (result.has_failed() || job.is_void) {
    record->done = {};
    if (result.has_failed()) record->not_before = now;  // The queue backs off.
    return;
  }
  record->done = record->taken;
  if (!std::exchange(record->being_written, {}).empty()) record->last_summary = job.facts.would_refuse;
  // Looking at many members takes long, even when nothing is written.
  const bool was_quick = result.is == WriteResult::Is::not_needed && job.view.holders.size() <= members_per_slice;
  record->not_before = was_quick ? now : now + spacing_of_one;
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
