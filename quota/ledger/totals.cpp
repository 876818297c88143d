#include "quota/ledger/totals.h"

#include <algorithm>

#include "admission/kinds/cluster/namespace.h"
#include "admission/kinds/pods/device_class.h"

namespace allot {
namespace {

using Stage = Account::Stage;

// In the steps of a slice, each of which is about one key of one object.
constexpr std::size_t work_per_share = 100;
constexpr std::size_t work_per_namespace = 30;

Totals::Key key_of(const Quota& quota) { return {quota.ns, quota.name}; }

auto order_of(const Account& account) {
  return std::pair(account.quota().is_shared(), std::string_view(account.quota().name));
}

const LabelSelector* selector_of(const Account& account) {
  const auto& selector = account.quota().namespace_selector;
  return selector ? &*selector : nullptr;
}

}  // namespace

const Account* Totals::find(const Key& key) const {
  const auto* found = find_in(accounts_, key);
  return found != nullptr ? found->get() : nullptr;
}

std::pair<const Account*, const Tier*> Totals::locate(const Quota& quota) const {
  const Quota* root = quota.is_share() ? find_ancestry(state_, quota).root : &quota;
  const Account* account = root != nullptr ? find(key_of(*root)) : nullptr;
  const Tier* tier = account != nullptr ? account->find(quota.ref()) : nullptr;
  return {tier != nullptr ? account : nullptr, tier};
}

Totals::Memberships Totals::memberships(std::string_view ns) const {
  const auto* entries = find_in(entries_, ns);
  if (entries == nullptr) return ns.empty() ? Memberships() : selecting({});
  Memberships found;
  found.reserve(entries->size());
  for (const auto& [account, member] : *entries)
    if (account->stage == Stage::binding) found.push_back({account, member->tier, member});
  return found;
}

std::vector<Standing> Totals::standings(std::string_view ns) const {
  std::vector<Standing> found;
  for (const Membership& membership : memberships(ns)) found.push_back(membership.standing());
  return found;
}

Totals::Memberships Totals::selecting(const Labels& labels) const {
  Memberships found;
  cluster_quotas_.for_each_candidate(labels, [&](const Account* account) {
    if (account->stage == Stage::binding && account->quota().selects(labels))
      found.push_back({account, account->place(labels).tier, nullptr});
  });
  std::sort(found.begin(), found.end(),
            [](const Membership& a, const Membership& b) { return a.root().name < b.root().name; });
  return found;
}

std::size_t Totals::work_in(std::string_view ns) const {
  std::size_t work = 0;
  if (const auto* entries = find_in(entries_, ns))
    for (const Entry& entry : *entries) work += 2 + entry.member->usage.size() + entry.account->quota().scopes.size();
  return work;
}

void Totals::charge(std::string_view ns, const Object* stored, Reservations::OfName held, int sign) {
  if (stored == nullptr && held.empty()) return;
  if (const auto* entries = find_in(entries_, ns))
    for (const auto& [account, member] : *entries)
      if (account->stage != Stage::retired) account->charge(*member, stored, held, sign, state_);
}

Totals::Job& Totals::job_for(const Key& key) {
  const auto [job, is_new] = jobs_.try_emplace(key);
  if (is_new) turns_.push_back(key);
  return job->second;
}

void Totals::mark_changed(const Key& key) { job_for(key).changed = true; }

// Gives a change one slice at once, which is all that most need.
void Totals::work_on(const Key& key) {
  const auto job = jobs_.find(key);
  if (job == jobs_.end()) return;
  for (spent_ = 0; spent_ < slice_; ++spent_) {
    if (step(key, job->second)) continue;
    jobs_.erase(job);
    turns_.erase(std::prev(std::find(turns_.rbegin(), turns_.rend(), key).base()));
    return;
  }
}

void Totals::count_on() {
  for (spent_ = 0; !turns_.empty() && spent_ < slice_; ++spent_) {
    if (step(turns_.front(), jobs_.find(turns_.front())->second)) continue;
    jobs_.erase(turns_.front());
    turns_.pop_front();
  }
  if (turns_.empty()) return;
  turns_.push_back(turns_.front());
  turns_.pop_front();
}

// False if there was nothing left to do.
bool Totals::step(const Key& key, Job& job) {
  if (!job.uncounted.empty()) {
    const auto& [account, ns] = job.uncounted.back();
    Member* member = account->find_member(ns);
    if (member != nullptr && member->counting)
      spent_ += account->count(ns, *member, state_, reservations_, slice_ - spent_);
    if (member == nullptr || !member->counting) job.uncounted.pop_back();
  } else if (!job.retired.empty()) {
    Account& account = *job.retired.back();
    spent_ += work_per_namespace;
    if (account.members().empty())
      job.retired.pop_back();
    else
      leave(account, std::string(account.members().begin()->first));
  } else if (!job.draft) {
    if (!std::exchange(job.changed, false)) return false;
    begin_draft(key, job);
  } else if (!job.grown) {
    spent_ += job.draft->quota().division.shares_from.empty() ? 0 : work_per_share;
    job.grown = !job.draft->grow(state_);
    if (!job.grown) return true;
    if (const LabelSelector* selector = selector_of(*job.draft)) cluster_quotas_.add(*selector, job.draft.get());
    if (job.draft->metering().has_pool_keys()) pooled_.insert(job.draft.get());
  } else if (!job.searched) {
    spent_ += work_per_namespace;
    job.searched = !find_next_member(job);
  } else {
    promote(key, job);
  }
  return true;
}

void Totals::begin_draft(const Key& key, Job& job) {
  const ObjectPtr object =
      state_.share(key.first.empty() ? Quota::cluster_resource_name : Quota::resource_name, key.first, key.second);
  const auto* quota = as<Quota>(object);
  if (quota == nullptr) return;
  job = {.draft = std::make_unique<Account>(std::shared_ptr<const Quota>(object, quota), state_, now_, minor_)};
  spent_ += 10 * quota->hard.size();
}

bool Totals::find_next_member(Job& job) {
  Account& draft = *job.draft;
  const LabelSelector* selector = selector_of(draft);
  const auto consider = [&](const std::string& ns) {
    if (entries_.contains(ns) && draft.find_member(ns) == nullptr)
      update_membership(draft, ns, state_.namespace_labels(ns));
    return true;
  };
  if (!draft.quota().is_shared()) return !consider(draft.quota().ns);
  if (selector == nullptr) return false;
  if (const Namespace* ns = state_.next_candidate(*selector, job.search)) return consider(ns->name);
  if (selector->needed_label() != nullptr) return false;
  // It also takes in a namespace whose object is absent.
  const std::string last = job.last_known.value_or("");
  const auto stored = state_.namespace_after(last);
  const auto reserved = reservations_.namespace_after(last);
  job.last_known = stored && reserved ? std::min(stored, reserved) : std::max(stored, reserved);
  return job.last_known && consider(*job.last_known);
}

void Totals::promote(const Key& key, Job& job) {
  std::unique_ptr<Account>& binding = accounts_[key];
  if (binding) retire(std::move(binding), job);
  binding = std::move(job.draft);
  binding->stage = Stage::binding;
  binding->serial = ++policy_revision_;
  if (binding->valid_until() <= now_)
    job.changed = true;
  else if (binding->valid_until() != WallTime::max())
    expiries_.emplace(binding->valid_until(), key);
}

void Totals::retire(std::unique_ptr<Account> account, Job& job) {
  if (const LabelSelector* selector = selector_of(*account)) cluster_quotas_.remove(*selector, account.get());
  pooled_.erase(account.get());
  expiries_.erase({account->valid_until(), key_of(account->quota())});
  std::erase_if(job.uncounted, [&](const auto& one) { return one.first == account.get(); });
  account->stage = Stage::retired;
  job.retired.push_back(std::move(account));
}

void Totals::leave(Account& account, std::string_view ns) {
  std::erase_if(entries_.find(ns)->second, [&](const Entry& entry) { return entry.account == &account; });
  account.leave(ns);
}

void Totals::update_membership(Account& account, std::string_view ns, const Labels& labels) {
  const bool belongs = account.quota().is_shared() ? account.quota().selects(labels) : account.quota().ns == ns;
  if (account.find_member(ns) != nullptr) return belongs ? account.move(ns, labels) : leave(account, ns);
  if (!belongs) return;

  const Key key = key_of(account.quota());
  const Account* last = account.stage == Stage::draft ? find(key) : nullptr;
  const Member* known = last != nullptr ? find_in(last->members(), ns) : nullptr;
  const bool holds = known != nullptr && !known->counting && last->metering().counts_like(account.metering());
  Member& member = account.join(ns, labels, holds ? &known->usage : nullptr);
  if (!holds) job_for(key).uncounted.emplace_back(&account, ns);

  auto& entries = entries_.find(ns)->second;
  const auto is_before = [&](const Entry& entry) { return order_of(*entry.account) < order_of(account); };
  entries.insert(std::partition_point(entries.begin(), entries.end(), is_before), {&account, &member});
}

void Totals::follow_namespace(std::string_view ns, bool relabelled) {
  auto known = entries_.find(ns);
  if (!state_.knows_namespace(ns) && !reservations_.any_in(ns)) {
    if (known == entries_.end()) return;
    while (!known->second.empty()) leave(*known->second.back().account, ns);
    entries_.erase(known);
    return;
  }
  if (known != entries_.end() && !relabelled) return;
  if (known == entries_.end()) known = entries_.emplace(ns, std::vector<Entry>()).first;

  const Labels& labels = state_.namespace_labels(ns);
  std::set<Account*> concerned;
  for (const Entry& entry : known->second)
    if (entry.account->quota().is_shared() && entry.account->stage != Stage::retired) concerned.insert(entry.account);
  cluster_quotas_.for_each_candidate(labels, [&](Account* account) { concerned.insert(account); });
  std::set<Key> keys;
  for (Account* account : concerned) {
    update_membership(*account, ns, labels);
    keys.insert(key_of(account->quota()));
  }
  for (const Key& key : keys) work_on(key);
}

void Totals::follow_quota(const Quota* old, const Quota* now) {
  if (old != nullptr && now != nullptr && old->has_same_terms(*now)) return;
  const Quota& quota = now != nullptr ? *now : *old;
  if (quota.is_share()) {
    for (const Quota* version : {old, now}) {
      const auto& ref = version != nullptr ? version->division.parent : std::nullopt;
      const Quota* parent = ref ? as<Quota>(state_.find(ref->resource, ref->ns, ref->name)) : nullptr;
      // One that stands in the wrong namespace must not cost the tree anything.
      const Quota* root =
          parent != nullptr && parent->division.shares_from == quota.ns ? find_ancestry(state_, *parent).root : nullptr;
      if (root == nullptr) continue;
      mark_changed(key_of(*root));
      work_on(key_of(*root));
    }
    return;
  }

  const Key key = key_of(quota);
  Job& job = job_for(key);
  job.changed = now != nullptr;
  if (now == nullptr) {
    if (job.draft) retire(std::move(job.draft), job);
    if (auto closed = accounts_.extract(key)) retire(std::move(closed.mapped()), job);
    ++policy_revision_;
  }
  work_on(key);
}

void Totals::follow_policy(const ObjectPtr& old, const ObjectPtr& now) {
  const Object& subject = now ? *now : *old;
  if (as<Quota>(old) != nullptr || as<Quota>(now) != nullptr) return follow_quota(as<Quota>(old), as<Quota>(now));
  if (!subject.ns.empty()) return;

  std::set<Key> outdated;
  if (subject.resource == Node::resource_name) {
    for (const Account* account : pooled_)
      if (account->is_outdated_by(subject.name, state_)) outdated.insert(key_of(account->quota()));
  } else if (subject.resource == DeviceClass::resource_name) {
    const auto name_of = [](const ObjectPtr& one) {
      return as<DeviceClass>(one) != nullptr ? as<DeviceClass>(one)->extended_resource : "";
    };
    if (name_of(old) == name_of(now)) return;
    for (const auto& [key, account] : accounts_) outdated.insert(key);
    for (const auto& [key, job] : jobs_) outdated.insert(key);
  }
  for (const Key& key : outdated) mark_changed(key);
  if (!outdated.empty()) count_on();
}

void Totals::advance_to(WallTime now) {
  now_ = now;
  for (; !expiries_.empty() && expiries_.begin()->first <= now; expiries_.erase(expiries_.begin()))
    mark_changed(expiries_.begin()->second);
  // Anyone can name a node that does not exist, and only a new count forgets one.
  for (const Account* account : pooled_)
    if (account->nodes_remembered() > forget_nodes_past_) {
      forget_nodes_past_ += account->nodes_remembered() / 8;
      mark_changed(key_of(account->quota()));
    }
  count_on();
}

void Totals::set_minor_version(int minor) {
  if (std::exchange(minor_, minor) == minor) return;
  for (const auto& [key, account] : accounts_) mark_changed(key);
  for (auto& [key, job] : jobs_) job.changed = true;
  count_on();
}

}  // namespace allot
