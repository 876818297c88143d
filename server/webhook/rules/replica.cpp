#include "server/webhook/rules/replica.h"

#include <algorithm>

#include "admission/kinds/cluster/namespace.h"
#include "server/webhook/rules/reporting/notices.h"

namespace allot {
namespace {

using namespace std::chrono_literals;
using Currency = Trust::Currency;

constexpr std::size_t counting_slice = 2000;

// A quota is promised to hold one window after it is made, so a cache may not be stale for longer.
Duration patience_for(const std::optional<Replica::Options>& options) {
  return options ? std::clamp<Duration>(options->leadership.commit_window, 5s, 30s) : Duration();
}

}  // namespace

Replica::Replica(JudgeSettings settings, std::optional<Options> options)
    : judge_(std::move(settings), options ? Judge::Use::cache : Judge::Use::served),
      home_(options ? options->home : ""),
      trust_(patience_for(options), notes_),
      synced_(!options),
      reports_(judge_, {.home = home_, .wakes = options && options->wakes}) {
  if (!options) return;
  judge_.ledger.count_in_slices(0);
  cache_.emplace(judge_, trust_, notes_, options->seed);
  leadership_.emplace(options->leadership, judge_.ledger, trust_, notes_);
  plugin_known_ = !options->probes_plugin;
  cache_->want_also(options->resources);
  judge_.state.observe([this](const ObjectPtr& old, const ObjectPtr& updated) { follow(old, updated); });
}

void Replica::follow(const ObjectPtr& old, const ObjectPtr& updated) {
  if (!synced_) return;
  notice(judge_.ledger.totals(), judge_.state, old, updated, notes_);
  const auto* before = as<Node>(old);
  const auto* after = as<Node>(updated);
  if (before != after &&
      (before == nullptr || after == nullptr || before->labels != after->labels || before->taints != after->taints))
    ++node_changes_;
}

// Nothing is counted until all is listed, and readiness then means that every quota binds.
bool Replica::tick(Instant now, WallTime wall) {
  judge_.advance_to(wall);
  std::erase_if(next_turn_, [&](const auto& entry) { return entry.second < now; });
  std::erase_if(just_allowed_, [&](const auto& entry) { return now - entry.second.back().at > 2s; });
  if (!in_cluster()) return judge_.ledger.totals().is_counting();

  cache_->choose_kinds(now);
  trust_.reassess(now, judge_.state);
  if (role(now) != Role::paused && silent_leader_.until <= now) led_at_ = now;
  if (synced_) reports_.tick(role(now) == Role::leader ? leadership_->term_number() : 0, now);
  if (!counting_began_ && plugin_known_ && trust_.has_tried_all()) {
    counting_began_ = true;
    judge_.ledger.count_in_slices(counting_slice);
  }
  judge_.ledger.count_on();
  if (counting_began_ && !synced_ && !judge_.ledger.totals().is_counting_first()) {
    synced_ = true;
    notes_.info("the cache is in step with the cluster");
  }
  return counting_began_ && judge_.ledger.totals().is_counting();
}

std::optional<std::string> Replica::unfit(Instant now) const {
  if (in_cluster() && trust_.currency(now) == Currency::stale) return trust_.why_stale();
  return synced_ ? std::nullopt : std::optional<std::string>("still reading the cluster");
}

// A status names the namespace of the allot that wrote it. If that namespace was deleted since, so was that allot.
bool Replica::has_run_before() const {
  const Object* home = judge_.state.find(Namespace::resource_name, "", home_);
  if (home == nullptr) return false;
  // Parsing every status would take too long under the lock, and a false match only makes the first leader wait.
  const std::string writer = home->uid.to_string();
  const ObjectStore& quotas = judge_.state.in(Quota::cluster_resource_name, "");
  return std::any_of(quotas.begin(), quotas.end(), [&](const ObjectPtr& object) {
    return as<Quota>(object) != nullptr && as<Quota>(object)->status.find(writer) != std::string::npos;
  });
}

Leadership::Step Replica::next_lease_step(Instant now) {
  const bool fit = !unfit(now);
  if (fit && !has_run_before_ && leadership_->may_be_first_start()) has_run_before_ = has_run_before();
  const bool is_listing = !fit && synced_ && trust_.is_only_listing(now);
  Leadership::Step step = leadership_->next(now, {fit, has_run_before_.value_or(false), is_listing});
  trust_.reassess(now, judge_.state);
  return step;
}

std::optional<std::pair<std::string, Poll>> Replica::next_poll(Instant now) {
  auto next = leadership_->next_poll(!unfit(now));
  if (next) next->second.refusals = reports_.refusals().take();
  return next;
}

void Replica::on_poll(Poll poll, Instant now) {
  leadership_->on_poll(poll, now);
  for (Refusal& refusal : poll.refusals) reports_.refusals().add(std::move(refusal));
}

// While the API server's metrics cannot be read, the last answer stands.
void Replica::on_plugin_probed(std::optional<bool> is_on, const std::string& cause) {
  bool& enforces = judge_.settings.quota.enforce_resource_quota;
  const bool is_first = !std::exchange(plugin_known_, true);
  if (!is_on && !is_first) return;
  const bool wanted = !is_on.value_or(false);
  if (std::exchange(enforces, wanted) == wanted && !is_first) return;
  ++surroundings_revision_;
  if (!enforces)
    notes_.info("deferring ResourceQuota to the API server, whose own plugin is on");
  else
    notes_.info("enforcing ResourceQuota: {}",
                is_on ? "the API server's own plugin is off" : "the API server's metrics cannot be read: " + cause);
}

void Replica::on_registration(Registration registration) {
  if (registration == registration_) return;
  if (!registration.edit.empty() && registration.edit != registration_.edit) notes_.error("{}", registration.edit);
  registration_ = std::move(registration);
  ++surroundings_revision_;
}

Surroundings Replica::surroundings() const {
  const Object* home = judge_.state.find(Namespace::resource_name, "", home_);
  return {.mode = judge_.settings.mode,
          .registration = registration_,
          .home = home_,
          .home_uid = home != nullptr ? home->uid : Uid(),
          .revision = surroundings_revision_ + trust_.coverage_changes(),
          .node_changes = node_changes_};
}

}  // namespace allot
