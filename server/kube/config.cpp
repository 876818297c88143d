#include "server/kube/config.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "admission/base/bad_input.h"
#include "admission/base/text.h"
#include "server/kube/kubeconfig.h"
#include "server/system/small_file.h"

namespace allot {
namespace {

bool exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

// Unlike a file that is named by flag, these may be missing.
std::vector<std::string> default_files() {
  const std::string list = environment("KUBECONFIG");
  std::vector<std::string> files;
  if (list.empty()) files.push_back(environment("HOME") + "/.kube/config");
  for (std::size_t start = 0; start < list.size();) {
    const std::size_t end = std::min(list.find(':', start), list.size());
    files.push_back(list.substr(start, end - start));
    start = end + 1;
  }
  std::erase_if(files, [](const std::string& file) { return !exists(file); });
  return files;
}

std::optional<ClusterConfig> in_cluster() {
  const std::string host = environment("KUBERNETES_SERVICE_HOST");
  const std::string port = environment("KUBERNETES_SERVICE_PORT");
  if (host.empty() || port.empty()) return std::nullopt;

  const std::string account = "/var/run/secrets/kubernetes.io/serviceaccount/";
  const bool ipv6 = host.find(':') != std::string::npos;
  ClusterConfig config{.server = parse_server_url(fmt::format("https://{}:{}", ipv6 ? "[" + host + "]" : host, port)),
                       .certificate_authority = {.file = account + "ca.crt"},
                       .token_file = account + "token"};
  std::string name = environment("POD_NAMESPACE");
  if (name.empty() && exists(account + "namespace")) name = read_small_file(account + "namespace");
  name.erase(name.find_last_not_of(" \r\n") + 1);
  if (!name.empty()) config.namespace_name = name;
  return config;
}

}  // namespace

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

ServerUrl parse_server_url(std::string_view text) {
  const auto url = parse_url(text, "https");
  if (url && url->login) throw BadInput("the server's URL must not hold a user or password");
  if (!url || (url->scheme != "https" && url->scheme != "http") || url->target.find('?') != std::string::npos)
    throw BadInput(fmt::format("{} is not a server's URL (write it like https://host:6443)", in_quotes(text)));
  return {std::string(text), url->scheme == "https", url->address,
          url->target.substr(0, url->target.find_last_not_of('/') + 1)};
}

std::string PemSource::read() const { return file.empty() ? data : read_small_file(file); }

ClusterConfig load_cluster_config(const std::string& kubeconfig, const std::string& context) {
  const std::vector<std::string> files = kubeconfig.empty() ? default_files() : std::vector{kubeconfig};
  if (auto config = read_kubeconfigs(files, context)) return *config;
  if (auto config = kubeconfig.empty() ? in_cluster() : std::nullopt) return *config;
  if (!files.empty()) {
    throw BadInput(
        fmt::format("{}: no current-context is set: choose one with --context", printable(join(files, ", "))));
  }
  throw BadInput("no cluster was found: give --kubeconfig or --state, set KUBECONFIG, or run in a pod");
}

}  // namespace allot
