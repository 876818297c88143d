#include "server/webhook/rules/reporting/applied_quota_queue.h"

#include <algorithm>

#include "admission/base/shared.h"
#include "admission/base/text.h"

namespace allot {
namespace {

std::uint64_t own_hash(const AppliedQuota& applied) {
  std::uint64_t hash = 1;
  for (const Quantity& own : applied.view.own) hash = mix_hash(hash, own.hash());
  return hash;
}

std::uint64_t figures_with_held_room(const AppliedQuota& applied) {
  std::uint64_t hash = applied.figures_hash();
  for (const LevelView& level : applied.view.path)
    for (const LineView& line : level.lines) hash = mix_hash(hash, line.in_flight.hash());
  return hash;
}

bool has_held_room(const AppliedQuota& applied) {
  for (const LevelView& level : applied.view.path)
    for (const LineView& line : level.lines)
      if (line.counting.counted() && line.in_flight.is_positive()) return true;
  return false;
}

// A tenant hears of a raise's end when their AppliedQuota is written, and that end nears with no write at all.
bool has_raise_neared(const AppliedQuota& applied, WallTime written, WallTime now) {
  for (const LevelView& level : applied.view.path)
    for (const Quota::Raise& raise : level.quota->division.raises)
      if (written < raise.until - raise_notice && raise.until - raise_notice <= now) return true;
  return false;
}

bool has_hours(const AppliedQuota& applied) {
  return std::any_of(applied.view.path.begin(), applied.view.path.end(),
                     [](const LevelView& level) { return !level.hours.empty(); });
}

bool uses_anything(const AppliedQuota& applied) {
  return std::any_of(applied.view.own.begin(), applied.view.own.end(),
                     [](const Quantity& own) { return own.is_positive(); });
}

bool has_applied_quota(const Membership& membership) {
  return membership.root().is_shared() && !membership.root().deleting;
}

}  // namespace

AppliedQuotaQueue::Stored::Stored(const Field& object) {
  try {
    const Field status = object["status"];
    available = read_resource_list(status["available"]);
    as_of = read_timestamp(status["asOf"]).value_or(WallTime());
    for (const Field level : status["nodes"].items())
      shows_held_room = shows_held_room || !read_resource_list(level["inFlight"]).empty();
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
  const auto* stored = judge_.state.get<Namespace>("", ns);
  if (stored == nullptr) return;
  if (!Party::of_namespace(judge_.ledger.totals(), ns).team.empty()) busy_until_ = now + active_spacing;
  add_due(*stored, true);
}

void AppliedQuotaQueue::on_namespace_gone(const std::string& ns) {
  records_.erase(records_.lower_bound({ns, ""}), records_.lower_bound({ns + '\0', ""}));
}

AppliedQuotaQueue::Record& AppliedQuotaQueue::record_of(const Namespace& ns, const std::string& name) {
  Record& record = records_[{ns.name, name}];
  if (record.ns_uid && record.ns_uid != ns.uid) record = {};
  record.ns_uid = ns.uid;
  return record;
}

AppliedQuota AppliedQuotaQueue::describe(const std::string& ns, const Membership& membership,
                                         std::size_t holders) const {
  AppliedQuota applied{judge_.viewer.path(membership, holders),
                       std::max(mode_of(judge_.state, ns, judge_.settings.mode), membership.root().division.mode)};
  for (LevelView& level : applied.view.path) held_.hide_passing(level);
  return applied;
}

bool AppliedQuotaQueue::is_due(const Record& record, const AppliedQuota& applied) const {
  const WallTime& wall = judge_.ledger.totals().now();
  if (record.list != list_ || record.stored.terms != applied.terms_hash()) return true;
  if (has_raise_neared(applied, record.stored.as_of, wall)) return true;
  if (record.stored.shows_held_room != has_held_room(applied)) return true;
  if (wall - record.stored.as_of >= own_hours_spacing && uses_anything(applied)) return true;
  // Spending moves hours from committed to spent, which leaves the other figures as they were.
  if (wall - record.stored.as_of >= idle_spacing && has_hours(applied)) return true;
  if (record.figures == figures_with_held_room(applied)) return false;
  if (record.is_active || (record.own != 0 && record.own != own_hash(applied))) return true;
  return applied.has_moved_much(record.stored.available) ||
         (wall - record.stored.as_of >= idle_spacing &&
          (record.stored.shows_held_room || record.stored.available != applied.view.room().available));
}

// By the stored ClusterQuota, since one that is still being counted has no members yet.
bool AppliedQuotaQueue::has_left(const Namespace& ns, const std::string& quota) const {
  const auto* stored = as<Quota>(judge_.state.find(Quota::cluster_resource_name, "", quota));
  return judge_.state.is_complete(Quota::cluster_resource_name) && (stored == nullptr || !stored->selects(ns.labels));
}

// Deleting a namespace removes what is in it, and the API server would refuse a new object there.
void AppliedQuotaQueue::add_due(const Namespace& ns, bool is_active) {
  if (ns.deleting) return;
  for (auto at = records_.lower_bound({ns.name, ""}); at != records_.end() && at->first.first == ns.name; ++at)
    if (has_left(ns, at->first.second)) queue_.add(at->first, {at->first.second, ns.name});

  for (const Membership& membership : judge_.ledger.totals().memberships(ns.name)) {
    if (!has_applied_quota(membership)) continue;
    const Key key(ns.name, membership.root().name);
    const Party party{membership.root().name, ns.name};
    Record& record = record_of(ns, key.second);
    record.is_active = record.is_active || is_active;
    if (is_active)
      queue_.add(key, party, record.not_before);
    else if (!queue_.contains(key) && is_due(record, describe(ns.name, membership, 0)))
      queue_.add(key, party.in_background(), record.not_before);
  }
}

std::optional<AppliedJob> AppliedQuotaQueue::make_job(const Key& key, Instant now) {
  const auto* ns = judge_.state.get<Namespace>("", key.first);
  if (ns == nullptr || ns->deleting) return std::nullopt;
  if (has_left(*ns, key.second))
    return records_.contains(key) ? std::optional(AppliedJob{key.first, key.second}) : std::nullopt;

  for (const Membership& membership : judge_.ledger.totals().memberships(ns->name)) {
    if (!has_applied_quota(membership) || membership.root().name != key.second) continue;
    Record& record = record_of(*ns, key.second);
    const bool is_needed = is_due(record, describe(ns->name, membership, 0));
    record.is_active = false;
    if (!is_needed) break;
    record.not_before = now + active_spacing;
    return AppliedJob{key.first, key.second, describe(ns->name, membership, AppliedQuota::holders_shown)};
  }
  return std::nullopt;
}

std::optional<AppliedJob> AppliedQuotaQueue::next(Instant now) {
  round_.go_on(judge_.state, now, [this](const Namespace& ns) { add_due(ns, false); });
  queue_.set_spacing(now < busy_until_ ? busy_spacing : spacing);
  return queue_.take_job(now, [&](const Key& key) { return make_job(key, now); });
}

void AppliedQuotaQueue::on_done(const AppliedJob& job, const WriteResult& result, Instant now) {
  const Key key(job.ns, job.name);
  queue_.finish(key, result.is, now);
  Record* record = find_in(records_, key);
  if (record == nullptr) return;
  if (result.has_failed()) {
    record->is_active = true;
    return;
  }
  if (!job.applied) {
    records_.erase(key);
    return;
  }
  const AppliedQuota& applied = *job.applied;
  const WallTime& wall = judge_.ledger.totals().now();
  record->stored.terms = applied.terms_hash();
  record->stored.available = applied.view.room().available;
  record->stored.as_of = wall;
  record->stored.shows_held_room = has_held_room(applied);
  record->figures = figures_with_held_room(applied);
  record->own = own_hash(applied);
  record->list = list_;
  if (applied.mode == Mode::audit) return;
  for (const LevelView& level : applied.view.path)
    for (const Alert& alert : alerts_of(level, wall))
      events_.add_copy({"AppliedQuota", job.ns, job.name, result.uid}, alert, job.name, now);
}

}  // namespace allot
