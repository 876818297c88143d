#include "server/serve/webhook.h"

#include <algorithm>

#include "admission/base/text.h"
#include "admission/json/parser.h"
#include "admission/objects/cluster_objects.h"
#include "admission/response.h"
#include "server/system/clock.h"
#include "server/system/log.h"

namespace allot {
namespace {

using namespace std::chrono_literals;
using Outcome = Metrics::Outcome;

constexpr Duration longest_wait = 1s;
constexpr Duration longest_forward = 2400ms;
constexpr std::string_view json_type = "application/json";

// Files have no authorizer. The groups that a cluster trusts with everything stand in, as does a review with no user.
bool is_administrator(const Review& review) {
  JsonParser parser;
  const auto groups = parser.parse(review.user_info)["groups"].strings();
  return review.user.empty() || std::any_of(groups.begin(), groups.end(), [](const std::string& group) {
           return group == "system:masters" || group == "kubeadm:cluster-admins";
         });
}

Outcome outcome_of(const Verdict& verdict) {
  if (!verdict.allowed()) return verdict.code == 429 ? Outcome::throttled : Outcome::denied;
  if (!verdict.audited.empty()) return Outcome::audited;
  return verdict.warnings.empty() ? Outcome::allowed : Outcome::warned;
}

void log_verdict(const Review& review, const Verdict& verdict) {
  const bool objected = !verdict.allowed() || verdict.softened || !verdict.audited.empty();
  const log::Level level = objected ? log::Level::info : log::Level::debug;
  if (!log::enabled(level)) return;
  const std::string cause =
      verdict.denial().value_or(join(verdict.audited.empty() ? verdict.warnings : verdict.audited, "; "));
  log::write(level,
             !verdict.allowed() ? "denied"
             : objected         ? "would deny"
                                : "allowed",
             {{"handler", verdict.handler},
              {"code", verdict.allowed() ? "" : std::to_string(verdict.code)},
              {"operation", operation_name(review.operation)},
              {"resource", review.resource},
              {"subresource", review.subresource},
              {"namespace", review.ns},
              {"name", review.name},
              {"user", review.user},
              {"dryRun", review.dry_run ? "true" : ""},
              {"uid", review.uid},
              {"cause", cause}});
}

}  // namespace

struct Webhook::Case {
  Exchange& exchange;
  Instant started;
  Review review;
  std::optional<bool> may_edit_cluster_quotas;
  bool namespace_asked = false;
  bool namespace_unknown = false;
  Duration pause = 2ms;
};

void Webhook::validate(Exchange& exchange) {
  thread_local JsonParser parser;
  const Instant started = boot_now();
  CasePtr open;
  try {
    open = std::make_shared<Case>(exchange, started, read_review(parser, exchange.body(), wall_now()));
    parser.trim();
    if (questions_ == nullptr && !open->review.user_info.empty())
      open->may_edit_cluster_quotas = is_administrator(open->review);
  } catch (const BadInput& error) {
    parser.trim();
    metrics_.count("input", Outcome::malformed, boot_now() - started);
    log::debug("not an AdmissionReview: {}", error.what());
    return exchange.respond(400, plain_text, "not an AdmissionReview: " + printable(error.what(), 1024) + "\n");
  }
  decide(open);
}

void Webhook::decide(const CasePtr& open) {
  const Review& review = open->review;
  Judge& judge = live_.judge;
  std::unique_lock lock(live_.mutex);
  if (questions_ != nullptr && live_.synced() && !open->namespace_asked && review.is_write() && !review.ns.empty() &&
      judge.state.find(Namespace::resource_name, "", review.ns) == nullptr) {
    lock.unlock();
    return fetch_namespace(open);
  }
  // The clock is read under the lock, and anew after each wait, so ownership cannot lapse unnoticed in between.
  const Instant now = boot_now();
  const Role role = live_.role(now);
  const bool labels_matter = open->namespace_unknown && !judge.state.in(Quota::cluster_resource_name, "").empty();
  if (role == Role::alone) judge.state.advance_to(wall_now());
  const Verdict verdict = judge.judge(review, {.now = now,
                                               .role = role,
                                               .synced = live_.synced() && !labels_matter,
                                               .may_edit_cluster_quotas = open->may_edit_cluster_quotas});
  if (verdict.allowed() && role == Role::alone) judge.store(review);
  if (verdict.action == Verdict::Action::wait) live_.notice_resource(review.resource, now);
  const std::string owner = verdict.action == Verdict::Action::forward ? live_.tenure.owner_address : "";
  lock.unlock();

  switch (verdict.action) {
    case Verdict::Action::wait:
      return wait(open, verdict);
    case Verdict::Action::forward:
      return forward(open, owner, verdict);
    case Verdict::Action::authorize:
      return authorize(open, verdict);
    default:
      return answer(*open, verdict);
  }
}

void Webhook::fetch_namespace(const CasePtr& open) {
  open->namespace_asked = true;
  questions_->fetch_namespace(open->review.ns, [this, open](std::optional<bool> exists) {
    open->exchange.post([this, open, exists] {
      open->namespace_unknown = !exists;
      decide(open);
    });
  });
}

void Webhook::authorize(const CasePtr& open, const Verdict& otherwise) {
  questions_->may_edit_cluster_quotas(open->review.user_info, [this, open, otherwise](std::optional<bool> may) {
    open->exchange.post([this, open, otherwise, may] {
      // Outside enforce mode nothing is refused, so no answer is as good as a no.
      if (!may && live_.judge.settings.mode == Mode::enforce) return answer(*open, otherwise);
      open->may_edit_cluster_quotas = may.value_or(false);
      decide(open);
    });
  });
}

void Webhook::wait(const CasePtr& open, const Verdict& otherwise) {
  const Duration left = open->started + longest_wait - boot_now();
  if (left <= 0s) return answer(*open, otherwise);
  open->pause = std::min<Duration>(open->pause * 2, 100ms);
  open->exchange.after(std::min(open->pause, left), [this, open] { decide(open); });
}

void Webhook::forward(const CasePtr& open, const std::string& owner, const Verdict& otherwise) {
  // One hop only. The sender tries again when it has heard who the owner is.
  if (open->exchange.forwarded())
    return open->exchange.respond(503, plain_text, "this replica does not own the ledger\n");
  const Duration left = open->started + longest_forward - boot_now();
  if (left <= 0s) return answer(*open, otherwise);
  open->exchange.forward(owner, left, [this, open, owner, otherwise](const ForwardResult& result) {
    if (result.status == 200) {
      metrics_.count(otherwise.handler, Outcome::forwarded, boot_now() - open->started);
      return open->exchange.respond(200, json_type, result.body);
    }
    Verdict failed = otherwise;
    failed.denials.front() +=
        fmt::format(" ({}: {})", owner, result.status == 0 ? result.error : fmt::format("HTTP {}", result.status));
    wait(open, failed);
  });
}

void Webhook::answer(const Case& open, const Verdict& verdict) {
  thread_local std::string body;
  write_response(open.review.uid, verdict, body);
  log_verdict(open.review, verdict);
  metrics_.count(verdict.handler, outcome_of(verdict), boot_now() - open.started);
  open.exchange.respond(200, json_type, body);
}

}  // namespace allot
