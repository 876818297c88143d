#pragma once

#include <stdexcept>
#include <string>

namespace allot {

// A connection that can no longer be used.
class NetworkError : public std::runtime_error {
 public:
  enum class Cause { failed, timed_out, cancelled, too_large };

  explicit NetworkError(const std::string& message, Cause cause = Cause::failed)
      : std::runtime_error(message), cause_(cause) {}

  Cause cause() const { return cause_; }

 private:
  Cause cause_;
};

// A message that we refuse to read, and the status that says so.
class HttpError : public std::runtime_error {
 public:
  HttpError(int status, const std::string& message) : std::runtime_error(message), status_(status) {}

  int status() const { return status_; }

 private:
  int status_;
};

}  // namespace allot
