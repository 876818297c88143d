#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <string_view>

namespace allot {

inline constexpr std::string_view plain_text = "text/plain; charset=utf-8";

struct ForwardResult {
  int status = 0;  // 0 if no answer came.
  std::string body;
  std::string error;  // Why not.
};

// One request that awaits its answer. It and its views stay valid until `respond`, even if the client has gone, and
// must not be used afterwards. Apart from `post`, use it only in the handler and in the callbacks below, which all run
// on the connection's thread. An exception from any of them is answered with 500.
class Exchange {
 public:
  virtual std::string_view method() const = 0;
  virtual std::string_view path() const = 0;  // Without the query.
  virtual std::string_view body() const = 0;

  // The request says that another replica forwarded it.
  virtual bool forwarded() const = 0;
  // The client showed a certificate from the client CA, or a replica's. False when there is no client CA.
  virtual bool client_verified() const = 0;

  // Copies `body`. Call it exactly once.
  virtual void respond(int status, std::string_view content_type, std::string_view body) = 0;

  // `respond` cancels the callbacks of these three that have not run yet. A second `after` replaces the first.
  virtual void after(std::chrono::nanoseconds delay, std::function<void()> callback) = 0;
  // From any thread, provided that the caller knows that `respond` has not been called.
  virtual void post(std::function<void()> callback) = 0;
  // Sends the body to /validate on another replica.
  virtual void forward(const std::string& host_port, std::chrono::nanoseconds timeout,
                       std::function<void(const ForwardResult&)> callback) = 0;

 protected:
  ~Exchange() = default;
};

using RequestHandler = std::function<void(Exchange&)>;

}  // namespace allot
