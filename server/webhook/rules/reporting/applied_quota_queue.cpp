#include "server/webhook/rules/reporting/applied_quota_queue.h"

#include "admission/base/shared.h"
#include "admission/base/text.h"

namespace allot {
namespace {

using namespace std::chrono_literals;

constexpr int namespaces_per_slice = 50;

std::uint64_t own_hash(const AppliedQuota& applied) {
  std::uint64_t hash = 1;
  for (const Quantity& own : applied.view.own) hash = mix_hash(hash, own.hash());
  return hash;
}

// A tenant hears of a raise's end when their AppliedQuota is written, and that end nears with no write at all.
bool has_raise_neared(const AppliedQuota& applied, WallTime written, WallTime now) {
  for (const LevelView& level : applied.view.path)
    for (const Quota::Raise& raise : level.quota->division.raises)
      if (written < raise.until - raise_notice && raise.until - raise_notice <= now) return true;
  return false;
}

}  // namespace

AppliedQuotaQueue::Stored::Stored(const Field& object) {
  try {
    const Field status = object["status"];
    available = read_resource_list(status["available"]);
    as_of = read_timestamp(status["asOf"]).value_or(WallTime());
    terms = parse_whole<std::uint64_t>(status["termsHash"].text()).value_or(0);
  } catch (const BadInput&) {
    terms = 0;
  }
}

void AppliedQuotaQueue::on_listed(Key key, Stored stored) {
  Record& record = records_[std::move(key)];
  if (record.stored.as_of != stored.as_of) record = {};
  record.stored = std::move(stored);
  record.list = list_;
}

void AppliedQuotaQueue::on_active(const std::string& ns, Instant now) {
  const Totals::Memberships memberships = judge_.ledger.totals().memberships(ns);
  if (memberships.empty() || !memberships.back().root().is_shared()) return;
  busy_until_ = now + active_spacing;
  if (active_.insert(ns).second) queue_.emplace(now, ns);
}

bool AppliedQuotaQueue::is_due(const Record& record, const AppliedQuota& applied, bool is_active) const {
  if (record.list != list_ || record.stored.terms != applied.terms_hash()) return true;
  if (has_raise_neared(applied, record.stored.as_of, judge_.ledger.totals().now())) return true;
  if (record.figures == applied.figures_hash()) return false;
  if (is_active || (record.own != 0 && record.own != own_hash(applied))) return true;
  return applied.has_moved_much(record.stored.available) ||
         (judge_.ledger.totals().now() - record.stored.as_of >= idle_spacing &&
          record.stored.available != applied.view.room().available);
}

std::optional<AppliedJob> AppliedQuotaQueue::consider(const Namespace& ns, bool is_active, Instant now,
                                                      bool& too_soon) {
  const State& state = judge_.state;
  const Totals& totals = judge_.ledger.totals();
  const Totals::Memberships memberships = totals.memberships(ns.name);
  // Deleting the namespace removes what is in it, and the API server would refuse a new one.
  if (ns.deleting) return std::nullopt;
  for (auto at = records_.lower_bound({ns.name, ""}); at != records_.end() && at->first.first == ns.name; ++at) {
    const auto is_its = [&](const Membership& membership) {
      return membership.root().is_shared() && membership.root().name == at->first.second;
    };
    if (totals.is_counting() || now < at->second.not_before ||
        std::any_of(memberships.begin(), memberships.end(), is_its))
      continue;
    at->second.not_before = now + active_spacing;
    return AppliedJob{ns.name, at->first.second};
  }

  for (const Membership& membership : memberships) {
    if (!membership.root().is_shared() || membership.root().deleting) continue;
    const Mode mode = std::max(mode_of(state, ns.name, judge_.settings.mode), membership.root().division.mode);
    Record& record = records_[{ns.name, membership.root().name}];
    if (record.ns_uid && record.ns_uid != ns.uid) record = {};
    record.ns_uid = ns.uid;
    if (!is_due(record, {judge_.viewer.path(membership), mode}, is_active)) continue;
    if (now < record.not_before) {
      too_soon = true;
      continue;
    }
    record.not_before = now + active_spacing;
    return AppliedJob{ns.name, membership.root().name,
                      AppliedQuota{judge_.viewer.path(membership, AppliedQuota::holders_shown), mode}};
  }
  return std::nullopt;
}

std::optional<AppliedJob> AppliedQuotaQueue::next(Instant now) {
  std::optional<AppliedJob> job;
  int left = namespaces_per_slice;
  for (; !job && left > 0 && !queue_.empty() && queue_.begin()->first <= now; --left) {
    const std::string name = std::move(queue_.extract(queue_.begin()).value().second);
    bool too_soon = false;
    if (const auto* ns = judge_.state.get<Namespace>("", name)) job = consider(*ns, true, now, too_soon);
    if (job || too_soon)
      queue_.emplace(job ? now : now + 250ms, name);
    else
      active_.erase(name);
  }

  const ObjectStore& namespaces = judge_.state.in(Namespace::resource_name, "");
  for (auto at = namespaces.upper_bound(cursor_); !job && left > 0; ++at, --left) {
    const bool is_end = at == namespaces.end();
    // Those between two namespaces went with theirs.
    records_.erase(records_.lower_bound({cursor_ + '\0', ""}),
                   is_end ? records_.end() : records_.lower_bound({(*at)->name, ""}));
    if (is_end) {
      cursor_.clear();
      break;
    }
    bool too_soon = false;
    if (const auto* ns = as<Namespace>(*at)) job = consider(*ns, false, now, too_soon);
    if (!job) cursor_ = (*at)->name;
  }
  gave_job_ = job.has_value();
  return job;
}

Duration AppliedQuotaQueue::pause(Instant now) const {
  if (gave_job_) return now < busy_until_ ? busy_spacing : spacing;
  return cursor_.empty() ? 250ms : 20ms;
}

void AppliedQuotaQueue::on_done(const AppliedJob& job, const Uid& uid, Instant now) {
  if (!job.applied) {
    records_.erase({job.ns, job.name});
    return;
  }
  const AppliedQuota& applied = *job.applied;
  const WallTime& wall = judge_.ledger.totals().now();
  Record& record = records_[{job.ns, job.name}];
  record.stored.terms = applied.terms_hash();
  record.stored.available = applied.view.room().available;
  record.stored.as_of = wall;
  record.figures = applied.figures_hash();
  record.own = own_hash(applied);
  record.list = list_;
  if (applied.mode == Mode::audit) return;
  for (const LevelView& level : applied.view.path)
    for (const Alert& alert : alerts_of(level, wall))
      events_.add_copy({"AppliedQuota", job.ns, job.name, uid}, alert, now);
}

}  // namespace allot
