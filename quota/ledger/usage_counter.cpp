#include "quota/ledger/usage_counter.h"

#include <algorithm>

#include "quota/ledger/hours.h"

namespace allot {
namespace {

// A pod's end is read from its containers, and a kubelet may fail the pod before it reports on the last of them. So
// little of what was counted is taken back.
constexpr std::chrono::seconds most_taken_back{30};

// When the object's hours run, by its own account. It is empty for a pod that has not started.
Interval running_time(const Object& object) {
  const auto* pod = as<Pod>(&object);
  if (pod == nullptr) return {object.created, WallTime::max()};
  if (pod->started == Moment()) return {};
  return {pod->started, pod->finished     ? WallTime(pod->ended)
                        : pod->past_grace ? WallTime(pod->grace_ends)
                                          : WallTime::max()};
}

bool has_started(const Object& object) { return as<Pod>(&object) == nullptr || as<Pod>(&object)->started != Moment(); }

// What the object uses, or used while it ran. Two spellings of one key count once.
void for_each_amount(const Account& account, const Object& object, auto visit) {
  Charge charge(object);
  if (auto* pod = std::get_if<PodCharge>(&charge.kind)) pod->traits.active = true;
  const Amounts amounts = account.measure(charge);
  for (std::size_t meter = 0; meter < amounts.size(); ++meter) {
    const QuotaKey& key = account.metering().meters()[meter].key;
    if (!amounts[meter].is_zero() && account.metering().find(key).front() == meter)
      visit(key.meaning, to_milli(amounts[meter]));
  }
}

ByRow<Milli> limits_of(const Account& account) {
  ByRow<Milli> limits;
  for (const auto& level : account.levels())
    for (const Level::Line& line : level->lines) {
      const QuotaKey& key = account.metering().meters()[line.meter].key;
      if (!line.hard || key.counts_nothing()) continue;
      const Milli hard = to_milli(*line.hard);
      Milli& least = limits.try_emplace(row_of(account, *level, line.meter), hard).first->second;
      least = std::min(least, hard);
    }
  return limits;
}

}  // namespace

UsageCounter::UsageCounter(const State& state, Totals& totals) : state_(state), totals_(totals) {
  totals.observe_stages([this](Account& account) { follow_account(account); });
}

void UsageCounter::follow_account(Account& account) {
  const Quota& quota = account.quota();
  if (!quota.is_shared()) return;
  if (account.stage == Account::Stage::binding) {
    Entry& entry = entries_.try_emplace(quota.name, Entry{UsageBook(quota.name, now())}).first->second;
    entry.account = &account;
    entry.created = quota.created;
    account.open_book(entry.book, totals_.now());
  } else if (account.book() != nullptr) {
    Entry& entry = entries_.at(quota.name);
    entry.account = nullptr;
    entry.closed = now();
    account.close_book();
  }
}

// An account counts a start or an end from when the watch shows it, which is later than it happened.
void UsageCounter::follow(const Object* before, const Object* after) {
  if (entries_.empty() || after == nullptr || after->ns.empty() || !has_started(*after)) return;
  const Interval running = running_time(*after);
  if (before == nullptr || before->uid != after->uid || !has_started(*before)) {
    if (running.from != WallTime()) correct(*after, running, 1);
  } else if (running_time(*before).until == WallTime::max() && running.until < now() && !running.empty()) {
    correct(*before, {std::max(running.until, now() - most_taken_back), now()}, -1);
  }
}

void UsageCounter::correct(const Object& object, const Interval& interval, int sign) {
  if (interval.from >= now()) return;
  for (const Membership& membership : totals_.memberships(object.ns)) {
    UsageBook* book = membership.account->book();
    if (book == nullptr || membership.member == nullptr || !membership.metering().looks_at(object.resource)) continue;
    const std::vector<std::string> levels = share_names_from(*membership.level);
    const Interval as_member = interval.within({membership.member->since, now()});
    for_each_amount(*membership.account, object, [&](const std::string& key, Milli amount) {
      book->correct({object.ns, levels}, key, amount * sign, as_member, now());
    });
  }
}

void UsageCounter::fill_in(Entry& entry, const Interval& interval) {
  if (interval.empty() || entry.account == nullptr) return;
  const Account& account = *entry.account;
  for (const auto& [ns, member] : account.members()) {
    // Most objects span the whole interval, so they are summed first.
    std::map<std::tuple<WallTime, WallTime, std::string_view>, Milli> sums;
    const auto add = [&](const Object& object) {
      const Interval running = running_time(object).within(interval);
      if (running.empty()) return;
      for_each_amount(account, object, [&](const std::string& key, Milli amount) {
        sums[{running.from, running.until, key}] += amount;
      });
    };
    if (member.namespace_object) add(*member.namespace_object);
    for (const std::string& resource : account.metering().resources())
      for (const ObjectPtr& object : state_.in(resource, ns)) add(*object);
    const std::vector<std::string> levels = share_names_from(*member.level);
    for (const auto& [what, amount] : sums) {
      const auto& [from, until, key] = what;
      entry.book.fill_in({ns, levels}, key, amount, {from, until});
    }
  }
}

void UsageCounter::adopt(Entry& entry, std::vector<UsageMonth> stored) {
  fill_in(entry, entry.book.adopt(std::move(stored), entry.created));
}

void UsageCounter::count_from(Entry& entry, WallTime time) {
  fill_in(entry, entry.book.begin_at(std::max(time, entry.created)));
}

std::vector<UsageMonth> UsageCounter::prepare(Entry& entry, bool is_leaving) {
  UsageBook& book = entry.book;
  ByRow<Promise> promises;
  ByRow<Milli> stored_commitments;
  ByRow<HoursLease> leases;
  for (std::size_t index = 0; entry.account != nullptr && index < entry.account->levels().size(); ++index) {
    const Level& level = *entry.account->levels()[index];
    for (const HoursView& hours : hours_of(*entry.account, level)) {
      if (promises.contains(hours.row)) continue;
      HoursLease& lease = leases[hours.row] = book.leases[hours.row];
      stored_commitments[hours.row] = hours.committed;
      promises[hours.row] = {.committed = hours.committed + hours.in_flight,
                             .rate = to_milli(level.lines[*level.line_of(hours.meter)].used.all),
                             .lease = lease.propose(is_leaving ? 0 : hours.hard),
                             .is_bounded = !hours.meters_without_deadline};
    }
  }
  book.leases = std::move(leases);
  if (entry.account != nullptr) entry.account->touch_budgets();
  book.close_gap(now(), [&](const RowKey& key) { return stored_commitments[key]; });
  book.fold(now());
  book.set_terms(entry.account != nullptr ? limits_of(*entry.account) : ByRow<Milli>(), std::move(promises));
  return book.unstored();
}

}  // namespace allot
