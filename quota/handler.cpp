#include "quota/handler.h"

#include <fmt/core.h>

#include <algorithm>

#include "admission/objects/pod.h"
#include "admission/objects/service.h"
#include "quota/room.h"
#include "quota/scope.h"

namespace allot {
namespace {

using Accounts = std::vector<const Account*>;

constexpr std::chrono::seconds owner_patience{2};
constexpr std::size_t max_reservations_per_name = 1000;

// Subresources are ignored, except a resize. Any other update of a pod can only move it between scopes.
bool is_quota_matter(const Review& review) {
  if (!review.is_write() || review.ns.empty()) return false;
  if (!review.subresource.empty()) return review.subresource == "resize" && review.pod_spec && review.old_object;
  return !review.old_object || !review.pod_spec || changes_scope(*review.old_object, *review.object);
}

bool grows(const Object& old, const Object& now) {
  const auto keys = keys_used_by(now);
  return std::any_of(keys.begin(), keys.end(), [&](const std::string& key) {
    const Meter meter(key);
    return meter.measure(now) > meter.measure(old);
  });
}

bool enters_quota(const Accounts& accounts, const Object& old, const Object& now) {
  return std::any_of(accounts.begin(), accounts.end(),
                     [&](const Account* one) { return one->covers(now) && !one->covers(old); });
}

Verdict check_specified(const Accounts& accounts, const Review& review) {
  std::vector<std::string> denials;
  for (const Account* account : accounts) {
    if (!review.pod_spec || !account->covers(*review.object)) continue;
    if (const std::string missing = account->unspecified(*review.pod_spec); !missing.empty())
      denials.push_back(fmt::format("failed quota: {}: {}", account->quota->name, missing));
  }
  return Verdict::deny(std::move(denials));
}

// Stored usage refuses for good. Reservations may yet come to nothing, so they only make a write wait.
Verdict check_room(const Accounts& accounts, const Write& write, bool may_wait) {
  std::vector<std::string> denials;
  std::string delay;
  for (const Account* account : accounts) {
    if (!account->covers(write.object)) continue;
    Room room = find_room(*account, write);
    if (room.fit == Room::Fit::exceeded)
      denials.push_back(std::move(room.message));
    else if (delay.empty())
      delay = std::move(room.message);
  }
  if (denials.empty() && !delay.empty() && may_wait) return Verdict::retry(std::move(delay), Verdict::Action::wait);
  return Verdict::deny(std::move(denials));
}

Verdict reserve(Ledger& ledger, const QuotaSettings& settings, const Review& review, const Context& context) {
  if (context.role == Role::follower)
    return Verdict::retry("the allot replica that keeps the quota ledger did not answer; try again",
                          Verdict::Action::forward);
  if (context.role == Role::paused)
    return Verdict::retry("no allot replica keeps the quota ledger just now; try again", Verdict::Action::wait);

  const Reservations& open = ledger.reservations();
  if (open.size() >= settings.max_reservations || open.of(*review.object).size() >= max_reservations_per_name)
    return Verdict::retry(fmt::format(
        "too many allowed writes are not stored yet (the limits are {} in all and {} for one name); try again",
        settings.max_reservations, max_reservations_per_name));
  // A controller whose writes something else refuses would otherwise fill the quota with its retries.
  if (const auto oldest = open.oldest_of(review.object->owner); oldest && context.now - *oldest >= owner_patience)
    return Verdict::retry(
        "an earlier write for this object's owner was allowed but not stored, so another admission "
        "check may be refusing it; try again");
  // An old object without a version, which only a review typed by hand has, is settled by any stored version.
  ledger.reserve(review.object, review.old_object ? review.old_object->resource_version : 0, context.now);
  return Verdict::allow();
}

std::optional<std::string> why_uncounted(const State& state, const QuotaSettings& settings, std::string_view resource) {
  if (!settings.is_sent(resource)) return fmt::format("{} is not among allot's --counted-resources", resource);
  const Coverage& coverage = state.coverage(resource);
  return coverage.level == Coverage::Level::unavailable ? std::optional(coverage.reason) : std::nullopt;
}

}  // namespace

bool QuotaSettings::is_sent(std::string_view resource) const {
  return !counted || resource == Pod::resource_name || resource == Claim::resource_name ||
         resource == Service::resource_name || counted->contains(resource);
}

std::optional<std::string> why_unenforced(const State& state, const QuotaSettings& settings, const Meter& meter) {
  if (meter.what == Meter::What::nothing) return "Kubernetes counts nothing under this key";
  if (auto reason = why_uncounted(state, settings, meter.resource)) return reason;
  const std::string& lasting = state.coverage(meter.resource).reason;
  return lasting.empty() ? std::nullopt : std::optional(lasting);
}

Verdict judge_quota(const State& state, Ledger& ledger, const QuotaSettings& settings, const Review& review,
                    const Context& context) {
  if (!is_quota_matter(review)) return Verdict::allow();
  const Object& object = *review.object;
  const Object* old = review.old_object.get();
  const Accounts accounts = ledger.totals().accounts(review.ns);
  const bool under_quota = std::any_of(accounts.begin(), accounts.end(), [&](const Account* account) {
    return (settings.enforce_resource_quota || account->quota->is_shared()) &&
           account->meters_resource(object.resource);
  });
  if (under_quota && context.synced)
    if (Verdict verdict = check_specified(accounts, review); !verdict.allowed()) return verdict;

  const bool consumes = old == nullptr || grows(*old, object) || enters_quota(accounts, *old, object);
  if (!consumes && !changes_scope(*old, object)) return Verdict::allow();
  // Outside enforce mode no write is ever delayed, so none is reserved.
  const bool enforcing = context.mode == Mode::enforce;
  if (!context.synced)
    return enforcing ? Verdict::retry("allot is still reading the cluster; try again", Verdict::Action::wait)
                     : Verdict::allow();
  if (consumes)
    if (Verdict verdict = check_limited(settings.limited, accounts, object); !verdict.allowed()) return verdict;
  if (!under_quota) return Verdict::allow();

  if (const auto reason = why_uncounted(state, settings, object.resource))
    return Verdict::warn({fmt::format("the quota on {} is not enforced by allot: {}", object.resource, *reason)});
  if (state.coverage(object.resource).level == Coverage::Level::syncing)
    return enforcing ? Verdict::retry(fmt::format("allot is still counting {}; try again", object.resource),
                                      Verdict::Action::wait)
                     : Verdict::allow();

  const Write write{object, old, state.find(object.resource, object.ns, object.name), ledger.reservations().of(object)};
  Verdict verdict = check_room(accounts, write, enforcing);
  if (!verdict.allowed() || !enforcing || review.dry_run || context.role == Role::alone) return verdict;
  return reserve(ledger, settings, review, context);
}

}  // namespace allot
