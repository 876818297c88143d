#include "server/webhook/rules/cache/trust.h"

#include <algorithm>

#include "admission/kinds/cluster/limit_range.h"
#include "admission/kinds/cluster/namespace.h"
#include "admission/kinds/cluster/service.h"
#include "admission/kinds/pods/pod.h"
#include "admission/kinds/storage/claim.h"
#include "admission/known_kinds.h"
#include "admission/policy/quota.h"

namespace allot {
namespace {

using Need = WatchHealth::Need;

Need need_for(std::string_view resource) {
  for (const std::string_view name :
       {Pod::resource_name, Service::resource_name, Claim::resource_name, Namespace::resource_name,
        Quota::resource_name, Quota::cluster_resource_name, Quota::share_resource_name, LimitRange::resource_name})
    if (name == resource) return Need::essential;
  return Need::optional;
}

}  // namespace

void Trust::add(const std::string& resource) {
  watches_.try_emplace(resource, resource, need_for(resource), is_always_watched(resource), patience_);
}

void Trust::reassess(Instant now, State& state) {
  bool tried_all = !watches_.empty();
  caught_up_ = true;
  doubtful_ = false;
  current_until_ = Instant::max();
  for (auto& [resource, watch] : watches_) {
    if (watch.gives_up_waiting(now)) interrupt(resource);
    tried_all = tried_all && watch.is_tried();
    if (watch.is_essential()) {
      caught_up_ = caught_up_ && !watch.is_behind();
      doubtful_ = doubtful_ || watch.is_failing();
      if (watch.current_until() < current_until_) {
        current_until_ = watch.current_until();
        stalest_ = resource;
      }
      if (!watch.is_listed() && watch.is_failing()) stalest_ = resource;
    }
    if (Coverage coverage = watch.coverage(now); coverage != state.coverage(resource)) {
      state.set_coverage(resource, std::move(coverage));
      ++coverage_changes_;
    }
  }

  const bool is_stale = now >= current_until_;
  if (tried_all_ && std::exchange(said_stale_, is_stale) != is_stale) {
    if (is_stale)
      notes_.error("not ready, and not reserving, since the watch of {} stays broken", stalest_);
    else
      notes_.info("ready again: every watch works");
  }
  tried_all_ = tried_all_ || tried_all;
}

Trust::Currency Trust::currency(Instant now) const {
  return !tried_all_ || now >= current_until_ ? Currency::stale : doubtful_ ? Currency::doubtful : Currency::current;
}

bool Trust::is_only_listing(Instant now) const {
  return std::all_of(watches_.begin(), watches_.end(), [&](const auto& entry) {
    const WatchHealth& watch = entry.second;
    return !watch.is_essential() || now < watch.current_until() || watch.is_listing_again(now);
  });
}

void Trust::retry_now() {
  for (const auto& [resource, watch] : watches_)
    if (!watch.is_open()) interrupt(resource);
}

std::string Trust::why_stale() const {
  const WatchHealth* watch = find_in(watches_, stalest_);
  if (watch != nullptr && watch->is_failing()) return watch->cause();
  return tried_all_ ? "the API server has given no sign that the watch of " + stalest_ + " lives"
                    : "still reading the cluster";
}

Trust::Versions Trust::versions_to_hand_over() const {
  Versions versions;
  for (const auto& [resource, watch] : watches_) versions[resource] = watch.version_to_hand_over();
  return versions;
}

// A kind that is not watched yet will be listed before it counts.
void Trust::require_versions(const Versions& versions, Instant now) {
  for (const auto& [resource, version] : versions)
    if (WatchHealth* watch = find(resource)) {
      watch->require_version(version, now);
      caught_up_ = caught_up_ && !(watch->is_essential() && watch->is_behind());
    }
}

void Trust::require_lists(Instant now) {
  caught_up_ = false;
  for (auto& [resource, watch] : watches_) {
    watch.require_list(now);
    interrupt(resource);
  }
}

}  // namespace allot
