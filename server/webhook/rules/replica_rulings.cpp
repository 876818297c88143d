// The way of one review through a replica: whether it may be judged here, and who waits for what.

#include <algorithm>

#include "admission/kinds/cluster/namespace.h"
#include "admission/kinds/storage/claim.h"
#include "server/webhook/rules/replica.h"

namespace allot {
namespace {

using namespace std::chrono_literals;
using Action = Verdict::Action;
using Currency = Trust::Currency;
using Next = Ruling::Next;

// Every review is answered within the API server's timeout of 3 s.
constexpr Duration longest_wait = 1s;
constexpr Duration longest_forward = 1400ms;
constexpr Duration last_forward_ends = 2600ms;
// A controller waits only for what is about to happen: a write that the watch is bringing, or a standby taking over.
constexpr Duration controller_wait = 20ms;
constexpr Duration controller_wait_for_leader = 80ms;
constexpr Duration controller_forward = 700ms;

Verdict try_again(const Case& open, std::string message) {
  Verdict verdict = Verdict::retry(std::move(message));
  verdict.handler = "quota";
  verdict.client_retries = !open.review.is_from_controller();
  return verdict;
}

// The verdict on a paced review whose turn does not come in time. Only enforce mode refuses, and advice never does.
Verdict without_a_turn(const Judge& judge, const Case& open) {
  const Mode mode = mode_for(judge.state, judge.settings, open.review);
  if (mode == Mode::enforce && judge.is_metered(open.review))
    return try_again(open, "this namespace's quotas have so many keys that allot limits its rate of writes; try again");
  const Finding unjudged{.rule = Rule::not_judged,
                         .message = mode == Mode::enforce
                                        ? "this is not forecast, since its namespace's quotas have too many keys"
                                        : "this is not judged, since its namespace's quotas have too many keys",
                         .mode = mode};
  Verdict verdict;
  verdict.handler = "quota";
  (mode == Mode::enforce ? verdict.warnings : verdict.let_pass).push_back(unjudged);
  return verdict;
}

}  // namespace

Ruling Replica::rule(Case& open, Instant now, WallTime wall) {
  const Review& review = open.review;
  if (!in_cluster()) {
    judge_.advance_to(wall);
  } else if (auto referred = check_cache(open, now)) {
    return std::move(*referred);
  }
  if (auto paced = pace(open, now)) return std::move(*paced);
  // The advisers are asked again once the authorizer has answered them.
  if (open.advice && open.advice->action == Action::authorize)
    return {Next::authorize, *std::exchange(open.advice, std::nullopt)};
  if (!open.advice && judge_.needs_excerpt(review, open.weight))
    return ask_advisers(open, judge_.excerpt_for(review, open.rights), now);

  const bool labels_matter = open.namespace_unknown && !judge_.state.in(Quota::cluster_resource_name, "").empty();
  Context context{.now = now,
                  .role = role(now),
                  .synced = !labels_matter,
                  .rights = open.rights,
                  .name_is_taken = open.name_is_taken};
  if (in_cluster()) leadership_->begin_review(open.standby_session);
  Verdict verdict =
      open.advice ? judge_.finish(review, std::move(context), *open.advice) : judge_.judge(review, std::move(context));
  if (in_cluster()) reports_.on_verdict(review, verdict, wall);
  Leadership::Replication replication = in_cluster() ? leadership_->end_review() : Leadership::Replication();
  Ruling ruling = conclude(open, std::move(verdict), now);
  if (ruling.next == Next::answer && replication.ticket) {
    ruling.next = Next::confirm;
    ruling.ticket = *replication.ticket;
  } else if (ruling.next == Next::answer && !replication.carried.empty()) {
    ruling.next = Next::carry;
    ruling.carried.reservations = std::move(replication.carried);
  }
  return ruling;
}

// Nothing is judged from a stale cache. A cache that is only in doubt is used if the leader is out of reach.
std::optional<Ruling> Replica::check_cache(const Case& open, Instant now) {
  const bool is_stale = !synced_ || trust_.currency(now) == Currency::stale;
  const std::string leader =
      is_stale || trust_.currency(now) == Currency::doubtful ? leadership_->leader_address(now) : "";
  if (!leader.empty() && leader != open.unreachable && !open.forwarded && role(now) != Role::leader &&
      !leadership_->is_partitioned_from_leader(now))
    return forward(open, try_again(open, "allot's cache is not current; try again"), now);
  if (is_stale) return Ruling{Next::elsewhere, try_again(open, *unfit(now))};

  const Review& review = open.review;
  if (!open.namespace_asked && review.is_write() && !review.ns.empty() &&
      judge_.state.find(Namespace::resource_name, "", review.ns) == nullptr)
    return Ruling{Next::fetch_namespace};
  return std::nullopt;
}

// A review in a namespace with thousands of quota keys takes long under the lock. Such a namespace has the lock for
// about a hundredth of the time.
std::optional<Ruling> Replica::pace(const Case& open, Instant now) {
  constexpr std::size_t unpaced_steps = 1000;
  constexpr Duration pause_per_step = 10us;
  const Review& review = open.review;
  const std::size_t work = judge_.work_to_finish(review);
  if (work <= unpaced_steps || !in_cluster() || review.is_policy()) return std::nullopt;
  Instant& turn = next_turn_[review.ns];
  if (now < turn) {
    const Duration left = std::min(turn, open.started + 2 * longest_wait) - now;
    if (left > 0s && !(review.is_from_controller() && turn > open.started + controller_wait_for_leader))
      return Ruling{.next = Next::wait, .limit = left};
    return Ruling{Next::answer, without_a_turn(judge_, open)};
  }
  if (open.advice || !judge_.needs_excerpt(review, open.weight))
    turn = now + pause_per_step * static_cast<std::int64_t>(work);
  return std::nullopt;
}

// Workloads that were applied a moment ago count against the next one, though the watch has not shown them.
Ruling Replica::ask_advisers(const Case& open, std::unique_ptr<Excerpt> excerpt, Instant now) {
  if (const auto* recent = find_in(just_allowed_, open.review.ns))
    for (const auto& [workload, old_version, at] : *recent) {
      const Object* cached = judge_.state.find(workload->resource, workload->ns, workload->name);
      const bool is_shown = cached != nullptr && (old_version == 0 || cached->resource_version != old_version);
      if (!is_shown && now - at < 250ms && workload->name != open.review.name) excerpt->anticipate(workload);
    }
  // The verdict stands if the worker thread has no time for the excerpt.
  const Review& review = open.review;
  const bool must_be_judged = (review.pod_spec || as<Claim>(review.object) != nullptr) &&
                              mode_for(judge_.state, judge_.settings, review) == Mode::enforce;
  return {.next = Next::advise,
          .verdict = must_be_judged ? try_again(open, "allot is too busy for so large a review; try again")
                                    : Verdict::warn({{Rule::not_judged, "allot was too busy to advise on this"}}),
          .excerpt = std::move(excerpt)};
}

Ruling Replica::conclude(const Case& open, Verdict verdict, Instant now) {
  const Review& review = open.review;
  if (verdict.action == Action::authorize) return {Next::authorize, std::move(verdict)};
  if (verdict.action == Action::look_up) return {Next::look_up, std::move(verdict)};
  if (verdict.action == Action::forward) return forward(open, std::move(verdict), now);
  if (verdict.action == Action::wait) return wait(open, std::move(verdict), now);
  if (!verdict.allowed()) return {Next::answer, std::move(verdict)};
  if (!in_cluster()) {
    judge_.store(review);
    return {Next::answer, std::move(verdict)};
  }

  if (as<Workload>(review.object) != nullptr && open.advice && !review.dry_run &&
      review.object->weight() <= Allowance::usual_bytes) {
    constexpr std::size_t most_to_remember = 16;
    std::vector<Allowed>& recent = just_allowed_[review.ns];
    if (recent.size() == most_to_remember) recent.erase(recent.begin());
    recent.push_back({review.object, review.old_object ? review.old_object->resource_version : 0, now});
  }
  if (review.ns.empty() || open.advice) cache_->notice_resource(review.resource, now);
  if (leadership_->is_guessing(now) && review.object && !judge_.ledger.reservations().of(*review.object).empty()) {
    verdict.warnings.push_back({Rule::not_judged,
                                "allot has just crashed, and by --after-crash=admit it judged this without the writes "
                                "that were in flight, so the quota may be passed"});
    verdict.handler = "quota";
  }
  return {Next::answer, std::move(verdict)};
}

// One hop only. The sender tries again when it has heard who leads.
Ruling Replica::forward(const Case& open, Verdict otherwise, Instant now) {
  const std::string leader = leadership_->leader_address(now);
  if (open.forwarded) {
    leadership_->doubt_lease(now);
    return {Next::elsewhere, try_again(open, "this replica is not the leader")};
  }
  if (leadership_->is_partitioned_from_leader(now))
    return {Next::elsewhere, try_again(open, "this replica cannot reach the leader")};
  const bool is_controller = open.review.is_from_controller();
  const Duration left = open.started + (is_controller ? controller_forward : last_forward_ends) - now;
  const bool is_silent = silent_leader_.address == leader && now < silent_leader_.until;
  if (left > 0s && leader != open.unreachable && !(is_controller && is_silent))
    return {.next = Next::forward,
            .verdict = std::move(otherwise),
            .leader = leader,
            .limit = std::min(left, longest_forward),
            .session = leadership_->session()};
  if (!open.forward_failure.empty())
    otherwise.denials.front().message += fmt::format(" ({}: {})", open.unreachable, open.forward_failure);
  return wait(open, std::move(otherwise), now);
}

void Replica::on_forward_failed(Case& open, const std::string& leader, std::string cause, bool timed_out, Instant now) {
  open.unreachable = leader;
  open.forward_failure = std::move(cause);
  if (timed_out) silent_leader_ = {leader, now + 2s};
  leadership_->doubt_lease(now);
}

Ruling Replica::wait(const Case& open, Verdict otherwise, Instant now) {
  const bool leads = role(now) == Role::leader || role(now) == Role::alone;
  Duration patience = longest_wait;
  if (open.review.is_from_controller())
    patience = leads ? controller_wait : now - led_at_ < 500ms ? controller_wait_for_leader : 0s;
  if (in_cluster()) {
    cache_->notice_resource(open.review.resource, now);
    if (!leads) leadership_->doubt_lease(now);
    // This replica cannot learn who leads, and the API server would keep its connection here for ever.
    const bool cannot_forward =
        role(now) == Role::paused || !open.forward_failure.empty() || now < silent_leader_.until;
    if (!leads && leadership_->is_cut_off(now) && cannot_forward)
      return {Next::elsewhere, try_again(open, "this replica cannot reach the Lease")};
  }
  const Duration left = open.started + patience - now;
  return {.next = left > 0s ? Next::wait : Next::answer, .verdict = std::move(otherwise), .limit = left};
}

}  // namespace allot
