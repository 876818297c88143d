#pragma once

#include <chrono>
#include <stdexcept>
#include <string>

namespace allot {

// A call to the API server that failed. `what()` is one line that names the cause.
class ApiError : public std::runtime_error {
 public:
  enum class Transport { failed, timed_out, stopped };

  // No answer came.
  explicit ApiError(const std::string& message, Transport transport = Transport::failed)
      : std::runtime_error(message), transport_(transport) {}
  ApiError(const std::string& message, int status, std::chrono::seconds retry_after = {})
      : std::runtime_error(message), status_(status), retry_after_(retry_after) {}

  // 0 if no answer came.
  int status() const { return status_; }
  std::chrono::seconds retry_after() const { return retry_after_; }
  bool timed_out() const { return transport_ == Transport::timed_out; }
  // The client's stop token was triggered.
  bool stopped() const { return transport_ == Transport::stopped; }

 private:
  int status_ = 0;
  std::chrono::seconds retry_after_{};
  Transport transport_ = Transport::failed;
};

class ResponseTooLarge : public ApiError {
 public:
  using ApiError::ApiError;
};

}  // namespace allot
