#include "server/webhook/serve/webhook.h"

#include <algorithm>

#include "admission/json/parser.h"
#include "admission/response.h"
#include "server/judge/advisers.h"
#include "server/system/log.h"
#include "server/system/trouble_log.h"
#include "server/webhook/replica/forward.h"
#include "server/webhook/rules/timing.h"
#include "server/webhook/serve/plain_answer.h"
#include "server/webhook/serve/review_head.h"
#include "server/webhook/serve/review_log.h"

namespace allot {
namespace {

using namespace std::chrono_literals;
using Next = Ruling::Next;
using Ending = Metrics::Ending;

// Work past these sizes would hold up the other connections of a serving thread.
constexpr std::size_t quick_body_bytes = 128 << 10;
constexpr std::size_t quick_advice_steps = 20'000;
constexpr Duration patience_for_worker = 2s;

// Files have no authorizer. The groups that a cluster trusts with everything stand in, as does a review with no user.
bool is_administrator(const Review& review) {
  JsonParser parser;
  const auto groups = parser.parse(review.user_info)["groups"].strings();
  return review.user.empty() || std::any_of(groups.begin(), groups.end(), [](const std::string& group) {
           return group == "system:masters" || group == "kubeadm:cluster-admins";
         });
}

Verdict cannot_read(const BadInput& error) {
  return Verdict::deny({{Rule::unreadable, std::string("allot cannot read this review: ") + error.what()}}, 400,
                       "BadRequest");
}

}  // namespace

Webhook::Webhook(Live& live, ApiServer* cluster, const TlsIdentity& identity, Worker& worker, Metrics& metrics)
    : live_(live), peers_(identity), worker_(worker), metrics_(metrics) {
  if (cluster != nullptr) questions_.emplace(live, *cluster);
}

void Webhook::read(std::string_view body, const Describe& describe, Case& open) const {
  thread_local JsonParser parser;
  try {
    open.review = read_review(parser, body, wall_now(), describe);
    parser.trim();
  } catch (const BadInput&) {
    parser.trim();
    throw;
  }
  if (!questions_ && !open.review.user_info.empty())
    open.rights.may_edit_cluster_quotas = is_administrator(open.review);
}

// The worker is nice to other threads, so it must never hold the lock that they need.
Task<bool> Webhook::read_on_worker(std::string_view body, Case& open) {
  const Judge::Descriptions kinds =
      live_.with([](Replica& replica, Instant) { return replica.judge().descriptions(); });
  const Describe describe = [&kinds](std::string_view resource) {
    const auto found = kinds.find(resource);
    return found != kinds.end() ? found->second : nullptr;
  };
  const std::function<void()> job = [&] { read(body, describe, open); };
  co_return co_await worker_.run(open.weight, patience_for_worker, job);
}

Task<Answer> Webhook::validate(const Request& request) {
  Case open{
      .weight = request.body().size(), .started = boot_now(), .forwarded = !request.header(forwarded_header).empty()};
  if (open.forwarded && request.is_from_peer()) open.standby_session = request.header(forwarded_header);
  try {
    if (open.weight <= quick_body_bytes) {
      const Describe describe = [this](std::string_view resource) {
        return live_.with([&](Replica& replica, Instant) { return replica.judge().describe(resource); });
      };
      read(request.body(), describe, open);
    } else if (!co_await read_on_worker(request.body(), open)) {
      co_return turn_away(request.body());
    }
  } catch (const BadInput& error) {
    co_return answer_unread(open, request.body(), cannot_read(error));
  }

  co_await next_turn();
  for (Duration pause{};;) {
    const std::uint64_t seen = live_.signals().role.count();
    Ruling ruling = live_.with([&](Replica& replica, Instant now) { return replica.rule(open, now, wall_now()); });
    if (ruling.next == Next::answer) co_return answer(open, ruling.verdict);
    if (ruling.next == Next::wait) {
      pause = timing::longer_wait(pause);
      co_await live_.signals().role.wait(seen, std::min(pause, ruling.limit));
    } else if (std::optional<Answer> given = co_await carry_out(open, ruling, request)) {
      co_return std::move(*given);
    }
  }
}

Task<std::optional<Answer>> Webhook::carry_out(Case& open, Ruling& ruling, const Request& request) {
  if (ruling.next == Next::confirm) co_return co_await confirm(open, ruling);
  if (ruling.next == Next::carry) {
    const CarriedAnswer carried{std::move(ruling.carried), answer(open, ruling.verdict).body};
    Answer to_standby{.status = CarriedAnswer::status, .body = write_carried_answer(carried, boot_now())};
    co_return to_standby;
  }
  if (ruling.next == Next::forward) co_return co_await forward(open, ruling, request.body());
  if (ruling.next == Next::advise) co_return co_await advise(open, ruling);
  if (ruling.next == Next::authorize) co_return co_await authorize(open, ruling);
  if (ruling.next == Next::look_up) {
    // With no answer the write is judged as if the name were free, which only holds room.
    open.name_is_taken = (co_await questions_->exists(*open.review.object)).value_or(false);
    co_return std::nullopt;
  }
  if (ruling.next == Next::fetch_namespace) {
    open.namespace_asked = true;
    open.namespace_unknown = !(co_await questions_->fetch_namespace(open.review.ns)).has_value();
    co_return std::nullopt;
  }
  co_return pass_up(open, *ruling.verdict.denial());
}

Task<std::optional<Answer>> Webhook::advise(Case& open, Ruling& ruling) {
  const std::function<void()> job = [&] { open.advice = std::exchange(ruling.excerpt, nullptr)->judge(open.review); };
  const std::size_t size = ruling.excerpt->work() + open.weight;
  if (size <= quick_advice_steps)
    job();
  else if (!co_await worker_.run(size, open.started + patience_for_worker - boot_now(), job))
    open.advice = ruling.verdict;
  if (ruling.excerpt && !ruling.verdict.allowed()) co_return answer(open, ruling.verdict);
  co_return std::nullopt;
}

// If the term ends first, the next leader may not know of the reservation, so the write is judged anew.
Task<std::optional<Answer>> Webhook::confirm(const Case& open, const Ruling& ruling) {
  Signal& confirmations = live_.signals().confirmations;
  for (;;) {
    const std::uint64_t seen = confirmations.count();
    const auto [confirmation, has_moved] = live_.with([&](Replica& replica, Instant now) {
      return std::pair(replica.leadership().confirmation(ruling.ticket), replica.role(now) != Role::leader);
    });
    if (confirmation == Leadership::Confirmation::confirmed) co_return answer(open, ruling.verdict);
    if (confirmation == Leadership::Confirmation::lapsed || has_moved) co_return std::nullopt;
    if (boot_now() >= open.started + timing::last_confirmation) {
      const std::string why = "the standby does not answer";
      log_trouble(log::Level::warn, why, "sent a review to another replica, since " + why);
      co_return pass_up(open, why);
    }
    co_await confirmations.wait(seen, timing::confirmation_interval);
  }
}

Task<std::optional<Answer>> Webhook::authorize(Case& open, const Ruling& ruling) {
  const std::string& ns = ruling.verdict.question;
  std::optional<bool> may = false;
  if (questions_) may = co_await questions_->may_edit(open.review.user_info, ns);
  // Outside enforce mode nothing is refused, so no answer is as good as a no.
  if (!may && live_.with([](Replica& replica, Instant) { return replica.judge().settings.mode; }) == Mode::enforce)
    co_return answer(open, ruling.verdict);
  if (ns.empty())
    open.rights.may_edit_cluster_quotas = may.value_or(false);
  else
    open.rights.may_edit_shares[ns] = may.value_or(false);
  co_return std::nullopt;
}

Task<std::optional<Answer>> Webhook::forward(Case& open, const Ruling& ruling, std::string_view body) {
  std::optional<std::string> reply = co_await forward_review(live_, peers_, open, ruling, body);
  if (!reply) co_return std::nullopt;
  metrics_.count(ruling.verdict.handler, Ending::forwarded, boot_now() - open.started);
  Answer passed_on{.content_type = json_text, .body = std::move(*reply)};
  co_return passed_on;
}

Answer Webhook::turn_away(std::string_view body) {
  Case open{.started = boot_now()};
  return answer_unread(open, body, Verdict::retry("allot is too busy for so large a review; try again"));
}

Answer Webhook::pass_up(const Case& open, const std::string& why) {
  metrics_.count("quota", Ending::sent_elsewhere, boot_now() - open.started);
  Answer retry = send_elsewhere(why);
  // The API server tries 11 times, and keeps up to 25 idle connections, which may all lead here.
  retry.close_idle = !open.forwarded;
  return retry;
}

// An HTTP error is a failed call, and so would let the write through an entry that fails open.
Answer Webhook::answer_unread(Case& open, std::string_view body, Verdict refusal) {
  const ReviewHead head = read_review_head(body);
  if (head.uid.empty()) {
    metrics_.count("input", refusal.code == 429 ? Ending::throttled : Ending::malformed, boot_now() - open.started);
    log::debug("{}", *refusal.denial());
    return say(refusal.code, *refusal.denial());
  }
  open.review = {.uid = head.uid, .ns = head.ns};
  const Mode mode = live_.with([&](Replica& replica, Instant) {
    return mode_for(replica.judge().state, replica.judge().settings, open.review);
  });
  if (mode != Mode::enforce) {
    refusal = {.let_pass = std::move(refusal.denials)};
    refusal.let_pass.front().mode = mode;
  }
  refusal.handler = "input";
  return answer(open, refusal);
}

Answer Webhook::answer(const Case& open, const Verdict& verdict) {
  Answer answer{.content_type = json_text};
  write_response(open.review.uid, verdict, answer.body);
  log_verdict(open.review, verdict);
  metrics_.count(open.review, verdict, boot_now() - open.started);
  return answer;
}

}  // namespace allot
