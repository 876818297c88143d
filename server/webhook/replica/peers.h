#pragma once

#include "server/https/client.h"
#include "server/tls/identity.h"

namespace allot {

// The paths at which replicas call each other.
inline constexpr std::string_view review_path = "/validate";
inline constexpr std::string_view standby_path = "/standby";
// Its value is the session of the standby that forwards, or else 1.
inline constexpr std::string_view forwarded_header = "Allot-Forwarded";

// Calls to other replicas, for the coroutines of one thread.
class Peers {
 public:
  explicit Peers(const TlsIdentity& identity) : identity_(identity) {}

  // Throws NetworkError. A replica may get the call twice. A standby names its session in a review that it forwards.
  Task<Reply> post(const std::string& address, std::string_view path, std::string_view body, Duration timeout,
                   const char* session = "");

 private:
  const TlsIdentity& identity_;
  HttpClient http_;
};

}  // namespace allot
