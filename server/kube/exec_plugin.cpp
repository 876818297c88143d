#include "server/kube/exec_plugin.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "admission/base/text.h"
#include "admission/json/parser.h"
#include "admission/objects/object.h"
#include "certs/base64.h"
#include "server/kube/api_error.h"
#include "server/system/subprocess.h"

namespace allot {
namespace {

constexpr std::chrono::minutes longest_run{1};

std::string cluster_info(const ExecPlugin& plugin, const ClusterConfig& config) {
  std::string json = R"({"server":)" + json_string(config.server.text);
  if (!config.tls_server_name.empty()) json += R"(,"tls-server-name":)" + json_string(config.tls_server_name);
  if (config.insecure_skip_tls_verify) json += R"(,"insecure-skip-tls-verify":true)";
  if (!config.certificate_authority.empty()) {
    json += R"(,"certificate-authority-data":)" + json_string(to_base64(config.certificate_authority.read()));
  }
  if (!plugin.cluster_extension.empty()) json += R"(,"config":)" + plugin.cluster_extension;
  return json + "}";
}

Command command_for(const ExecPlugin& plugin, const ClusterConfig& config) {
  Command command{.words = {plugin.command},
                  .environment = plugin.env,
                  .reads_terminal = plugin.interactive_mode != "Never" && isatty(STDIN_FILENO) == 1};
  if (plugin.interactive_mode == "Always" && !command.reads_terminal) {
    throw BadInput("its interactiveMode is Always, and standard input is not a terminal");
  }
  command.words.insert(command.words.end(), plugin.args.begin(), plugin.args.end());
  command.environment.emplace_back(
      "KUBERNETES_EXEC_INFO",
      fmt::format(R"({{"kind":"ExecCredential","apiVersion":{},"spec":{{{}"interactive":{}}}}})",
                  json_string(plugin.api_version),
                  plugin.provide_cluster_info ? R"("cluster":)" + cluster_info(plugin, config) + "," : "",
                  command.reads_terminal));
  return command;
}

ExecCredential read_credential(const ExecPlugin& plugin, std::string_view output) {
  JsonParser parser;
  const Field document = parser.parse(output);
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

ExecCredential run_exec_plugin(const ExecPlugin& plugin, const ClusterConfig& config, const CallBudget& budget) {
  const std::string name = "credential plugin " + printable(plugin.command);
  const CallBudget shorter{std::min(budget.deadline, std::chrono::steady_clock::now() + longest_run), budget.stop};
  try {
    const CommandResult result = run_command(command_for(plugin, config), shorter);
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
