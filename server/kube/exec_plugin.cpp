#include "server/kube/exec_plugin.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "admission/base/text.h"
#include "admission/json/parser.h"
#include "admission/json/writer.h"
#include "admission/kinds/object.h"
#include "certs/base64.h"
#include "server/kube/api_error.h"
#include "server/manifests/manifests.h"
#include "server/system/subprocess.h"

namespace allot {
namespace {

void write_cluster(JsonWriter& out, const ExecPlugin& plugin, const ClusterConfig& config) {
  out.member("server", config.server.text);
  out.member_unless_empty("tls-server-name", config.tls_server_name);
  if (config.insecure_skip_tls_verify) out.member("insecure-skip-tls-verify", true);
  out.member_unless_empty("certificate-authority-data", to_base64(config.certificate_authority.read()));
  if (config.proxy) out.member("proxy-url", config.proxy->scheme + "://" + config.proxy->address.text());
  if (!plugin.cluster_extension.empty()) out.key("config").raw(plugin.cluster_extension);
}

Command command_for(const ExecPlugin& plugin, const ClusterConfig& config) {
  Command command{.words = {plugin.command},
                  .environment = plugin.env,
                  .reads_terminal = plugin.interactive_mode != "Never" && isatty(STDIN_FILENO) == 1};
  if (plugin.interactive_mode == "Always" && !command.reads_terminal) {
    throw BadInput("its interactiveMode is Always, and standard input is not a terminal");
  }
  command.words.insert(command.words.end(), plugin.args.begin(), plugin.args.end());
  command.environment.emplace_back("KUBERNETES_EXEC_INFO", json_object([&](JsonWriter& out) {
                                     out.member("kind", "ExecCredential");
                                     out.member("apiVersion", plugin.api_version);
                                     out.object("spec", [&] {
                                       if (plugin.provide_cluster_info)
                                         out.object("cluster", [&] { write_cluster(out, plugin, config); });
                                       out.member("interactive", command.reads_terminal);
                                     });
                                   }));
  return command;
}

// JSON or YAML.
ExecCredential read_credential(const ExecPlugin& plugin, std::string_view output) {
  Document tree;
  read_first_document(bytes_of(output), "its output", tree);
  // The text may be a bare token, so it is not quoted.
  if (tree.empty() || !tree.root() || !tree.root().value()->IsObject())
    throw BadInput("its output is no ExecCredential");
  const Field document = tree.root();
  if (document["apiVersion"].text() != plugin.api_version) {
    document["apiVersion"].fail("must be the kubeconfig's, " + plugin.api_version);
  }
  const Field status = document["status"];
  ExecCredential credential{.token = status["token"].string(),
                            .client = {status["clientCertificateData"].string(), status["clientKeyData"].string()}};
  if (credential.token.empty() && credential.client == KeyPair{}) status.fail("has no token and no certificate");
  credential.expiry = read_timestamp(status["expirationTimestamp"]);
  return credential;
}

}  // namespace

ExecCredential run_exec_plugin(const ExecPlugin& plugin, const ClusterConfig& config, const std::stop_token& stop,
                               Duration limit) {
  const std::string name = "credential plugin " + printable(plugin.command);
  try {
    const CommandResult result = run_command(command_for(plugin, config), limit, stop);
    switch (result.ending) {
      case CommandResult::Ending::succeeded:
        return read_credential(plugin, result.output);
      case CommandResult::Ending::not_found:
        throw ApiError(fmt::format("{} was not found. {}", name, printable(plugin.install_hint, 1000)));
      case CommandResult::Ending::timed_out:
        throw ApiError(name + " did not finish in time", ApiError::Transport::timed_out);
      case CommandResult::Ending::stopped:
        throw ApiError(name + " was stopped", ApiError::Transport::stopped);
      case CommandResult::Ending::failed:
        break;
    }
    throw ApiError(fmt::format("{}: {}", name, result.cause));
  } catch (const BadInput& error) {
    throw ApiError(fmt::format("{}: {}", name, error.what()));
  }
}

}  // namespace allot
