#include "server/commands/convert/convert.h"
#include "server/command_line/commands.h"
#include "server/command_line/shared_flags.h"

namespace allot {

Run add_convert(CLI::App& app) {
  const auto options = std::make_shared<ConvertOptions>();
  const auto files = std::make_shared<std::vector<std::string>>();
  const auto paths = std::make_shared<std::vector<std::string>>();
  CLI::App& convert =
      *app.add_subcommand("convert", "Print ClusterQuotas for the quotas of OpenShift, HNC, Capsule or Rancher");
  convert.footer(
      R"(With no PATH, the cluster is found as kubectl finds it, and is only read. Comments in the output name all that is
not carried over. Give the Namespaces too: some tools keep members and overrides in their annotations.

Examples:
  allot convert --mode audit > quotas.yaml  # all in the current cluster, refusing nothing yet
  kubectl get tenants,namespaces -o yaml | allot convert -)");
  convert.add_option("PATH", *paths, "YAML or JSON files, folders, or - for standard input")->type_name("");
  add_list(convert, "-f,--filename", *files, "PATH", "The same (repeatable)");
  add_source(convert, options->source);
  add_access(convert, options->source);
  add_choice(convert, "--mode", options->mode,
             {{"enforce", Mode::enforce}, {"warn", Mode::warn}, {"audit", Mode::audit}},
             "The mode of each ClusterQuota (enforce)");
  convert.add_flag("--strict", options->strict, "Exit 1 if a limit is not carried over");
  return [options, files, paths] {
    Source& source = options->source;
    for (const auto& more : {files, paths}) source.state.insert(source.state.end(), more->begin(), more->end());
    if (!source.state.empty() && (!source.kubeconfig.empty() || !source.context.empty()))
      throw BadInput("give files or a cluster, but not both (see --help)");
    return run_convert(*options);
  };
}

}  // namespace allot
