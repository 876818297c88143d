#include "server/webhook/rules/reporting/waking/wake_queue.h"

#include <algorithm>
#include <array>

#include "admission/json/writer.h"

namespace allot {
namespace {

using namespace std::chrono_literals;

constexpr Duration between_passes = 250ms;
constexpr Duration model_lasts = 60s;
constexpr Duration first_wake_backoff = 1s;
constexpr Duration longest_wake_backoff = 60s;
// A step is one dry run under a small quota. The pause keeps a team's dry runs to a small part of the lock's time.
constexpr std::size_t steps_per_pass_slice = 50;
constexpr std::size_t keys_per_step = 32;
constexpr Duration pause_per_pass_step = 100us;

bool share_a_quota(const Totals& totals, const std::string& one, const std::string& other) {
  if (one == other) return true;
  const Totals::Memberships others = totals.memberships(other);
  for (const Membership& membership : totals.memberships(one))
    if (membership.root().is_shared() && std::any_of(others.begin(), others.end(), [&](const Membership& its) {
          return its.account == membership.account;
        }))
      return true;
  return false;
}

}  // namespace

std::string WakeJob::patch(WallTime now) const {
  return json_object([&](JsonWriter& out) {
    out.object("metadata", [&] { out.member("uid", workload->uid.to_string()); });
    out.object("status", [&] {
      out.objects("conditions", std::array{Workload::wake_condition}, [&](std::string_view type) {
        out.member("type", type);
        if (does == Does::remove_condition) return out.member("$patch", "delete");
        out.member("status", "True");
        out.member("reason", "TryAgain");
        out.member("message", "allot found room under the quotas for the next pod. It removes this condition shortly.");
        out.member("lastTransitionTime", format_timestamp(now));
      });
    });
  });
}

void ModelJob::run() {
  for (auto& [workload, pod] : workloads) pod = NextPod::model(excerpt->facts(), *workload);
  excerpt.reset();
}

bool WakeQueue::FreeRoom::has_grown_since(const FreeRoom& earlier) const {
  return reported != earlier.reported ||
         !std::equal(amounts.begin(), amounts.end(), earlier.amounts.begin(), earlier.amounts.end(), std::less_equal());
}

void WakeQueue::Waiter::forget_last_wake() {
  room_at_wake.reset();
  backoff = {};
}

WakeQueue::WakeQueue(Judge& judge)
    : judge_(judge), counts_(judge.facts, [this](const PodCounts::News& news) { on_count(news); }) {
  judge_.state.observe([this](const ObjectPtr& before, const ObjectPtr& after) { follow(before, after); });
}

void WakeQueue::follow(const ObjectPtr& before, const ObjectPtr& after) {
  counts_.follow(before, after);
  const auto has_condition = [](const Workload* one) {
    return one != nullptr && one->has_wake_condition && can_be_woken(*one);
  };
  if (has_condition(as<Workload>(before))) with_condition_.erase(key_of(*before));
  if (!has_condition(as<Workload>(after))) return;
  with_condition_.insert(key_of(*after));
  if (term_ != 0) remove_condition_later(key_of(*after));
}

void WakeQueue::remove_condition_later(const Key& key) {
  writes_.add({key, WakeJob::Does::remove_condition}, party_of(key).in_background(), ticked_at_ + condition_lasts);
}

void WakeQueue::tick(std::uint64_t term, Instant now) {
  ticked_at_ = now;
  if (std::exchange(term_, term) == term || term == 0) return;
  term_began_ = now;
  for (const Key& key : with_condition_) remove_condition_later(key);
}

void WakeQueue::leave_line(Waiter& waiter) {
  if (waiter.line)
    lines_.at(*waiter.line).waiting.erase(waiter.place);
  else
    settling_.erase(waiter.place);
  waiter.line.reset();
}

void WakeQueue::on_count(const PodCounts::News& news) {
  const Key key = key_of(*news.workload);
  if (news.lacking == 0) {
    if (auto served = waiters_.extract(key)) leave_line(served.mapped());
    return;
  }
  const auto [at, is_new] = waiters_.try_emplace(key);
  Waiter& waiter = at->second;
  const bool is_stateful = news.workload->type == Workload::Type::stateful_set;
  // A StatefulSet's next pod has another name and other claims, and its controller may wait for reasons of its own.
  if (!is_new && (waiter.workload->revision != news.workload->revision || (news.has_gained && is_stateful))) {
    waiter.refused = Waiter::Refused::no;
    waiter.pod.reset();
    waiter.model_at = Instant::min();
    waiter.forget_last_wake();
  }
  waiter.workload = news.workload;
  waiter.lacking = news.lacking;
  if (!is_new && !news.has_gained) return;
  if (!is_new) leave_line(waiter);
  waiter.forget_last_wake();
  waiter.not_before = Instant::min();
  waiter.place = {ticked_at_, news.workload->resource_version, key};
  settling_.insert(waiter.place);
}

void WakeQueue::on_refused(const Review& review) {
  const std::string name = review.workload.substr(review.workload.find('/') + 1);
  for (auto at = waiters_.lower_bound({review.ns, name, ""});
       at != waiters_.end() && at->second.workload->ns == review.ns && at->second.workload->name == name; ++at) {
    Waiter& waiter = at->second;
    if (waiter.workload->uid != review.object->owner) continue;
    waiter.refused = Waiter::Refused::yes;
    if (review.object->weight() > Allowance::usual_bytes) continue;
    waiter.pod.emplace(review);
    waiter.model_at = Instant::max();
    waiter.forget_last_wake();
  }
}

// A refusal names the Deployment or the CronJob, and the names of its ReplicaSets or Jobs start with that name.
void WakeQueue::add_refusal(const Refusal& refusal) {
  if (refusal.key.mode != Mode::enforce || !refusal.uid) return;
  const std::string name = refusal.key.workload.substr(refusal.key.workload.find('/') + 1);
  constexpr int most_to_look_at = 32;
  auto at = waiters_.lower_bound({refusal.key.ns, name, ""});
  for (int left = most_to_look_at; left > 0 && at != waiters_.end(); --left, ++at) {
    const Workload& workload = *at->second.workload;
    if (workload.ns != refusal.key.ns || !workload.name.starts_with(name)) break;
    if (workload.uid == refusal.uid || workload.owner == refusal.uid) at->second.refused = Waiter::Refused::yes;
  }
}

void WakeQueue::line_up_settled(Instant now) {
  constexpr int most_at_once = 200;
  for (int left = most_at_once; left > 0 && !settling_.empty(); --left) {
    if (std::get<Instant>(*settling_.begin()) > now - settling) break;
    Place place = std::move(settling_.extract(settling_.begin()).value());
    const Party party = party_of(std::get<Key>(place));
    const LineKey line_key(party.team, party.team.empty() ? party.ns : "");
    waiters_.at(std::get<Key>(place)).line = line_key;
    lines_[line_key].waiting.insert(std::move(place));
    passes_.add(line_key, {line_key.first, line_key.second});
  }
}

WakeQueue::FreeRoom WakeQueue::free_room(const std::string& ns) const {
  FreeRoom room;
  for (const QuotaView& view : judge_.viewer.paths(judge_.ledger.totals().memberships(ns))) {
    const QuotaView::Room under_one = view.room();
    for (const auto& [key, amount] : under_one.available) room.amounts.push_back(amount);
  }
  if (!judge_.settings.quota.enforce_resource_quota)
    for (const ObjectPtr& quota : judge_.state.in(Quota::resource_name, ns))
      room.reported = std::max(room.reported, quota->resource_version);
  return room;
}

// Whether it deserves a wake, if it were alone.
bool WakeQueue::is_ready(const Key& key, Waiter& waiter, Instant now) {
  using Refused = Waiter::Refused;
  const std::string& ns = waiter.workload->ns;
  const bool is_first_look = std::exchange(waiter.seen_in_term, term_) != term_;
  if (waiter.refused == Refused::no && judge_.ledger.totals().work_in(ns) == 0) return false;
  if (is_first_look && waiter.refused == Refused::no && std::get<Instant>(waiter.place) <= term_began_)
    waiter.refused = Refused::presumably;
  if (now >= waiter.model_at) {
    waiter.model_at = now + model_lasts;
    to_model_.add(key, party_of(key));
  }
  if (!waiter.pod) return false;
  if (!waiter.pod->fits(judge_, now)) {
    waiter.refused = Refused::yes;
    waiter.forget_last_wake();
    return false;
  }
  return waiter.refused != Refused::no && now >= waiter.not_before &&
         (!waiter.room_at_wake || free_room(ns).has_grown_since(*waiter.room_at_wake));
}

// Returns when to go on, or nothing if the line is empty. Room may come free in the middle of a pass, after those that
// have waited longest were looked at. So the first workload that is ready only starts a pass that serves.
std::optional<Instant> WakeQueue::go_on_with_pass(Line& line, Instant now) {
  if (line.waiting.empty()) return std::nullopt;
  std::size_t steps = 0;
  auto at = line.last_seen ? line.waiting.upper_bound(*line.last_seen) : line.waiting.begin();
  while (at != line.waiting.end() && steps < steps_per_pass_slice) {
    const Key& key = std::get<Key>(*at);
    line.last_seen = *at++;
    steps += 1 + judge_.ledger.totals().work_in(std::get<0>(key)) / keys_per_step;
    if (!is_ready(key, waiters_.at(key), now)) continue;
    if (line.is_serving) {
      writes_.add({key, WakeJob::Does::wake}, party_of(key));
    } else {
      line.is_serving = true;
      line.last_seen.reset();
      at = line.waiting.begin();
    }
  }
  const Instant rested = now + pause_per_pass_step * static_cast<std::int64_t>(steps);
  if (at != line.waiting.end()) return rested;
  line.last_seen.reset();
  line.is_serving = false;
  return rested + between_passes;
}

// Together these workloads lack some number of pods. If there is room for that many of each one's pod, there is room
// for any mixture. If not, the waiter waits until the others have taken what they can.
bool WakeQueue::fits_beside_promises(const Waiter& waiter, Instant now) {
  std::vector<const NextPod*> pods{&*waiter.pod};
  std::int64_t lacking = waiter.pod->at_once();
  std::erase_if(promises_, [&](const auto& promise) {
    const Waiter* other = find_in(waiters_, promise.first);
    if (other == nullptr || other == &waiter || !other->pod || now >= promise.second) return true;
    if (!share_a_quota(judge_.ledger.totals(), waiter.workload->ns, other->workload->ns)) return false;
    if (!other->pod->fits(judge_, now)) return true;
    pods.push_back(&*other->pod);
    lacking += std::max(other->lacking, other->pod->at_once());
    return false;
  });
  const auto copies = static_cast<std::int32_t>(std::min<std::int64_t>(lacking, 1'000'000));
  return pods.size() == 1 ||
         std::all_of(pods.begin(), pods.end(), [&](const NextPod* pod) { return pod->fits(judge_, now, copies); });
}

std::optional<WakeJob> WakeQueue::make_job(const Key& key, WakeJob::Does does, Instant now) {
  if (does == WakeJob::Does::remove_condition) {
    if (!with_condition_.contains(key)) return std::nullopt;
    const auto& [ns, name, resource] = key;
    const ObjectPtr stored = judge_.state.share(resource, ns, name);
    return WakeJob{does, {stored, as<Workload>(stored)}};
  }
  Waiter* waiter = find_in(waiters_, key);
  if (waiter == nullptr || !is_ready(key, *waiter, now) || !fits_beside_promises(*waiter, now)) return std::nullopt;
  promises_[key] = now + promise_lasts;
  waiter->room_at_wake = free_room(waiter->workload->ns);
  waiter->backoff = std::clamp(2 * waiter->backoff, first_wake_backoff, longest_wake_backoff);
  waiter->not_before = now + waiter->backoff;
  return WakeJob{does, waiter->workload};
}

std::optional<WakeJob> WakeQueue::next(Instant now) {
  line_up_settled(now);
  if (const std::optional<LineKey> line_key = passes_.take(now)) {
    if (const std::optional<Instant> again = go_on_with_pass(lines_.at(*line_key), now))
      passes_.add(*line_key, {line_key->first, line_key->second}, *again);
    else
      lines_.erase(*line_key);
    passes_.finish(*line_key, WriteResult::Is::written, now);
  }
  return writes_.take_job(now, [&](const auto& item) { return make_job(item.first, item.second, now); });
}

void WakeQueue::on_done(const WakeJob& job, const WriteResult& result, Instant now) {
  const Key key = key_of(*job.workload);
  writes_.finish({key, job.does}, result.is, now);
  if (job.does != WakeJob::Does::wake) return;
  Waiter* waiter = find_in(waiters_, key);
  if (result.has_failed()) {
    promises_.erase(key);
    if (waiter != nullptr) waiter->room_at_wake.reset();
    return;
  }
  ++woken_[std::string(job.workload->kind())];
  if (waiter != nullptr && waiter->refused == Waiter::Refused::presumably) waiter->refused = Waiter::Refused::no;
}

std::optional<ModelJob> WakeQueue::next_to_model(Instant now) {
  constexpr int most_at_once = 32;
  if (to_model_.empty()) return std::nullopt;
  ModelJob job{std::make_unique<Excerpt>(judge_.state, judge_.ledger.totals(), judge_.settings)};
  for (int left = most_at_once; left > 0; --left) {
    const std::optional<Key> key = to_model_.take(now);
    if (!key) break;
    to_model_.finish(*key, WriteResult::Is::written, now);
    const Waiter* waiter = find_in(waiters_, *key);
    if (waiter == nullptr) continue;
    job.excerpt->add_namespace(judge_.state, judge_.ledger.totals(), waiter->workload->ns);
    job.workloads.emplace_back(waiter->workload, std::nullopt);
  }
  return job;
}

void WakeQueue::on_modelled(ModelJob job) {
  for (auto& [workload, pod] : job.workloads) {
    Waiter* waiter = find_in(waiters_, key_of(*workload));
    const bool is_wanted = waiter != nullptr && waiter->model_at != Instant::max() &&
                           waiter->workload->uid == workload->uid && waiter->workload->revision == workload->revision;
    if (is_wanted) waiter->pod = std::move(pod);
  }
}

}  // namespace allot
