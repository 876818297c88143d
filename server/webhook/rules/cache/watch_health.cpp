#include "server/webhook/rules/cache/watch_health.h"

#include <algorithm>
#include <limits>

#include "admission/kinds/cluster/service.h"
#include "admission/kinds/pods/pod.h"
#include "admission/kinds/storage/claim.h"
#include "quota/keys/counted_keys.h"

namespace allot {
namespace {

using namespace std::chrono_literals;
using WatchAction = WatchHealth::Step::Action;

// A cache that has not reached the last leader's version by then lists anew.
constexpr Duration catch_up_patience = 1s;
constexpr std::chrono::seconds shortest_watch = 2s;
constexpr std::chrono::seconds watch_when_stale = 1s;
// The API server ends a call after 60 s.
constexpr Duration longest_first_page = 65s;
// A leader that cannot make a required list in this time lets another replica try.
constexpr Duration patience_for_required_list = 5min;

constexpr Duration first_retry = 200ms;
constexpr Duration longest_retry = 5s;
constexpr Duration longest_retry_in_outage = 1s;

// These kinds use quota, and have no say in which limits bind a write.
bool is_only_usage(std::string_view resource) {
  return resource == Pod::resource_name || resource == Service::resource_name || resource == Claim::resource_name;
}

}  // namespace

WatchHealth::WatchHealth(std::string resource, Need need, bool has_known_path, Duration patience)
    : resource_(std::move(resource)), need_(need), patience_(patience), must_discover_(!has_known_path) {}

// The API server need not send bookmarks, so a quiet watch shows that it lives only by ending on time. After trouble
// the next watch is short, to give that proof soon.
WatchHealth::Step WatchHealth::next(Instant now, double jitter) {
  began_ = now;
  opened_.reset();
  listing_ = false;
  if (must_clear_) return {WatchAction::clear};
  if (must_discover_) return {WatchAction::discover};
  if (must_list_ || needs_list()) {
    listing_ = true;
    // Nothing is reserved until a required list is done. So old usage can pass no quota, and the replica stays ready.
    if (needs_list() && is_only_usage(resource_) && pages_prove_ && now < current_until())
      list_trusted_until_ = now + longest_first_page;
    return {WatchAction::list};
  }
  const Duration span = need_ == Need::optional ? std::max<Duration>(patience_, 30s) : patience_;
  const auto usual = std::chrono::round<std::chrono::seconds>(span * (0.4 + 0.2 * jitter));
  auto length = trouble_ == Trouble::none ? std::max(usual, shortest_watch) : shortest_watch;
  if (now >= current_until()) length = watch_when_stale;
  progressed_ = false;
  return watch_ = {WatchAction::watch, reached_, length, length + std::min<Duration>(span / 2, 5s)};
}

// What a process reads on waking from a freeze may be as old as the watch.
void WatchHealth::prove(Instant now) {
  heard_ = opened_ ? std::min(now, *opened_ + watch_.limit) : now;
  trouble_ = Trouble::none;
  cause_.clear();
  failed_with_.reset();
  list_trusted_until_ = Instant::min();
  pages_prove_ = true;
}

// A built-in kind that was once served cannot go away, whatever discovery says.
void WatchHealth::on_discovered(Found found, std::string cause, Instant now) {
  must_discover_ = found != Found::served;
  if (found == Found::served) {
    if (is_absent()) must_list_ = true;
    return;
  }
  cause_ = std::move(cause);
  if (is_built_in(resource_) && (listed_ || need_ == Need::essential)) {
    trouble_ = Trouble::failing;
    return;
  }
  must_clear_ = !is_absent();
  trouble_ = found == Found::absent ? Trouble::not_served : Trouble::not_countable;
  if (!must_clear_) on_cleared(now);
}

// A kind that is not served has no objects, so an emptied cache counts as listed.
void WatchHealth::on_cleared(Instant now) {
  must_clear_ = false;
  must_list_ = true;
  listed_ = need_ == Need::essential ? std::optional(began_) : std::nullopt;
  heard_ = now;
  must_reach_ = newest_ = reached_ = 0;
}

// Each page of a long list keeps a current cache current. The pages of a list that had to start again do not.
void WatchHealth::on_page(Instant now) {
  if (pages_prove_ && listed_ && now < current_until()) heard_ = now;
}

void WatchHealth::on_listed(ResourceVersion version, Instant now) {
  listing_ = must_list_ = false;
  listed_ = began_;
  prove(now);
  reached_ = version;
  // Versions go back if etcd is restored. A list is the present in any case, so nothing newer is left to wait for.
  newest_ = std::min(newest_, reached_);
  if (began_ > must_reach_since_) must_reach_ = 0;
}

void WatchHealth::on_opened(Instant now) { opened_ = now; }

void WatchHealth::on_event(ResourceVersion version, Instant now) {
  if (version <= reached_) return;
  reached_ = version;
  progressed_ = true;
  prove(now);
}

bool WatchHealth::on_ended(Instant now) {
  const bool on_time = opened_ && now - *opened_ >= Duration(watch_.length) * 3 / 4;
  if (on_time) prove(now);
  must_list_ = must_list_ || (!on_time && may_be_pruned(resource_));
  opened_.reset();
  return on_time || (progressed_ && now - began_ >= 1s);
}

void WatchHealth::on_failure(const Failure& failure) {
  const bool went_silent = failure.timed_out && opened_;
  if (listing_) pages_prove_ = false;
  list_trusted_until_ = Instant::min();
  // An API server that starts gives several statuses in turn, and each new one is a sign of progress.
  const bool is_outage = failure.status == 0 || failure.status == 429 || failure.status == 503;
  const bool is_repeated = std::exchange(failed_with_, failure.status) == failure.status;
  retry_step_ = std::min(is_repeated ? 2 * retry_step_ : first_retry,
                         is_outage && is_essential() ? longest_retry_in_outage : longest_retry);
  opened_.reset();
  listing_ = false;
  // Writes to a forbidden kind come to pass unreserved, so it must not count again while it is still catching up.
  must_list_ = must_list_ || went_silent || failure.status == 410 || failure.status == 403 || failure.status == 504;
  // A proxy can answer 404 too, so only discovery shows that a kind is gone.
  must_discover_ = must_discover_ || (failure.status == 404 && !(is_built_in(resource_) && need_ == Need::essential));
  if (failure.status == 410) return;
  const Trouble trouble = failure.status == 403 ? Trouble::forbidden : Trouble::failing;
  if (std::exchange(trouble_, trouble) != trouble) cause_ = failure.message;
}

Duration WatchHealth::retry_pause(double jitter) const {
  return std::chrono::duration_cast<Duration>(retry_step_ * (1 + jitter) / 2);
}

bool WatchHealth::is_listing_again(Instant now) const {
  return listed_ &&
         ((listing_ && pages_prove_) || (needs_list() && now < must_list_after_ + patience_for_required_list));
}

void WatchHealth::require_version(ResourceVersion version, Instant now) {
  must_reach_ = is_absent() && need_ != Need::essential ? 0 : version;
  must_reach_since_ = now;
}

void WatchHealth::require_list(Instant now) { must_list_after_ = now + Duration(1); }

bool WatchHealth::gives_up_waiting(Instant now) {
  if (reached_ >= must_reach_ || now - must_reach_since_ <= catch_up_patience || must_list_after_ > must_reach_since_)
    return false;
  require_list(now);
  return true;
}

// A watch that is failing or listing needs no further list.
bool WatchHealth::on_lag(Instant now) {
  if (trouble_ != Trouble::none || listing_ || now < next_list_for_lag_) return false;
  next_list_for_lag_ = now + patience_;
  return must_list_ = true;
}

// An open watch is trusted until it should have ended, provided that the watch before it was sound.
Instant WatchHealth::current_until() const {
  if (!listed_) return Instant::min();
  const Instant watch_ends = opened_ && trouble_ == Trouble::none ? *opened_ + watch_.limit : Instant::min();
  return std::max({heard_ + patience_, watch_ends, list_trusted_until_});
}

Coverage WatchHealth::coverage(Instant now) const {
  if (is_essential()) return {listed_ ? Coverage::Level::complete : Coverage::Level::syncing};
  const bool is_stale = now >= current_until();
  if (trouble_ == Trouble::not_countable || (trouble_ == Trouble::forbidden && is_stale))
    return {Coverage::Level::unavailable, cause_};
  // A kind that is not served may come back at any moment, and its writes must then wait until it is counted.
  if (trouble_ == Trouble::not_served || (is_stale && is_failing())) return {Coverage::Level::syncing, cause_};
  return {is_behind() || is_stale ? Coverage::Level::syncing : Coverage::Level::complete};
}

// Without the list that follows a crash, no version is known to cover the last leader's writes.
ResourceVersion WatchHealth::version_to_hand_over() const {
  return needs_list() && listed_ ? std::numeric_limits<ResourceVersion>::max() : std::max(newest_, must_reach_);
}

}  // namespace allot
