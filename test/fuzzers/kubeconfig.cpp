// The input is a kubeconfig. Its context's `namespace` also stands for NO_PROXY, a redirect and the values of flags.

#include "server/kube/kubeconfig.h"

#include "admission/base/bad_input.h"
#include "admission/values/labels.h"
#include "memory_file.h"
#include "server/https/proxy.h"

namespace allot {

void fuzz(std::string_view input) {
  const MemoryFile file(input);
  const auto config = read_kubeconfigs({file.path()}, "");
  if (!config) return;
  for (const auto& [name, value] : config->impersonation)
    require(!has_control_byte(name + value), "a header cannot end early");

  const std::string& text = config->namespace_name;
  const Url server{"https", config->server.address, config->server.path_prefix};
  if (const auto next = resolve_url(server, text))
    require(!has_control_byte(next->address.text() + next->target), "a redirect cannot end a header");
  proxy_from_environment(server, [&](std::string_view name) { return name == "NO_PROXY" ? text : "proxy:3128"; });
  parse_duration(text);
  if (const auto time = parse_timestamp(text)) format_timestamp(*time);
  text.find(':') != text.npos ? void(parse_host_port(text)) : void(parse_label_selector(text));
}

}  // namespace allot
