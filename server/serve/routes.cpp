#include "server/serve/routes.h"

#include "admission/base/text.h"

namespace allot {
namespace {

void say(Exchange& exchange, int status, std::string_view line) {
  exchange.respond(status, plain_text, printable(line) + "\n");
}

}  // namespace

void Routes::answer(Exchange& exchange) {
  const std::string_view path = exchange.path();
  const bool trusted = !verify_clients_ || exchange.client_verified();
  if (path == "/validate") {
    if (exchange.method() != "POST") return say(exchange, 405, "POST an AdmissionReview here");
    if (!trusted) return say(exchange, 403, "a client certificate that --client-ca-file trusts is required");
    return webhook_.validate(exchange);
  }
  if (path != "/healthz" && path != "/readyz" && path != "/metrics")
    return say(exchange, 404, "no such path: there are /validate, /healthz, /readyz and /metrics");
  if (exchange.method() != "GET" && exchange.method() != "HEAD") return say(exchange, 405, "use GET here");
  if (path == "/healthz") return say(exchange, 200, "ok");
  if (path == "/readyz") return answer_readiness(exchange);
  exchange.respond(200, "text/plain; version=0.0.4; charset=utf-8",
                   metrics_.render(live_, identity_.expiry(), trusted));
}

// Readiness never depends on the Lease: a replica that cannot reserve still answers all else.
void Routes::answer_readiness(Exchange& exchange) {
  std::unique_lock lock(live_.mutex);
  const std::optional<std::string> problem = stopping_ ? "shutting down" : live_.unfit();
  lock.unlock();
  say(exchange, problem ? 503 : 200, problem.value_or("ok"));
}

}  // namespace allot
