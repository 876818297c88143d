#include "server/webhook/rules/cache/cache.h"

#include <algorithm>

#include "admission/kinds/cluster/namespace.h"
#include "admission/known_kinds.h"
#include "admission/policy/quota.h"

namespace allot {
namespace {

using namespace std::chrono_literals;

constexpr int objects_per_slice = 200;
constexpr int cost_of_change = 10;  // Changing an object takes as long as looking at this many.

// Of allot's kinds that are watched, only quotas have a status.
bool is_edit(const State& state, const ObjectPtr& object) {
  const auto* before = as<Quota>(state.find(object->resource, object->ns, object->name));
  const auto* after = as<Quota>(object);
  return before == nullptr || after == nullptr || before->uid != after->uid || before->generation != after->generation;
}

}  // namespace

Cache::Cache(Judge& judge, Trust& trust, Notes& notes, std::uint32_t seed)
    : judge_(judge), trust_(trust), notes_(notes), random_(seed) {
  judge_.state.set_default_coverage({Coverage::Level::syncing});
  judge_.state.observe([this](const ObjectPtr& old, const ObjectPtr& updated) { counted_.follow(old, updated); });
}

void Cache::want_also(const std::set<std::string>& resources) {
  if (resources == also_wanted_) return;
  also_wanted_ = resources;
  chosen_while_enforcing_.reset();
}

// The objects of a kind are read anew when its description changes.
void Cache::follow_descriptions(Instant now) {
  const Judge::Descriptions before = std::exchange(described_, judge_.descriptions());
  for (const Judge::Descriptions* side : {&before, &std::as_const(described_)})
    for (const auto& [resource, kind] : *side) {
      WatchHealth* watch = trust_.find(resource);
      if (watch == nullptr || (before.contains(resource) && before.at(resource) == judge_.describe(resource))) continue;
      watch->require_list(now);
      trust_.interrupt(resource);
    }
}

void Cache::choose_kinds(Instant now) {
  const QuotaSettings& settings = judge_.settings.quota;
  const bool is_news =
      std::exchange(chosen_while_enforcing_, settings.enforce_resource_quota) != settings.enforce_resource_quota;
  if (!counted_.take_changed() && !is_news && described_ == judge_.descriptions()) return;
  follow_descriptions(now);
  CountedKinds::Choice choice = counted_.choose(settings);
  choice.resources.insert(also_wanted_.begin(), also_wanted_.end());
  for (const auto& [resource, kind] : described_) choice.resources.insert(resource);

  std::vector<std::string> unwanted;
  for (const auto& [resource, watch] : trust_.watches())
    if (!choice.resources.contains(resource)) unwanted.push_back(resource);
  for (const std::string& resource : unwanted) {
    trust_.remove(resource);
    trust_.interrupt(resource);
    judge_.state.forget_coverage(resource);
  }
  // A kind whose informer is still removing its objects is started again by `is_done_with`.
  for (const std::string& resource : choice.resources)
    if (running_.insert(resource).second) {
      trust_.add(resource);
      to_start_.insert(resource);
    }
  wanted_ = std::move(choice.resources);
  judge_.state.set_default_coverage(
      choice.some_left_out ? Coverage{Coverage::Level::unavailable,
                                      fmt::format("quotas count more than {} kinds", CountedKinds::max_kinds)}
                           : Coverage{Coverage::Level::syncing});
  trust_.reassess(now, judge_.state);
}

std::optional<WatchHealth::Step> Cache::next_step(const std::string& resource, Instant now) {
  WatchHealth* watch = trust_.find(resource);
  return watch != nullptr ? std::optional(watch->next(now, std::uniform_real_distribution()(random_))) : std::nullopt;
}

Duration Cache::retry_pause(const std::string& resource) {
  const WatchHealth* watch = trust_.find(resource);
  return watch != nullptr ? watch->retry_pause(std::uniform_real_distribution()(random_)) : Duration();
}

bool Cache::is_done_with(const std::string& resource) {
  if (wanted_.contains(resource))
    trust_.add(resource);
  else
    running_.erase(resource);
  return !wanted_.contains(resource);
}

void Cache::report(std::string_view resource, Instant now, const std::function<void(WatchHealth&)>& event) {
  if (WatchHealth* watch = trust_.find(resource)) event(*watch);
  trust_.reassess(now, judge_.state);
}

void Cache::store(const ObjectPtr& object) {
  if (WatchHealth* watch = trust_.find(object->resource)) watch->on_object(object->resource_version);
  const Object* cached = judge_.state.find(object->resource, object->ns, object->name);
  const Object& fresh = *object;
  if (cached == nullptr || cached->resource_version != object->resource_version || cached->uid != object->uid ||
      typeid(*cached) != typeid(fresh) || may_be_pruned(object->resource) ||
      (as<Workload>(object) != nullptr && as<Workload>(object)->custom))
    judge_.state.put(object);
}

void Cache::on_event(std::string_view resource, const ObjectPtr& object, bool deleted, ResourceVersion version,
                     Instant now) {
  WatchHealth* watch = trust_.find(resource);
  if (watch == nullptr) return;
  if (object) {
    if (!deleted && may_be_pruned(resource) && is_edit(judge_.state, object)) watch->on_doubtful_edit();
    if (deleted)
      judge_.state.erase(resource, object->ns, object->name);
    else
      judge_.state.put(object);
    watch->on_object(version);
  }
  const bool was_amiss = watch->is_behind() || watch->is_failing() || now >= watch->current_until();
  watch->on_event(version, now);
  if (was_amiss) trust_.reassess(now, judge_.state);
}

bool Cache::sweep(std::string_view resource, Sweep& sweep) {
  State& state = judge_.state;
  for (int left = objects_per_slice; left > 0; --left) {
    const ObjectStore& store = state.in(resource, sweep.ns);
    if (const auto next = store.upper_bound(sweep.name); next != store.end()) {
      sweep.name = (*next)->name;
      if (std::binary_search(sweep.listed.begin(), sweep.listed.end(), (*next)->uid)) continue;
      state.erase(resource, sweep.ns, sweep.name);
      left -= cost_of_change;
    } else if (auto ns = state.namespace_after(sweep.ns)) {
      sweep.ns = std::move(*ns);
      sweep.name.clear();
    } else {
      return false;
    }
  }
  return true;
}

// Once the watch has passed the Namespace's version, the cache is at least as new as this copy.
void Cache::store_ahead(const ObjectPtr& ns) {
  if (trust_.find(Namespace::resource_name)->reached() < ns->resource_version &&
      judge_.state.find(ns->resource, "", ns->name) == nullptr)
    judge_.state.put(ns);
}

void Cache::restore(const ObjectPtr& whole) {
  const Object* cached = judge_.state.find(whole->resource, whole->ns, whole->name);
  if (cached != nullptr && cached->uid == whole->uid && cached->resource_version == whole->resource_version)
    judge_.state.put(whole);
}

void Cache::notice_resource(std::string_view resource, Instant now) {
  const WatchHealth* watch = trust_.find(resource);
  if (watch == nullptr || watch->trouble() != WatchHealth::Trouble::not_served || now - last_notice_ < 500ms) return;
  last_notice_ = now;
  trust_.interrupt(watch->resource());
}

bool Cache::scan_overdue(Instant made_before, Instant now, Scan& scan) {
  Ledger& ledger = judge_.ledger;
  for (int left = objects_per_slice; left > 0; --left) {
    const Reservations::OfName next = ledger.reservations().after(scan.last.get());
    if (next.empty()) return false;
    const Object& subject = *(scan.last = next.front().object);
    if (std::none_of(next.begin(), next.end(), [&](const Reservation& one) { return one.made < made_before; }))
      continue;
    left -= cost_of_change;
    WatchHealth* watch = trust_.find(subject.resource);
    for (const Reservation& reservation : std::vector(next.begin(), next.end())) {
      if (reservation.made >= made_before) continue;
      // A kind that is not being watched will be listed before it counts again, and that list has the write if any has.
      if (watch == nullptr || watch->is_absent() ||
          (reservation.awaited != 0 && watch->reached() >= reservation.awaited)) {
        ledger.release(reservation);
      } else if (reservation.awaited == 0) {
        const Object* last = scan.lookups.empty() ? nullptr : scan.lookups.back().overdue.back().object.get();
        if (last == nullptr || last->ns != subject.ns || last->resource != subject.resource)
          scan.lookups.emplace_back();
        Lookup& lookup = scan.lookups.back();
        lookup.overdue.push_back(reservation);
        lookup.by_list = lookup.by_list || reservation.type == Reservation::Type::unknown ||
                         lookup.overdue.size() > 4 + judge_.state.in(subject.resource, subject.ns).size() / 100;
      } else if (watch->on_lag(now)) {
        trust_.interrupt(subject.resource);
        notes_.warn("the watch of {} is silent about {}/{}, which is stored; listing again", subject.resource,
                    subject.ns, subject.name);
      }
    }
  }
  return true;
}

void Cache::settle(const Reservation& overdue, const Object* found) {
  const WatchHealth* watch = trust_.find(overdue.object->resource);
  judge_.ledger.settle(overdue, found, watch != nullptr ? watch->reached() : 0);
}

}  // namespace allot
