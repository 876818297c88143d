#include "quota/ledger/totals.h"

#include <algorithm>

#include "admission/kinds/cluster/namespace.h"
#include "admission/kinds/pods/device_class.h"

namespace allot {
namespace {

using Stage = Account::Stage;

// In the steps of a slice, each of which is about one key of one object.
constexpr std::size_t work_per_share = 30;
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

std::pair<const Account*, const Level*> Totals::locate(const Quota& quota) const {
  const Quota* root = quota.is_share() ? find_ancestry(state_, quota).root : &quota;
  const Account* account = root != nullptr ? find(key_of(*root)) : nullptr;
  const Level* level = account != nullptr ? account->find(quota.ref()) : nullptr;
  return {level != nullptr ? account : nullptr, level};
}

Totals::Memberships Totals::memberships(std::string_view ns) const {
  const auto* placings = find_in(placings_, ns);
  if (placings == nullptr) return ns.empty() ? Memberships() : selecting({});
  Memberships found;
  found.reserve(placings->size());
  for (const auto& [account, member] : *placings)
    if (account->stage == Stage::binding) found.push_back({account, member->level, member});
  return found;
}

Totals::Memberships Totals::selecting(const Labels& labels) const {
  Memberships found;
  cluster_quotas_.for_each_candidate(labels, [&](const Account* account) {
    if (account->stage == Stage::binding && account->quota().selects(labels))
      found.push_back({account, account->place(labels).level, nullptr});
  });
  std::sort(found.begin(), found.end(),
            [](const Membership& a, const Membership& b) { return a.root().name < b.root().name; });
  return found;
}

std::size_t Totals::work_in(std::string_view ns) const {
  std::size_t work = 0;
  if (const auto* placings = find_in(placings_, ns))
    for (const Placing& placing : *placings)
      work += 2 + placing.member->usage.size() + placing.account->quota().scopes.size();
  return work;
}

void Totals::charge(const Object& subject, const std::optional<Charge>& stored, Reservations::OfName held, int sign) {
  if (!stored && held.empty()) return;
  if (const auto* placings = find_in(placings_, subject.ns))
    for (const auto& [account, member] : *placings)
      if (account->stage != Stage::retired) account->charge(*member, subject, stored, held, sign);
}

void Totals::await(const std::string& ns, const Groups::Change& change) {
  if (const auto* placings = find_in(placings_, ns))
    for (const auto& [account, member] : *placings) {
      if (account->stage == Stage::retired) continue;
      account->await(*member, change.before, -1);
      account->await(*member, change.after, 1);
    }
}

void Totals::count_in_slices(std::size_t slice) {
  slice_ = slice;
  for (const auto& [key, job] : jobs_)
    if (!accounts_.contains(key)) not_yet_binding_.insert(key);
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
    if (member != nullptr && member->counting) spent_ += account->count(ns, *member, slice_ - spent_);
    if (member == nullptr || !member->counting) job.uncounted.pop_back();
  } else if (!job.retired.empty()) {
    Account& account = *job.retired.back();
    spent_ += work_per_namespace;
    if (account.members().empty())
      job.retired.pop_back();
    else
      leave(account, std::string(account.members().begin()->first));
  } else if (!job.draft) {
    if (!std::exchange(job.changed, false)) {
      not_yet_binding_.erase(key);
      return false;
    }
    begin_draft(key, job);
  } else if (!job.grown) {
    if (const auto work = job.draft->grow(state_)) {
      spent_ += *work > 0 ? work_per_share + *work : 0;
      return true;
    }
    job.grown = true;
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
  job = {.draft = std::make_unique<Account>(std::shared_ptr<const Quota>(object, quota), books_, now_)};
  spent_ += 10 * quota->hard.size();
}

bool Totals::find_next_member(Job& job) {
  Account& draft = *job.draft;
  const LabelSelector* selector = selector_of(draft);
  const auto consider = [&](const std::string& ns) {
    if (placings_.contains(ns) && draft.find_member(ns) == nullptr)
      update_membership(draft, ns, state_.namespace_labels(ns));
  };
  if (!draft.quota().is_shared()) {
    consider(draft.quota().ns);
    return false;
  }
  if (selector == nullptr) return false;
  if (const Namespace* ns = state_.next_candidate(*selector, job.search)) {
    consider(ns->name);
    return true;
  }
  if (selector->needed_label() != nullptr) return false;
  // It also takes in a namespace whose object is absent.
  const std::string last = job.last_known.value_or("");
  const auto stored = state_.namespace_after(last);
  const auto reserved = books_.reservations.namespace_after(last);
  job.last_known = stored && reserved ? std::min(stored, reserved) : std::max(stored, reserved);
  if (job.last_known) consider(*job.last_known);
  return job.last_known.has_value();
}

void Totals::promote(const Key& key, Job& job) {
  std::unique_ptr<Account>& binding = accounts_[key];
  if (binding) retire(std::move(binding), job);
  binding = std::move(job.draft);
  binding->stage = Stage::binding;
  binding->serial = ++policy_revision_;
  if (stage_observer_) stage_observer_(*binding);
  not_yet_binding_.erase(key);
  for (const auto& [ref, edited] : std::exchange(job.edited, {}))
    if (edited) binding->lower_limits(*as<Quota>(edited), now_);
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
  if (stage_observer_) stage_observer_(*account);
  job.retired.push_back(std::move(account));
}

void Totals::leave(Account& account, std::string_view ns) {
  std::erase_if(placings_.find(ns)->second, [&](const Placing& placing) { return placing.account == &account; });
  account.leave(ns);
}

void Totals::update_membership(Account& account, std::string_view ns, const Labels& labels) {
  const bool belongs = account.quota().is_shared() ? account.quota().selects(labels) : account.quota().ns == ns;
  const bool is_member = account.find_member(ns) != nullptr;
  if (is_member && !belongs) leave(account, ns);
  if (!belongs) return;
  Tree::Place place = account.place(labels);
  spent_ += place.comparisons;
  if (is_member) return account.move(ns, std::move(place));

  const Key key = key_of(account.quota());
  const Account* last = account.stage == Stage::draft ? find(key) : nullptr;
  const Member* known = last != nullptr ? find_in(last->members(), ns) : nullptr;
  const bool holds = known != nullptr && !known->counting && last->metering().counts_like(account.metering()) &&
                     last->budget_meters() == account.budget_meters();
  Member& member = account.join(ns, std::move(place), holds ? known : nullptr);
  if (!holds) job_for(key).uncounted.emplace_back(&account, ns);

  auto& placings = placings_.find(ns)->second;
  const auto is_before = [&](const Placing& placing) { return order_of(*placing.account) < order_of(account); };
  placings.insert(std::partition_point(placings.begin(), placings.end(), is_before), {&account, &member});
}

void Totals::follow_namespace(std::string_view ns, bool relabelled) {
  auto known = placings_.find(ns);
  if (!state_.knows_namespace(ns) && !books_.reservations.any_in(ns)) {
    if (known == placings_.end()) return;
    while (!known->second.empty()) leave(*known->second.back().account, ns);
    placings_.erase(known);
    return;
  }
  if (known != placings_.end() && !relabelled) return;
  if (known == placings_.end()) known = placings_.emplace(ns, std::vector<Placing>()).first;

  const Labels& labels = state_.namespace_labels(ns);
  std::set<Account*> concerned;
  for (const Placing& placing : known->second)
    if (placing.account->quota().is_shared() && placing.account->stage != Stage::retired)
      concerned.insert(placing.account);
  cluster_quotas_.for_each_candidate(labels, [&](Account* account) { concerned.insert(account); });
  std::set<Key> keys;
  for (Account* account : concerned) {
    update_membership(*account, ns, labels);
    keys.insert(key_of(account->quota()));
  }
  for (const Key& key : keys) work_on(key);
}

// The draft under way may have the older version too, so it is lowered when it comes to bind.
void Totals::lower_limits(const Key& key, const Quota& quota) {
  if (auto* account = find_in(accounts_, key)) (*account)->lower_limits(quota, now_);
  if (Job& job = job_for(key); job.draft) job.edited[quota.ref()] = state_.share(quota.resource, quota.ns, quota.name);
}

void Totals::follow_quota(const Quota* before, const Quota* after) {
  if (before != nullptr && after != nullptr && before->has_same_terms(*after)) return;
  const Quota& quota = after != nullptr ? *after : *before;
  if (quota.is_share()) {
    for (const Quota* version : {before, after}) {
      const Quota* parent = version != nullptr ? find_parent(state_, *version) : nullptr;
      // One that stands in the wrong namespace must not cost the tree anything.
      const Quota* root =
          parent != nullptr && parent->division.shares_from == quota.ns ? find_ancestry(state_, *parent).root : nullptr;
      if (root == nullptr) continue;
      mark_changed(key_of(*root));
      if (version == after) lower_limits(key_of(*root), *after);
      work_on(key_of(*root));
    }
    return;
  }

  const Key key = key_of(quota);
  Job& job = job_for(key);
  job.changed = after != nullptr;
  if (after != nullptr) lower_limits(key, *after);
  if (after == nullptr) {
    if (job.draft) retire(std::move(job.draft), job);
    if (auto closed = accounts_.extract(key)) retire(std::move(closed.mapped()), job);
    ++policy_revision_;
  }
  work_on(key);
}

void Totals::follow_policy(const ObjectPtr& before, const ObjectPtr& after) {
  const Object& subject = after ? *after : *before;
  if (as<Quota>(before) != nullptr || as<Quota>(after) != nullptr)
    return follow_quota(as<Quota>(before), as<Quota>(after));
  if (!subject.ns.empty()) return;

  std::set<Key> outdated;
  if (subject.resource == Node::resource_name) {
    for (const Account* account : pooled_)
      if (account->is_outdated_by(subject.name)) outdated.insert(key_of(account->quota()));
  } else if (subject.resource == DeviceClass::resource_name) {
    const auto name_of = [](const ObjectPtr& one) {
      return as<DeviceClass>(one) != nullptr ? as<DeviceClass>(one)->extended_resource : "";
    };
    if (name_of(before) != name_of(after)) count_anew();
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

void Totals::count_anew() {
  for (const auto& [key, account] : accounts_) mark_changed(key);
  for (auto& [key, job] : jobs_) job.changed = true;
  count_on();
}

}  // namespace allot
