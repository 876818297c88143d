#include "quota/totals.h"

#include <fmt/core.h>

#include <algorithm>

#include "admission/base/text.h"
#include "admission/objects/cluster_objects.h"
#include "quota/scope.h"

namespace allot {
namespace {

bool in_every_scope(const Quota& quota, const Object& object) {
  return std::all_of(quota.scopes.begin(), quota.scopes.end(),
                     [&](const auto& scope) { return in_scope(scope, object); });
}

// Whether usage counted for one version of a quota holds for the other.
bool counts_alike(const Quota& left, const Quota& right) {
  return left.scopes == right.scopes && left.namespace_selector == right.namespace_selector &&
         std::equal(left.hard.begin(), left.hard.end(), right.hard.begin(), right.hard.end(),
                    [](const auto& one, const auto& other) { return one.name == other.name; });
}

Usage no_usage(const Account& account) { return {Amounts(account.meters.size()), Amounts(account.meters.size())}; }

void apply(Quantity& total, const Quantity& amount, int sign) { sign > 0 ? total += amount : total -= amount; }

}  // namespace

double part_used(const Quantity& used, const Quantity& hard) {
  if (!used.is_positive()) return 0;
  return hard.is_positive() ? used.to_double() / hard.to_double() : std::numeric_limits<double>::infinity();
}

Quantity free_of(const Quantity& hard, const Quantity& used) {
  return used < hard ? (hard - used).in_format(hard.format()) : Quantity();
}

Account Account::open(std::shared_ptr<const Quota> quota) {
  Account account{.quota = std::move(quota)};
  account.meters.reserve(account.quota->hard.size());
  for (const auto& entry : account.quota->hard) account.meters.emplace_back(entry.name);
  account.total = no_usage(account);
  return account;
}

bool Account::meters_resource(std::string_view resource) const {
  return std::any_of(meters.begin(), meters.end(), [&](const Meter& meter) { return meter.resource == resource; });
}

bool Account::covers(const Object& object) const {
  return meters_resource(object.resource) && in_every_scope(*quota, object);
}

Amounts Account::measure(const Object& object) const {
  Amounts amounts(meters.size());
  if (!in_every_scope(*quota, object)) return amounts;
  for (std::size_t index = 0; index < meters.size(); ++index) amounts[index] = meters[index].measure(object);
  return amounts;
}

std::string Account::unspecified(const PodSpec& spec) const {
  std::vector<std::string> missing;
  for (const Meter& meter : meters)
    if (const auto names = meter.containers_without_amount(spec); !names.empty())
      missing.push_back(fmt::format("{} for: {}", meter.key, join(names, ",")));
  return missing.empty() ? "" : "must specify " + join(missing, "; ");
}

std::vector<const Account*> Totals::accounts(std::string_view ns) const {
  const auto* shares = find_in(shares_, ns);
  if (shares == nullptr) return ns.empty() ? std::vector<const Account*>() : selecting({});
  std::vector<const Account*> found;
  found.reserve(shares->size());
  for (const Share& share : *shares)
    if (!share.account->is_draft) found.push_back(share.account);
  return found;
}

std::vector<const Account*> Totals::selecting(const Labels& labels) const {
  std::vector<const Account*> found;
  for (const auto& [key, account] : accounts_) {
    if (!account.quota->is_shared()) break;
    if (account.quota->selects(labels)) found.push_back(&account);
  }
  return found;
}

void Totals::charge(std::string_view ns, const Object* stored, Reservations::OfName held, int sign) {
  if (stored == nullptr && held.empty()) return;
  if (const auto* shares = find_in(shares_, ns))
    for (const Share& share : *shares) charge_share(share, stored, held, sign);
}

// A name is charged the most of its stored object and its reservations, since only one of them can be stored.
void Totals::charge_share(const Share& share, const Object* stored, Reservations::OfName held, int sign) {
  Account& account = *share.account;
  if (!account.meters_resource((stored != nullptr ? *stored : *held.front().object).resource)) return;
  const bool stored_counts = stored != nullptr && in_every_scope(*account.quota, *stored);
  if (stored_counts) account.revision = ++revision_;
  ++looked_at_;
  for (std::size_t index = 0; index < account.meters.size(); ++index) {
    const Meter& meter = account.meters[index];
    const Quantity own = stored_counts ? meter.measure(*stored) : Quantity();
    if (!own.is_zero())
      for (Usage* usage : {share.usage, &account.total}) apply(usage->stored[index], own, sign);
    if (held.empty()) continue;
    Quantity most = own;
    for (const Reservation& reservation : held)
      if (in_every_scope(*account.quota, *reservation.object))
        most = std::max(most, meter.measure(*reservation.object));
    if (most > own)
      for (Usage* usage : {share.usage, &account.total}) apply(usage->reserved[index], most - own, sign);
  }
}

void Totals::join(Account& account, std::string_view ns) {
  const Share share{&account, &account.members.emplace(ns, no_usage(account)).first->second};
  auto& shares = shares_.find(ns)->second;
  const auto order = [](const Share& one) {
    return std::pair(one.account->quota->is_shared(), std::string_view(one.account->quota->name));
  };
  shares.insert(
      std::partition_point(shares.begin(), shares.end(), [&](const Share& one) { return order(one) < order(share); }),
      share);
  account.revision = ++revision_;

  std::set<std::string_view> resources;
  for (const Meter& meter : account.meters) resources.insert(meter.resource);
  const bool any_held = reservations_.any_in(ns);
  for (const std::string_view resource : resources)
    for (const ObjectPtr& object : state_.in(resource, ns))
      charge_share(share, object.get(), any_held ? reservations_.of(*object) : Reservations::OfName(), 1);
  reservations_.for_each_in(ns, [&](Reservations::OfName held) {
    const Object& object = *held.front().object;
    if (state_.find(object.resource, ns, object.name) == nullptr) charge_share(share, nullptr, held, 1);
  });
}

void Totals::remove_share(const Account& account, std::string_view ns) {
  std::erase_if(shares_.find(ns)->second, [&](const Share& share) { return share.account == &account; });
}

void Totals::leave(Account& account, std::string_view ns) {
  remove_share(account, ns);
  const auto member = account.members.find(ns);
  for (std::size_t index = 0; index < account.meters.size(); ++index) {
    account.total.stored[index] -= member->second.stored[index];
    account.total.reserved[index] -= member->second.reserved[index];
  }
  account.members.erase(member);
  account.revision = ++revision_;
}

void Totals::update_membership(Account& account, std::string_view ns, const Labels& labels) {
  const bool belongs = account.quota->selects(labels);
  if (belongs != account.members.contains(ns)) belongs ? join(account, ns) : leave(account, ns);
}

void Totals::close(Accounts& accounts, const Key& key) {
  Account* account = find_in(accounts, key);
  if (account == nullptr) return;
  for (const auto& [ns, usage] : account->members) remove_share(*account, ns);
  if (account == counting_) counting_ = nullptr;
  accounts.erase(key);
}

void Totals::refresh_quota(const ObjectPtr& old, const ObjectPtr& now) {
  const Key key{(now ? now : old)->ns, (now ? now : old)->name};
  const std::shared_ptr<const Quota> quota(now, as<Quota>(now));
  const auto keeps_count = [&](Accounts& accounts) {
    Account* known = find_in(accounts, key);
    if (known == nullptr || !quota || !counts_alike(*known->quota, *quota)) return false;
    known->quota = quota;
    known->revision = ++revision_;
    return true;
  };
  if (keeps_count(drafts_)) return;
  close(drafts_, key);
  if (keeps_count(accounts_)) return;
  if (!quota || !quota->is_shared()) close(accounts_, key);
  if (!quota) return;

  Account& account = (quota->is_shared() ? drafts_ : accounts_)[key] = Account::open(quota);
  account.is_draft = quota->is_shared();
  account.is_draft ? count_on() : join(account, quota->ns);
}

std::vector<std::string> Totals::possible_members(const Quota& quota) const {
  std::vector<std::string> names;
  if (quota.selects({})) {
    // It takes in even a namespace whose object is absent.
    for (const auto& [ns, shares] : shares_) names.push_back(ns);
  } else if (quota.namespace_selector) {
    for (const Namespace* ns : state_.candidates_for(*quota.namespace_selector)) names.push_back(ns->name);
  }
  return names;
}

void Totals::count_on() {
  for (looked_at_ = 0; !drafts_.empty() && looked_at_ < slice_; ++looked_at_) {
    if (counting_ == nullptr) {
      counting_ = &drafts_.begin()->second;
      uncounted_ = possible_members(*counting_->quota);
    }
    if (!uncounted_.empty()) {
      const std::string& ns = uncounted_.back();
      if (shares_.contains(ns)) update_membership(*counting_, ns, state_.namespace_labels(ns));
      uncounted_.pop_back();
      continue;
    }
    auto counted = drafts_.extract({"", std::exchange(counting_, nullptr)->quota->name});
    close(accounts_, counted.key());
    counted.mapped().is_draft = false;
    counted.mapped().revision = ++revision_;
    accounts_.insert(std::move(counted));
  }
}

void Totals::refresh_namespace(std::string_view ns, bool relabelled) {
  const auto entry = shares_.find(ns);
  if (!state_.knows_namespace(ns) && !reservations_.any_in(ns)) {
    if (entry == shares_.end()) return;
    while (!entry->second.empty()) leave(*entry->second.back().account, ns);
    shares_.erase(entry);
    return;
  }
  if (entry == shares_.end()) {
    shares_.emplace(ns, std::vector<Share>());
  } else if (!relabelled) {
    return;
  }
  const Labels& labels = state_.namespace_labels(ns);
  for (auto& [key, account] : accounts_) {
    if (!account.quota->is_shared()) break;
    update_membership(account, ns, labels);
  }
  for (auto& [key, draft] : drafts_) update_membership(draft, ns, labels);
}

}  // namespace allot
