#include "server/webhook/replica/peers.h"

#include "admission/base/bad_input.h"
#include "server/tls/context.h"

namespace allot {

Task<Reply> Peers::post(const std::string& address, std::string_view path, std::string_view body, Duration timeout,
                        const char* session) {
  const auto tls = identity_.context();
  if (!tls) throw NetworkError("this replica has no certificate yet");
  Route route{.tls = tls->plan_for_replica()};
  try {
    route.address = parse_host_port(address);
  } catch (const BadInput& error) {
    throw NetworkError(error.what());
  }
  const Call call{
      .method = "POST",
      .target = path,
      .headers = {{"Content-Type", "application/json"}, {std::string(forwarded_header), *session != 0 ? session : "1"}},
      .body = body,
      .repeatable = true,
      .timeout = timeout,
      .max_body_bytes = 128 << 20};
  co_return co_await http_.send(route, call);
}

}  // namespace allot
