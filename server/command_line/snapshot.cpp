#include "server/commands/snapshot/snapshot.h"
#include "server/command_line/commands.h"
#include "server/command_line/shared_flags.h"

namespace allot {

Run add_snapshot(CLI::App& app) {
  const auto options = std::make_shared<SnapshotOptions>();
  CLI::App& snapshot = *app.add_subcommand("snapshot", "Write all that `check` needs of a cluster to one JSON file");
  snapshot.footer(R"(It holds no Secret's data, and no environment value or command in the clear.

Example:
  allot snapshot -n web -n jobs > snapshot.json && allot check --state snapshot.json manifests/)");
  snapshot.add_option("FILE,-o,--output", options->file, "Write it here (standard output)")->type_name("FILE");
  add_text(snapshot, "--kubeconfig", options->source.kubeconfig, "FILE", "Read the cluster in this kubeconfig");
  add_text(snapshot, "--context", options->source.context, "NAME", "Use this context of the kubeconfig");
  add_access(snapshot, options->source);
  snapshot.add_flag("-A,--all-namespaces", options->all_namespaces, "Of every namespace")
      ->excludes(
          add_list(snapshot, "-n,--namespace", options->namespaces, "NS", "Of this one (repeatable; the context's)")
              ->delimiter(','));
  add_list(snapshot, "--counted-resources", options->further_resources, "a,b.group",
           "Also these kinds, which no quota counts yet")
      ->delimiter(',');
  return [options] { return run_snapshot(*options); };
}

}  // namespace allot
