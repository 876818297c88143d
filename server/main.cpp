// The commands and their flags.
#include "server/check/check.h"
#include "server/cli/completion.h"
#include "server/cli/flags.h"
#include "server/cli/words.h"
#include "server/snapshot/snapshot.h"
#include "server/state_source/shipped.h"
#include "server/status/status.h"
#include "server/suggest/suggest.h"
#include "server/system/log.h"
#include "server/system/terminal.h"
#include "version.h"
#ifdef ALLOT_SERVE
#include "server/serve/command.h"
#endif

namespace allot {
namespace {

using namespace std::chrono_literals;
using Run = std::function<int()>;

constexpr int bad_usage_or_input = 2;

// What a person may say of how to reach a cluster.
void add_access(CLI::App& command, Source& source) {
  CLI::Option* user = add_text(command, "--as", source.as_user, "USER", "Read the cluster as this user");
  if (CLI::Option* state = command.get_option_no_throw("--state")) user->excludes(state);
  add_list(command, "--as-group", source.as_groups, "GROUP", "And as a member of this group (repeatable)");
  add_duration(
      command, "--request-timeout", 0s, 24h, [&](Duration value) { source.request_timeout = value; },
      "How long one call may take; 0 for no limit (30s)")
      ->transform([](const std::string& text) { return parse_whole<std::uint32_t>(text) ? text + "s" : text; });
}

void add_injectors(CLI::App& command, Source& source) {
  std::vector<std::string> names;
  for (const ObjectPtr& injector : shipped_injectors()) names.push_back(injector->name);
  add_list(command, "--injector,--injectors", source.injectors, join(names, "|"),
           "Expect this injector's sidecars (repeatable)")
      ->delimiter(',')
      ->check(CLI::IsMember(names).description(""));
}

void add_selector(CLI::App& command, LabelSelector& selector, const std::string& help) {
  command
      .add_option_function<std::string>(
          "-l,--selector", [&](const std::string& text) { selector = parse_label_selector(text); }, help)
      ->type_name("LABELS");
}

void add_gate(CLI::App& check, CheckOptions& options) {
  check.add_flag("--strict", options.strict,
                 "Fail on a namespace with no known quota, and on a kind that may make pods and is not forecast");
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
              {"json", Format::json},
              {"github", Format::github},
              {"sarif", Format::sarif},
              {"junit", Format::junit},
              {"markdown", Format::markdown}},
             "The report's format (text)");
}

