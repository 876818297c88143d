#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "server/https/client.h"
#include "server/kube/api_error.h"
#include "server/kube/config.h"

namespace allot {

// A page of 250 objects at etcd's limit of 1.5 MiB each is larger, so `list_all` asks for less when it meets this.
inline constexpr std::size_t max_api_response_bytes = std::size_t{32} << 20;
inline constexpr std::size_t max_watch_line_bytes = std::size_t{32} << 20;

// What to accept for metadata alone. Lists and watches refuse each other's.
inline constexpr const char* accept_metadata_list =
    "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json";
inline constexpr const char* accept_metadata =
    "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json";

struct ApiRequest {
  std::string method = "GET";
  std::string path;  // With its query. Names inside it have been through `url_escape`.
  std::string body;
  std::string content_type = "application/json";
  std::string accept = "application/json";
  Duration timeout = std::chrono::seconds(30);  // For the whole call, connecting included.
  // For a watch, which flow control may hold in a queue: `timeout` is then for the answer's head, and this for the
  // rest.
  std::optional<Duration> body_timeout;
  bool gzip = false;
};

struct ApiResponse {
  int status = 0;
  std::string body;
  std::chrono::seconds retry_after{};

  bool ok() const { return status >= 200 && status < 300; }
  // One short line, such as `HTTP 403: pods is forbidden: ...`, from a Status or from plain text.
  std::string cause() const;
  // Unless `ok()`, throws ApiError("<action>: <cause>").
  void require_ok(std::string_view action) const;
};

// The API server stores nothing under any other name, and in a path it would mean something else.
bool can_be_name(std::string_view text);

class Credentials;
struct Access;

// What all clients of one cluster share. Thread-safe, and must outlive them.
class ApiServer {
 public:
  // Throws BadInput if a certificate, key or token file cannot be read.
  explicit ApiServer(ClusterConfig config);
  ~ApiServer();

  const ClusterConfig& config() const { return config_; }
  Credentials& credentials() { return *credentials_; }

 private:
  ClusterConfig config_;
  std::unique_ptr<Credentials> credentials_;
};

// Calls for the coroutines of one thread. They throw ApiError only when no whole answer came. Redirects are followed,
// with no credentials for another server. A request other than GET is sent twice only if it was answered with 401.
class Client {
 public:
  using OnLine = std::function<bool(std::string_view line)>;

  explicit Client(ApiServer& server) : server_(server) {}

  Task<ApiResponse> call(const ApiRequest& request) { return perform(request, nullptr); }

  // Hands each line of a 200 body to `on_line` as it arrives, until the body ends or `on_line` returns false. Empty
  // lines are skipped. `on_open` runs when the 200 header has come. Any other status is returned with its body.
  Task<ApiResponse> stream(const ApiRequest& request, const OnLine& on_line, const std::function<void()>& on_open);

  // Makes the calls in flight fail as stopped.
  void cancel() { http_.cancel(); }

 private:
  Task<ApiResponse> perform(const ApiRequest& request, const BodySink* sink);
  Task<Reply> follow(const ApiRequest& request, const Access& access, Duration timeout, const BodySink* sink);
  Route route_to(const Url& url, bool is_ours, const Access& access) const;

  ApiServer& server_;
  HttpClient http_;
};

}  // namespace allot
