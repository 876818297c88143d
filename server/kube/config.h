#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "admission/base/text.h"
#include "admission/base/time.h"
#include "server/https/host_port.h"
#include "server/https/url.h"

namespace allot {

struct ServerUrl {
  std::string text;  // As it was written.
  bool tls = true;
  HostPort address;
  std::string path_prefix;  // Empty, or starts with a slash and does not end in one.
};

// Throws BadInput.
ServerUrl parse_server_url(std::string_view url);

// PEM text that is given inline, or in a file that may change while we run.
struct PemSource {
  std::string data, file;

  bool empty() const { return data.empty() && file.empty(); }
  // Throws BadInput.
  std::string read() const;
};

// A program that prints an ExecCredential.
struct ExecPlugin {
  std::string api_version, command, install_hint, interactive_mode;
  std::vector<std::string> args;
  NamedValues env;
  bool provide_cluster_info = false;
  std::string cluster_extension;  // JSON that the cluster's entry holds for the plugin, if any.
};

// Where the API server is, and who we are to it.
struct ClusterConfig {
  ServerUrl server;
  PemSource certificate_authority;  // Empty: the system's.
  std::string tls_server_name;
  bool insecure_skip_tls_verify = false;

  std::optional<Url> proxy;  // If none is given, the environment decides.
  std::string token, token_file;
  std::string basic_login;  // user:password
  PemSource client_certificate, client_key;
  std::optional<ExecPlugin> exec;
  NamedValues impersonation;  // As HTTP headers.

  // A person is waiting: a call waits for a plugin however long it takes, and obeys Retry-After as kubectl does.
  bool patient = false;
  std::optional<Duration> request_timeout;  // In place of each call's own.
  std::string namespace_name = "default";   // The context's, or the pod's.
};

// Empty if it is not set.
std::string environment(const char* name);

// Finds the cluster as kubectl and pods do: `kubeconfig`, else the files in $KUBECONFIG, else ~/.kube/config, else the
// pod's service account. Either argument may be empty. Throws BadInput.
ClusterConfig load_cluster_config(const std::string& kubeconfig, const std::string& context);

}  // namespace allot
