#include "server/kube/client.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <optional>
#include <utility>

#include "admission/base/bad_input.h"
#include "admission/base/text.h"
#include "server/https/client_connection.h"
#include "server/kube/credentials.h"
#include "server/kube/line_splitter.h"

namespace allot {
namespace {

using std::chrono::steady_clock;
using Transport = ApiError::Transport;

// A watch may last for minutes, but a server that cannot even begin its answer is given up on sooner.
constexpr std::chrono::seconds longest_wait_for_head{65};

struct LineHandlers {
  const LineSplitter::OnLine& on_line;
  const std::function<void()>& on_open;
};

// Collects a response, or hands on its lines.
class Receiver final : public MessageSink {
 public:
  explicit Receiver(const LineHandlers* handlers) : handlers_(handlers) {}

  bool began() const { return response_.status != 0; }
  bool wants_more() const { return wants_more_; }

  ApiResponse finish() {
    if (streaming() && wants_more_) lines_.finish(handlers_->on_line);
    return std::move(response_);
  }

 private:
  bool streaming() const { return handlers_ != nullptr && response_.status == 200; }

  void on_head(const MessageHead& head) override {
    response_.status = head.status;
    response_.retry_after = head.retry_after;
    if (streaming() && handlers_->on_open) handlers_->on_open();
  }

  void on_body(std::string_view piece) override {
    if (streaming()) {
      wants_more_ = wants_more_ && split(piece);
    } else if (response_.body.size() + piece.size() > max_api_response_bytes) {
      throw ResponseTooLarge(
          fmt::format("the API server's answer is larger than {} MiB", max_api_response_bytes >> 20));
    } else {
      response_.body += piece;
    }
  }

  // The splitter's own BadInput is a fault of the stream. One from the caller's function is the caller's.
  bool split(std::string_view piece) {
    bool in_caller = false;
    try {
      return lines_.feed(piece, [&](std::string_view line) {
        in_caller = true;
        const bool more = handlers_->on_line(line);
        in_caller = false;
        return more;
      });
    } catch (const BadInput& error) {
      if (in_caller) throw;
      throw ResponseTooLarge(error.what());
    }
  }

  const LineHandlers* handlers_;
  ApiResponse response_;
  LineSplitter lines_{max_watch_line_bytes};
  bool wants_more_ = true;
};

std::string head_of(const ApiRequest& request, const ClusterConfig& config, const Access& access) {
  const std::string path = config.server.path_prefix + request.path;
  if (std::any_of(path.begin(), path.end(), [](unsigned char c) { return c <= ' ' || c >= 0x7f; })) {
    throw ApiError(fmt::format("the path {} is not escaped", in_quotes(path)));
  }
  std::string head = fmt::format("{} {} HTTP/1.1\r\nHost: {}\r\nUser-Agent: allot\r\nAccept: {}\r\n", request.method,
                                 path, config.server.address.text(), request.accept);
  if (!access.token.empty()) head += fmt::format("Authorization: Bearer {}\r\n", access.token);
  for (const auto& [name, value] : config.impersonation) head += fmt::format("{}: {}\r\n", name, value);
  if (request.method != "GET") {
    head += fmt::format("Content-Type: {}\r\nContent-Length: {}\r\n", request.content_type, request.body.size());
  }
  return head + "\r\n";
}

}  // namespace

// Runs an event loop of its own on the caller's thread, for the length of each call.
class Client::Session {
 public:
  Session(ApiServer& server, std::stop_token stop) : server_(server), stop_(std::move(stop)) {}

  ApiResponse call(const ApiRequest& request, const LineHandlers* handlers) {
    const CallBudget budget{steady_clock::now() + request.timeout, stop_};
    Credentials& credentials = server_.credentials();
    const auto access = credentials.current(budget);
    ApiResponse response = send(request, *access, budget, handlers);
    if (response.status != 401) return response;

    credentials.refused(access);
    const auto renewed = credentials.current(budget);
    return *renewed == *access ? response : send(request, *renewed, budget, handlers);
  }

