#include "server/kube/client.h"

#include "admission/base/bad_input.h"
#include "server/https/proxy.h"
#include "server/kube/credentials.h"
#include "server/kube/line_splitter.h"
#include "server/system/clock.h"

namespace allot {
namespace {

using Transport = ApiError::Transport;

// As in client-go.
constexpr int max_redirects = 10;
constexpr int max_retries = 10;
constexpr std::chrono::seconds longest_retry_after{60};

bool is_redirect(const Reply& reply) {
  return !reply.location.empty() &&
         ((reply.status >= 301 && reply.status <= 303) || reply.status == 307 || reply.status == 308);
}

NamedValues headers_for(const ApiRequest& request, bool has_body) {
  NamedValues headers{{"User-Agent", "allot"}, {"Accept", request.accept}};
  if (request.gzip) headers.emplace_back("Accept-Encoding", "gzip");
  if (has_body) headers.emplace_back("Content-Type", request.content_type);
  return headers;
}

[[noreturn]] void fail(const HostPort& server, const NetworkError& error) {
  using Cause = NetworkError::Cause;
  const std::string message = fmt::format("API server {}: {}", server.text(), error.what());
  if (error.cause() == Cause::too_large) throw ResponseTooLarge(message);
  throw ApiError(message, error.cause() == Cause::timed_out   ? Transport::timed_out
                          : error.cause() == Cause::cancelled ? Transport::stopped
                                                              : Transport::failed);
}

}  // namespace

bool can_be_name(std::string_view text) {
  return !text.empty() && text != "." && text != ".." && text.find_first_of("/%") == std::string_view::npos;
}

ApiServer::ApiServer(ClusterConfig config)
    : config_(std::move(config)), credentials_(std::make_unique<Credentials>(config_)) {}
ApiServer::~ApiServer() = default;

Route Client::route_to(const Url& url, bool is_ours, const Access& access) const try {
  const ClusterConfig& config = server_.config();
  const auto without_client = [&] {
    return make_client_settings(access.authority, {}, !config.insecure_skip_tls_verify);
  };
  Route route{.address = url.address, .proxy = config.proxy ? config.proxy : proxy_from_environment(url, environment)};
  const std::string& name = is_ours && !config.tls_server_name.empty() ? config.tls_server_name : url.address.host;
  if (url.scheme == "https") route.tls = plan_for_server(is_ours ? access.tls : without_client(), name);
  if (route.proxy && route.proxy->scheme == "https")
    route.proxy_tls = plan_for_server(without_client(), route.proxy->address.host);
  return route;
} catch (const std::runtime_error& error) {
  throw ApiError(error.what());
}

Task<Reply> Client::follow(const ApiRequest& request, const Access& access, Duration timeout, const BodySink* sink) {
  const ClusterConfig& config = server_.config();
  const Url ours{config.server.tls ? "https" : "http", config.server.address, config.server.path_prefix + request.path};
  if (std::any_of(ours.target.begin(), ours.target.end(), [](unsigned char c) { return c <= ' ' || c >= 0x7f; }))
    throw ApiError(fmt::format("the path {} is not escaped", in_quotes(ours.target)));

  const Instant deadline = boot_now() + timeout;
  Url url = ours;
  Call call{.method = request.method,
            .body = request.body,
            .body_timeout = request.body_timeout,
            .max_body_bytes = max_api_response_bytes};
  for (int redirects = 0;; ++redirects) {
    const bool is_ours = url.has_origin_of(ours);
    call.target = url.target.empty() ? std::string_view("/") : url.target;
    call.repeatable = call.method == "GET";
    call.timeout = deadline - boot_now();
    call.headers = headers_for(request, !call.repeatable);
    if (is_ours && !access.authorization.empty()) call.headers.emplace_back("Authorization", access.authorization);
    if (is_ours) call.headers.insert(call.headers.end(), config.impersonation.begin(), config.impersonation.end());
    const Route route = route_to(url, is_ours, access);
    Reply reply;
    try {
      reply = co_await http_.send(route, call, sink);
    } catch (const NetworkError& error) {
      fail(url.address, error);
    }
    // Some redirects would turn a write into a read, whose answer could pass for the write's.
    if (!is_redirect(reply) || (!call.repeatable && reply.status < 307)) co_return reply;
    const auto next = resolve_url(url, reply.location);
    if (redirects == max_redirects)
      throw ApiError(fmt::format("API server {}: stopped after {} redirects", ours.address.text(), max_redirects));
    if (!next || (next->scheme != "https" && next->scheme != "http"))
      throw ApiError(
          fmt::format("API server {}: cannot follow a redirect to {}", url.address.text(), in_quotes(reply.location)));
    url = *next;
  }
}

Task<ApiResponse> Client::perform(const ApiRequest& request, const BodySink* sink) {
  const ClusterConfig& config = server_.config();
  Credentials& credentials = server_.credentials();
  const Duration timeout = config.request_timeout.value_or(request.timeout);
  const Duration patience = config.patient ? std::chrono::hours(1) : timeout;
  auto access = co_await credentials.current(patience);
  for (int retries = 0, renewals = 0;;) {
    Reply reply = co_await follow(request, *access, timeout, sink);
    if (reply.status == 401 && renewals++ == 0) {
      credentials.refused(access);
      const auto refused = std::exchange(access, co_await credentials.current(patience));
      if (*access != *refused) continue;
    }
    if (config.patient && reply.retry_after && (reply.status == 429 || reply.status >= 500) &&
        retries++ < max_retries) {
      co_await sleep_for(std::min(*reply.retry_after, longest_retry_after));
      continue;
    }
    ApiResponse response{reply.status, std::move(reply.body), reply.retry_after.value_or(std::chrono::seconds())};
    co_return response;
  }
}

Task<ApiResponse> Client::stream(const ApiRequest& request, const OnLine& on_line,
                                 const std::function<void()>& on_open) {
  LineSplitter lines(max_watch_line_bytes);
  bool opened = false;
  bool wants_more = true;
  const BodySink sink = [&](std::string_view piece) {
    if (!std::exchange(opened, true) && on_open) on_open();
    return wants_more = lines.feed(piece, on_line);
  };
  ApiResponse response = co_await perform(request, &sink);
  if (opened && wants_more) lines.finish(on_line);
  co_return response;
}

}  // namespace allot