Run add_check(CLI::App& app) {
  const auto options = std::make_shared<CheckOptions>();
  const auto files = std::make_shared<std::vector<std::string>>();
  CLI::App& check = *app.add_subcommand("check", "Say whether manifests would fit, before they reach a cluster");
  check.footer(
      R"(The manifests are judged as one bundle: its quotas and LimitRanges apply first, usage adds up, and an object is
applied over a stored one of the same name. With no --state, --live, --kubeconfig or --context, nothing is stored
and no cluster is contacted. A cluster is only read.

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
  add_injectors(check, options->source);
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

Run add_status(CLI::App& app) {
  const auto options = std::make_shared<StatusOptions>();
  CLI::App& status =
      *app.add_subcommand("status", "Show what is used of each quota, by whom, and what is blocked or at risk");
  status.footer(R"(With neither --state nor --kubeconfig, the cluster is found as kubectl finds it. It is only read, as
you, and allot need not run in it. A note says what you may not see.

Examples:
  allot status                              # the current namespace, and the ClusterQuotas that it shares
  allot status ml                           # one quota, with its whole tree
  allot status -A                           # every quota, and the nodes near a volume limit
  kubectl allot -n web                      # with a link to allot named kubectl-allot on your PATH)");
  status.add_option("NAME", options->names, "Show only these quotas or shares")->type_name("");
  add_source(status, options->source);
  add_access(status, options->source);
  status.add_flag("-A,--all-namespaces", options->all_namespaces, "Show every namespace")
      ->excludes(add_text(status, "-n,--namespace", options->ns, "NS", "Show this one (the context's, else default)"));
  add_selector(status, options->selector, "Show only quotas that have these labels, or bind a namespace that has");
  add_injectors(status, options->source);
  add_held_back_slots(status, options->held_back_slots);
  using Format = StatusOptions::Format;
  add_choice(status, "-o,--output", options->format,
             {{"text", Format::text}, {"wide", Format::wide}, {"json", Format::json}, {"yaml", Format::yaml}},
             "The report's format (text)");
  status.add_flag("-w,--watch", options->watch, "Show it again whenever it has changed");
  return [options] { return run_status(*options); };
}

Run add_suggest(CLI::App& app) {
  const auto options = std::make_shared<SuggestOptions>();
  CLI::App& suggest = *app.add_subcommand("suggest", "Print quotas that fit what is there, as YAML for kubectl");
  suggest.footer(
      R"(A size covers what is stored or wanted, any one workload's rollout, autoscalers' maxima and the headroom.

Examples:
  allot suggest --by team > quotas.yaml     # a ClusterQuota for each value of the label team
  allot suggest -n web --headroom 50        # one ResourceQuota
  allot suggest --state manifests/          # for what is not deployed yet)");
  add_source(suggest, options->source);
  add_access(suggest, options->source);
  suggest.add_flag("-A,--all-namespaces")
      ->description("Every namespace but Kubernetes' own, as by default")
      ->excludes(add_list(suggest, "-n,--namespace", options->namespaces, "NS", "Only this one (repeatable)"));
  add_selector(suggest, options->selector, "Only namespaces with these labels");
  add_text(suggest, "--by", options->by_label, "LABEL",
           "Make a ClusterQuota for each value of this label of namespaces");
  suggest.add_option("--headroom", options->headroom_percent, "Add this much to each size (20)")
      ->type_name("PERCENT")
      ->transform([](std::string text) { return text.ends_with('%') ? text.substr(0, text.size() - 1) : text; })
      ->check(CLI::Range(0, 10000).description(""));
  add_list(suggest, "--keys", options->keys, "a,b",
           "The keys to size (pods, requests, claims and ports, as far as they are used)")
      ->delimiter(',');
  add_injectors(suggest, options->source);
  return [options] { return run_suggest(*options); };
}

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

Run add_completion(CLI::App& app) {
  const auto shell = std::make_shared<std::string>();
  app.add_subcommand("completion", "Print a script that completes commands and flags: source <(allot completion bash)")
      ->add_option("SHELL", *shell, "bash, zsh or fish")
      ->type_name("")
      ->required()
      ->check(CLI::IsMember({"bash", "zsh", "fish"}).description(""));
  return [&app, shell] {
    std::vector<Completable> commands;
    for (const CLI::App* command : std::as_const(app).get_subcommands({})) {
      commands.push_back({command->get_name()});
      for (const CLI::Option* option : command->get_options()) {
        Completable::Flag flag;
        for (const std::string& name : option->get_snames()) flag.names.push_back("-" + name);
        for (const std::string& name : option->get_lnames()) flag.names.push_back("--" + name);
        const std::string type = option->get_type_name();
        if (type.find('|') != std::string::npos) flag.choices = split(type, '|');
        if (!flag.names.empty()) commands.back().flags.push_back(std::move(flag));
      }
    }
    return print_report(completion_script(*shell, commands)), 0;
  };
}

#ifndef ALLOT_SERVE
Run add_serve(CLI::App& app) {
  app.add_subcommand("serve")->group("")->allow_extras();
  return []() -> int { throw BadInput("this build has no `serve`: run the container image, or install the .deb"); };
}
#endif

int run(std::string_view program, std::vector<std::string> words) {
  const std::string version_line = fmt::format("allot {} ({})", version, commit);
  CLI::App app(
      "allot answers \"is there room for this?\" for Kubernetes: quotas, LimitRanges, volume limits and priority "
      "levels.",
      "allot");
  app.set_version_flag("--version", version_line);
  app.get_formatter()->column_width(36);
  app.require_subcommand(0, 1);
  app.footer(
      "Run `allot help COMMAND` for a command's flags and examples.\n"
      "Exit codes: 0 fine, 1 `check` found an error, 2 bad usage or unreadable input.");
  const std::map<std::string, Run> runs{{"serve", add_serve(app)},
                                        {"check", add_check(app)},
                                        {"status", add_status(app)},
                                        {"suggest", add_suggest(app)},
                                        {"snapshot", add_snapshot(app)},
                                        {"completion", add_completion(app)},
                                        {"version", [&] { return print_report(version_line + "\n"), 0; }}};
  app.add_subcommand("version", "Print the version and the commit");

  std::vector<std::string> commands;
  commands.reserve(runs.size());
  for (const auto& [name, command] : runs) commands.push_back(name);
  words = in_parsing_order(program, std::move(words), commands);
  try {
    app.parse(std::vector(words.rbegin(), words.rend()));
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    throw BadInput(std::string(error.what()) + " (see --help)");
  }
  log::configure(log::Level::info, log::Format::text);
  for (const CLI::App* chosen : app.get_subcommands()) return runs.at(chosen->get_name())();
  fmt::print(stderr, "{}", app.help());
  return bad_usage_or_input;
}

}  // namespace
}  // namespace allot

int main(int argc, char** argv) {
  try {
    const int code = argc == 0 ? allot::bad_usage_or_input : allot::run(argv[0], {argv + 1, argv + argc});
    allot::log::finish();
    return code;
  } catch (const std::exception& error) {
    allot::log::finish();
    std::fputs(("allot: " + allot::printable(error.what()) + "\n").c_str(), stderr);
    return allot::bad_usage_or_input;
  }
}
