#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "server/system/task.h"

namespace allot {

inline constexpr std::string_view plain_text = "text/plain; charset=utf-8";
inline constexpr std::string_view json_text = "application/json";

// Valid until its answer is given.
class Request {
 public:
  virtual std::string_view method() const = 0;
  virtual std::string_view path() const = 0;  // Without the query.
  virtual std::string_view header(std::string_view name) const = 0;
  virtual std::string_view body() const = 0;
  virtual std::string address() const = 0;  // The client's.
  // By the client's certificate: see TlsContext.
  virtual bool is_from_trusted_client() const = 0;
  virtual bool is_from_peer() const = 0;

 protected:
  ~Request() = default;
};

struct Answer {
  int status = 200;
  std::string_view content_type = plain_text;
  std::string body;
  std::optional<int> retry_after;
  bool close = false;
  bool close_idle = false;  // The server's idle connections end first, so that a retry has to make a new one.
};

// It runs on the connection's thread. An exception from it is answered with 500.
using RequestHandler = std::function<Task<Answer>(const Request&)>;

// It sees a request before its body is read. If it gives an answer, the body is never read and the connection ends.
using RequestScreen = std::function<Task<std::optional<Answer>>(const Request&)>;

// It may give another answer to a request whose body was cut short for lack of memory, and sees the start of that body.
using OverloadHandler = std::function<std::optional<Answer>(const Request&)>;

}  // namespace allot
