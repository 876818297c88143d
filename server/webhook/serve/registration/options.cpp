#include "server/webhook/serve/registration/options.h"

#include "admission/base/bad_input.h"
#include "server/https/host_port.h"

namespace allot {

void read_webhook_target(std::string_view text, WebhookTarget& target) {
  constexpr std::string_view scheme = "https://";
  const bool is_url = text.starts_with(scheme);
  const HostPort address = parse_host_port(text.substr(is_url ? scheme.size() : 0));
  const bool is_service = address.host.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") == std::string::npos;
  if (address.host.empty() || address.port == 0 || (!is_url && !is_service))
    throw BadInput("write a Service of allot's namespace, like allot:443, or a URL, like https://host:8443");
  if (is_url) {
    target.url = std::string(scheme) + address.text();
    return;
  }
  target.service = address.host;
  target.service_port = address.port;
}

}  // namespace allot
