#include "server/commands/check/check.h"
#include "server/command_line/commands.h"
#include "server/command_line/shared_flags.h"
#include "version.h"

namespace allot {

namespace {

void add_gate(CLI::App& check, CheckOptions& options) {
  check.add_flag("--strict", options.strict, "Fail on all that is not judged, and on a namespace with no known quota");
  add_list(check, "--accept-kind", options.accepted_kinds, "KIND.GROUP",
           "Take this custom kind to need no room; *.GROUP for all of a group (repeatable)")
      ->delimiter(',');
  add_choice(check, "--fail-on", options.fail_on, {{"error", Severity::error}, {"warning", Severity::warning}},
             "The least finding that exits 1 (error)");
  const auto ignore = [&](const std::vector<std::string>& ids) {
    for (const std::string& id : ids) {
      const auto rule = find_rule(id);
      if (!rule) throw CLI::ValidationError("--ignore", in_quotes(id) + " is no rule: each finding ends with its own");
      options.ignored.insert(*rule);
    }
  };
  check.add_option_function<std::vector<std::string>>("--ignore", ignore, "Silence this rule's findings (repeatable)")
      ->type_name("RULE")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->take_all();
  using Format = CheckOptions::Format;
  add_choice(check, "-o,--output", options.format,
             {{"text", Format::text},
              {"wide", Format::wide},
              {"json", Format::json},
              {"github", Format::github},
              {"sarif", Format::sarif},
              {"junit", Format::junit},
              {"markdown", Format::markdown}},
             "The report's format (text)");
}

void add_rendering(CLI::App& check, RenderOptions& options) {
  using namespace std::chrono_literals;
  check.add_flag("--render-charts", options.charts, "Render Helm charts, with their default values");
  check.add_flag("--remote-bases", options.remote_bases, "Let Kustomize fetch bases and charts from the network");
  add_duration(
      check, "--render-timeout", 1s, 24h, [&](Duration value) { options.timeout = value; },
      "How long rendering one folder may take (30s)");
}

void add_pruning(CLI::App& check, LabelSelector& selector) {
  const auto read = [&](const std::string& text) {
    selector = parse_label_selector(text);
    if (selector.needed_label() == nullptr)
      throw CLI::ValidationError(
          "--prune", "needs a label that the application's objects have, such as app.kubernetes.io/instance=shop");
  };
  check
      .add_option_function<std::string>("--prune", read,
                                        "Remove stored objects with these labels that the manifests lack")
      ->type_name("LABELS");
}

}  // namespace

Run add_check(CLI::App& app) {
  const auto options = std::make_shared<CheckOptions>();
  const auto files = std::make_shared<std::vector<std::string>>();
  CLI::App& check = *app.add_subcommand("check", "Say whether manifests would fit, before they reach a cluster");
  check.footer(
      R"(The manifests are judged as one bundle: its quotas and LimitRanges apply first, usage adds up, and an object is
applied over a stored one of the same name. Each outermost kustomization is rendered, and is a bundle of its own.
With no --state, --live, --kubeconfig or --context, nothing is stored and no cluster is contacted. A cluster is
only read.

Exit codes: 0 no error (there may be warnings), 1 an error, 2 bad usage or unreadable input.

Examples:
  allot check manifests/                                   # against the quotas among them
  allot check --state snapshot.json --strict manifests/    # against what `allot snapshot` saw
  helm template shop ./chart -n web | allot check --live -n web --release shop -)");
  check.add_option("PATH", options->paths, "YAML or JSON files, folders, or - for standard input")->type_name("");
  add_list(check, "-f,--filename", *files, "PATH", "The same (repeatable)");
  add_list(check, "--exclude", options->excluded, "GLOB", "Leave out the files and folders that match (repeatable)");
  add_selector(check, options->selector, "Judge only the manifests with these labels");
  CLI::Option* state = add_source(check, options->source);
  check.add_flag("--live", options->source.live, "Take them from the cluster of the current context")->excludes(state);
  add_access(check, options->source);
  add_text(check, "-n,--namespace", options->ns, "NS", "For objects that name none (the context's, else default)");
  add_text(check, "--release", options->release, "NAME", "Judge them as `helm upgrade --install` of this release");
  add_text(check, "--chart", options->chart, "FOLDER", "Where the chart is, for the paths of its templates");
  add_pruning(check, options->prune);
  add_rendering(check, options->render);
  add_injectors(check, options->source);
  add_list(check, "--counted-resources", options->counted_resources, "a,b.group",
           "Take allot to count these kinds too, as with the chart's countedResources")
      ->delimiter(',');
  add_held_back_slots(check, options->held_back_slots);
  add_text(check, "--quota-config", options->quota_config, "FILE",
           "A ResourceQuotaConfiguration with limitedResources");
  add_gate(check, *options);
  return [options, files] {
    options->paths.insert(options->paths.begin(), files->begin(), files->end());
    if (options->paths.empty()) throw BadInput("PATH is required (see --help)");
    return run_check(*options, version);
  };
}

}  // namespace allot
