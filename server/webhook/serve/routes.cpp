#include "server/webhook/serve/routes.h"

#include <boost/asio/co_spawn.hpp>

#include "admission/base/text.h"
#include "server/system/trouble_log.h"
#include "server/webhook/replica/election.h"
#include "server/webhook/serve/plain_answer.h"
#include "server/webhook/serve/review_head.h"

namespace allot {
namespace {

Task<Answer> given(Answer answer) { co_return answer; }

}  // namespace

Routes::Routes(Live& live, Certificates& certificates, const Options& options)
    : live_(live),
      certificates_(certificates),
      options_(options),
      metrics_(live.with([](Replica& replica, Instant) { return replica.judge().handler_names(); })) {
  if (options.cluster != nullptr) scrapers_.emplace(*options.cluster);
  for (const Executor& executor : options.serving)
    webhooks_.emplace_back(std::piecewise_construct, std::tuple(executor),
                           std::forward_as_tuple(live, options.cluster, certificates.identity(), worker_, metrics_));
}

bool Routes::is_for_review(std::string_view path) const {
  if (path == review_path) return true;
  return options_.review_paths != nullptr && path.starts_with(review_path) && path[review_path.size()] == '/';
}

Task<std::optional<Answer>> Routes::screen(const Request& request) {
  if (!is_for_review(request.path()) || request.is_from_peer()) co_return std::nullopt;
  const ReviewPaths::Finding finding = co_await options_.review_paths->check(request.path());
  if (finding == ReviewPaths::Finding::in_use) co_return std::nullopt;
  metrics_.count_refused_caller();
  log_trouble(log::Level::warn, "stranger",
              fmt::format("refused a review from {}, whose path is not a registered one", request.address()));
  // It may be the API server, with a secret that another replica does know.
  if (finding == ReviewPaths::Finding::cannot_tell)
    co_return send_elsewhere("this replica cannot read its registration");
  co_return say(403, "only the API server may post reviews here, at the path that allot has registered");
}

Webhook& Routes::webhook_of_this_thread() {
  const auto is_here = [](const auto& one) { return one.first.running_in_this_thread(); };
  return std::find_if(webhooks_.begin(), webhooks_.end(), is_here)->second;
}

std::optional<Answer> Routes::answer_overload(const Request& request) {
  if (!is_for_review(request.path()) || read_review_head(request.body()).uid.empty()) return std::nullopt;
  return webhook_of_this_thread().turn_away(request.body());
}

Task<Answer> Routes::answer(const Request& request) {
  const std::string_view path = request.path();
  if (is_for_review(path)) {
    if (request.method() != "POST") return given(say(405, "POST an AdmissionReview here"));
    if (options_.verify_clients && !request.is_from_trusted_client())
      return given(say(403, "a client certificate that --client-ca-file trusts is required"));
    return webhook_of_this_thread().validate(request);
  }
  if (path == standby_path && options_.cluster != nullptr) return answer_standby(request);
  if (path != "/healthz" && path != "/readyz" && path != "/metrics")
    return given(say(404, "no such path: there are /validate, /healthz, /readyz and /metrics"));
  if (request.method() != "GET" && request.method() != "HEAD") return given(say(405, "use GET here"));
  if (path == "/metrics") return answer_metrics(request);
  return given(path == "/healthz" ? say(200, "ok") : answer_readiness());
}

Task<Answer> Routes::answer_standby(const Request& request) {
  if (!request.is_from_peer()) co_return say(403, "only another replica of allot may call this");
  if (request.method() != "POST") co_return say(405, "use POST here");
  Answer answer{.content_type = json_text};
  try {
    answer.body = co_await answer_poll(live_, request.body());
  } catch (const BadInput& error) {
    answer = say(400, error.what());
  }
  co_return answer;
}

Task<std::string> Routes::render_metrics(bool is_trusted, std::string authorization) {
  bool with_usage = is_trusted;
  if (!with_usage && scrapers_) with_usage = co_await scrapers_->may_read_usage(std::move(authorization));
  co_return co_await metrics_.render(live_, certificates_.identity().expiry(), with_usage);
}

Task<Answer> Routes::answer_metrics(const Request& request) {
  constexpr int max_scrapes = 8;
  const std::unique_ptr<std::atomic<int>, void (*)(std::atomic<int>*)> counted(&scrapes_, [](auto* open) { --*open; });
  if (++scrapes_ > max_scrapes) co_return say(429, "too many scrapes at once");
  Answer answer{.content_type = "text/plain; version=0.0.4; charset=utf-8"};
  // Without a cluster there is no one to ask about a token.
  const bool is_trusted = options_.verify_clients ? request.is_from_trusted_client() : options_.cluster == nullptr;
  Task<std::string> rendering = render_metrics(is_trusted, std::string(request.header("Authorization")));
  answer.body = co_await asio::co_spawn(options_.background, std::move(rendering), use_task);
  co_return answer;
}

// Readiness never depends on who holds the Lease: a replica that cannot reserve still answers all else.
Answer Routes::answer_readiness() {
  std::optional<std::string> problem = live_.with([](Replica& replica, Instant now) { return replica.unfit(now); });
  if (!problem) problem = certificates_.distrust();
  if (stopping_) problem = "shutting down";
  return say(problem ? 503 : 200, problem.value_or("ok"));
}

}  // namespace allot
