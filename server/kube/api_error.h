#pragma once

#include <chrono>
#include <stdexcept>
#include <string>

#include "server/system/trouble_log.h"

namespace allot {

// A call to the API server that failed. `what()` is one line that names the cause.
class ApiError : public Trouble {
 public:
  enum class Transport { failed, timed_out, stopped };

  // No answer came.
  explicit ApiError(const std::string& message, Transport transport = Transport::failed)
      : Trouble(message), transport_(transport) {}
  ApiError(const std::string& message, int status, std::chrono::seconds retry_after = {})
      : Trouble(message), status_(status), retry_after_(retry_after) {}

  // 0 if no answer came.
  int status() const { return status_; }
  std::chrono::seconds retry_after() const override { return retry_after_; }
  std::string origin() const override {
    return status_ != 0 ? "HTTP " + std::to_string(status_) : timed_out() ? "timed out" : "";
  }
  bool timed_out() const { return transport_ == Transport::timed_out; }
  // The client was cancelled.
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