 private:
  ApiResponse send(const ApiRequest& request, const Access& access, const CallBudget& budget,
                   const LineHandlers* handlers) {
    for (;;) {
      Receiver receiver(handlers);
      std::string error;
      try {
        connect(access);
        error = exchange(request, access, budget, receiver);
      } catch (...) {
        connection_.reset();
        throw;
      }
      const bool repeatable = request.method == "GET" && connection_->was_stale();
      if (!error.empty() || !receiver.wants_more()) connection_.reset();
      if (error.empty()) return receiver.finish();
      if (!repeatable) throw failure(error, Transport::failed);
    }
  }

  void connect(const Access& access) {
    if (connection_ && tls_ == access.tls && connection_->reusable()) return;
    connection_.reset();
    tls_ = access.tls;
    try {
      connection_ = std::make_unique<ClientConnection>(loop_, server_.config().server.address,
                                                       server_.credentials().begin_session(access));
    } catch (const std::runtime_error& error) {  // Such as no descriptor left for the loop.
      throw failure(error.what(), Transport::failed);
    }
  }

  // What went wrong with the connection, if anything.
  std::string exchange(const ApiRequest& request, const Access& access, const CallBudget& budget, Receiver& receiver) {
    std::optional<std::string> outcome;
    connection_->send(head_of(request, server_.config(), access), request.body, receiver,
                      [&](const std::string& error) { outcome = error; });

    const auto start = steady_clock::now();
    bool late = start >= budget.deadline;
    Timer deadline(loop_);
    deadline.set(budget.deadline - start, [&] { late = true; });
    Timer head_deadline(loop_);
    head_deadline.set(longest_wait_for_head, [&] { late = late || !receiver.began(); });
    const std::stop_callback wake(stop_, [this] { loop_.post([] {}); });

    while (!outcome && receiver.wants_more()) {
      if (stop_.stop_requested()) throw failure("the call was stopped", Transport::stopped);
      if (late) {
        const std::chrono::duration<double> waited = steady_clock::now() - start;
        throw failure(fmt::format("timed out after {:.0f} s", waited.count()), Transport::timed_out);
      }
      loop_.run_one();
    }
    return outcome.value_or("");
  }

  ApiError failure(std::string_view cause, Transport transport) const {
    return ApiError(fmt::format("API server {}: {}", server_.config().server.address.text(), cause), transport);
  }

  ApiServer& server_;
  std::stop_token stop_;
  EventLoop loop_;
  TlsSettings tls_;  // What `connection_` was made with.
  std::unique_ptr<ClientConnection> connection_;
};

std::string url_escape(std::string_view text) {
  const bool dot_segment = text == "." || text == "..";
  std::string escaped;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (std::isalnum(byte) != 0 || c == '-' || c == '_' || c == '~' || (c == '.' && !dot_segment)) {
      escaped += c;
    } else {
      escaped += fmt::format("%{:02X}", byte);
    }
  }
  return escaped;
}

bool can_be_name(std::string_view text) {
  return !text.empty() && text != "." && text != ".." && text.find_first_of("/%") == std::string_view::npos;
}

ApiServer::ApiServer(ClusterConfig config)
    : config_(std::move(config)), credentials_(std::make_unique<Credentials>(config_)) {}
ApiServer::~ApiServer() = default;

Client::Client(ApiServer& server, std::stop_token stop)
    : session_(std::make_unique<Session>(server, std::move(stop))) {}
Client::~Client() = default;

ApiResponse Client::call(const ApiRequest& request) { return session_->call(request, nullptr); }

ApiResponse Client::stream(const ApiRequest& request, const std::function<bool(std::string_view line)>& on_line,
                           const std::function<void()>& on_open) {
  const LineHandlers handlers{on_line, on_open};
  return session_->call(request, &handlers);
}

}  // namespace allot
