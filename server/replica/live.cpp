#include "server/replica/live.h"

#include "admission/objects/kinds.h"
#include "server/system/log.h"

namespace allot {

using Trouble = Watch::Trouble;

Live::Live(JudgeSettings settings, std::optional<Duration> patience)
    : judge(std::move(settings)), patience_(patience), synced_(!patience) {
  if (in_cluster()) judge.state.set_default_coverage({Coverage::Level::syncing});
}

Role Live::role(Instant now) const {
  if (!in_cluster()) return Role::alone;
  if (now >= tenure.owns_from && now < tenure.owns_until && caught_up_ && !broken_) return Role::owner;
  return tenure.owner_address.empty() ? Role::paused : Role::follower;
}

std::optional<std::string> Live::unfit() const {
  if (broken_ || synced_) return broken_;
  return "still reading the cluster";
}

Coverage Live::coverage_of(const Watch& watch, bool given_up) const {
  using Level = Coverage::Level;
  if (watch.essential) return {watch.listed ? Level::complete : Level::syncing};
  if (watch.trouble == Trouble::not_countable || (watch.trouble == Trouble::forbidden && (given_up || !watch.listed)))
    return {Level::unavailable, watch.cause};
  // A kind that is not served may come back at any moment, and its writes must then wait until it is counted.
  if (watch.trouble == Trouble::not_served || given_up) return {Level::syncing, watch.cause};
  return {watch.is_behind() ? Level::syncing : Level::complete};
}

void Live::reassess(Instant now) {
  bool all_tried = plugin_known;
  std::optional<std::string> broken;
  std::string_view broken_resource;
  caught_up_ = true;
  for (const auto& [resource, watch] : watches) {
    const bool failing = watch.trouble == Trouble::failing || watch.trouble == Trouble::forbidden;
    const bool given_up = failing && now - watch.troubled_since > patience_.value_or(Duration());
    if (watch.essential && (given_up || (failing && !watch.listed)) && !broken) {
      broken = watch.cause;
      broken_resource = resource;
    }
    if (watch.essential && watch.is_behind()) caught_up_ = false;
    if (!watch.listed && (watch.essential || (watch.trouble == Trouble::none && is_always_watched(resource))))
      all_tried = false;

    Coverage coverage = coverage_of(watch, given_up);
    const Coverage& before = judge.state.coverage(resource);
    if (coverage.level == before.level && coverage.reason == before.reason) continue;
    judge.state.set_coverage(resource, std::move(coverage));
    ++coverage_changes_;
  }
  if (synced_ && broken.has_value() != broken_.has_value()) {
    if (broken)
      log::error("not ready, and not reserving, since the watch of {} stays broken", broken_resource);
    else
      log::info("ready again: every watch works");
  }
  broken_ = std::move(broken);
  if (!synced_ && all_tried && !watches.empty()) {
    synced_ = true;
    log::info("the cache is in step with the cluster");
  }
}

void Live::notice_resource(std::string_view resource, Instant now) {
  const Watch* watch = find_in(watches, resource);
  if (watch == nullptr || watch->trouble != Trouble::not_served || now - last_notice_ < std::chrono::milliseconds(500))
    return;
  last_notice_ = now;
  watch->interrupt();
}

}  // namespace allot
