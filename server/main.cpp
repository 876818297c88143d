// The command line. CLI11 is slow to compile, so it stays in this one file.
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <map>

#include "admission/base/text.h"
#include "server/check/check.h"
#include "server/serve/serve.h"
#include "server/status/status.h"
#include "server/system/log.h"

namespace allot {
namespace {

using namespace std::chrono_literals;

constexpr int bad_usage_or_input = 2;

template <class Value>
CLI::Option* add_choice(CLI::App& command, const std::string& flag, Value& value,
                        const std::vector<std::pair<std::string, Value>>& choices, const std::string& help) {
  std::vector<std::string> names;
  names.reserve(choices.size());
  for (const auto& choice : choices) names.push_back(choice.first);
  const auto set = [&value, flag, choices, names](const std::string& text) {
    const auto found = std::find(names.begin(), names.end(), text);
    if (found == names.end()) throw CLI::ValidationError(flag, in_quotes(text) + " is not one of " + join(names, ", "));
    value = choices[found - names.begin()].second;
  };
  return command.add_option_function<std::string>(flag, set, help)->type_name(join(names, "|"));
}

CLI::Option* add_duration(CLI::App& command, const std::string& flag, Duration least, Duration most,
                          const std::function<void(Duration)>& set, const std::string& help) {
  const auto read = [=](const std::string& text) {
    const auto duration = parse_duration(text);
    if (!duration)
      throw CLI::ValidationError(flag, in_quotes(text) + " is not a duration (write it like 40s, 5m or 720h)");
    if (*duration < least || *duration > most)
      throw CLI::ValidationError(flag, fmt::format("must be from {}s to {}s", in_seconds(least), in_seconds(most)));
    set(*duration);
  };
  return command.add_option_function<std::string>(flag, read, help)->type_name("DURATION");
}

CLI::Option* add_text(CLI::App& command, const std::string& flag, std::string& value, const std::string& type,
                      const std::string& help) {
  return command.add_option(flag, value, help)->type_name(type);
}

// Each use of the flag takes one value, so a positional argument may follow.
CLI::Option* add_list(CLI::App& command, const std::string& flag, std::vector<std::string>& values,
                      const std::string& type, const std::string& help) {
  return command.add_option(flag, values, help)->type_name(type)->allow_extra_args(false)->take_all();
}

void add_source(CLI::App& command, Source& source) {
  auto* state = add_list(command, "--state", source.state, "PATH",
                         "Take the cluster's objects from YAML or JSON files or folders (repeatable)");
  add_text(command, "--kubeconfig", source.kubeconfig, "FILE", "Take them from the cluster in this kubeconfig")
      ->excludes(state);
  add_text(command, "--context", source.context, "NAME", "Use this context of the kubeconfig")->excludes(state);
}

void add_held_back_slots(CLI::App& command, HeldBackSlots& slots) {
  const auto read = [&slots](const std::vector<std::string>& entries) {
    for (const std::string& entry : entries) {
      const std::size_t equals = entry.find('=');
      const auto count = parse_whole<std::int32_t>(equals == std::string::npos ? "" : entry.substr(equals + 1));
      if (equals == 0 || !count || *count < 0)
        throw CLI::ValidationError("--hold-back-volumes", in_quotes(entry) + " is not like ebs.csi.aws.com=2");
      slots[entry.substr(0, equals)] = *count;
    }
  };
  command
      .add_option_function<std::vector<std::string>>("--hold-back-volumes", read,
                                                     "Leave this many of each node's volume slots unused (repeatable)")
      ->type_name("DRIVER=N")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->take_all();
}

void add_serve_tls(CLI::App& serve, TlsOptions& tls) {
  const auto in_whole_seconds = [](std::chrono::seconds& target) {
    return [&target](Duration value) { target = std::chrono::ceil<std::chrono::seconds>(value); };
  };
  auto* certificate = add_text(serve, "--tls-cert-file", tls.cert_file, "FILE",
                               "Serve this certificate, and reload it when it changes");
  certificate->needs(add_text(serve, "--tls-private-key-file", tls.key_file, "FILE", "Its key")->needs(certificate));
  add_text(serve, "--tls-ca-file", tls.ca_file, "FILE", "The CA that signed it (ca.crt beside it)")->needs(certificate);
  add_text(serve, "--client-ca-file", tls.client_ca_file, "FILE",
           "Judge reviews only for clients with a certificate from this CA");
  add_text(serve, "--tls-secret", tls.secret, "NAME", "With no certificate file, keep a CA in this Secret (allot-tls)");
  add_text(serve, "--webhook-configuration", tls.webhook_configuration, "NAME",
           "Publish that CA in this ValidatingWebhookConfiguration (allot)");
  add_list(serve, "--tls-name", tls.names, "NAME", "A further name or address for the certificate (repeatable)");
  add_duration(serve, "--certificate-lifetime", 1s, 87600h, in_whole_seconds(tls.certificate_lifetime),
               "Of a certificate from that CA (720h)");
  add_duration(serve, "--ca-lifetime", 1s, 876000h, in_whole_seconds(tls.ca_lifetime), "Of the CA itself (8760h)");
}

struct LogOptions {
  log::Level level = log::Level::info;
  log::Format format = log::Format::text;
};

CLI::App* add_serve(CLI::App& app, ServeOptions& options, LogOptions& logging) {
  using ResourceQuota = ServeOptions::ResourceQuota;
  CLI::App& serve = *app.add_subcommand("serve", "Run the admission webhook");
  serve.footer(R"(With neither --state nor --kubeconfig, the cluster is found as kubectl and pods find it.
Routes: POST /validate, GET /healthz, /readyz and /metrics.

Examples:
  allot serve --state deploy/example    # from files, for curl; allowed writes are kept in memory
  allot serve --mode audit              # in a cluster, refusing nothing)");
  add_source(serve, options.source);
  add_text(serve, "--listen", options.listen, "HOST:PORT",
           "Serve HTTPS here (0.0.0.0:8443; with --state, 127.0.0.1:8443)");
  serve.add_option("--threads", options.threads, "Threads that serve requests (2 to 4, by cores)")
      ->check(CLI::Range(1, 256).description(""))
      ->type_name("N");
  add_choice(serve, "--mode", options.judge.mode,
             {{"enforce", Mode::enforce}, {"warn", Mode::warn}, {"audit", Mode::audit}},
             "Deny, or only warn, or only record; a namespace's allot.dev/mode label overrides it (enforce)");
  add_choice(serve, "--resource-quota", options.resource_quota,
             {{"auto", ResourceQuota::automatic}, {"enforce", ResourceQuota::enforce}, {"defer", ResourceQuota::defer}},
             "Enforce ResourceQuota, or defer to the API server; auto defers if its plugin is on (auto)");
  add_choice(serve, "--volume-bindings", options.judge.deny_bindings, {{"warn", false}, {"deny", true}},
             "What to do with a binding past a node's volume limit (warn)");
  add_text(serve, "--quota-config", options.quota_config, "FILE", "A ResourceQuotaConfiguration with limitedResources");
  serve
      .add_option_function<std::vector<std::string>>(
          "--counted-resources",
          [&](const std::vector<std::string>& names) {
            options.judge.quota.counted.emplace(names.begin(), names.end());
          },
          "The only kinds, besides pods, services and claims, whose creates reach allot (all)")
      ->delimiter(',')
      ->type_name("a,b.group");
  add_text(serve, "--namespace", options.ns, "NS",
           "Where the Lease and the Secret are kept (the pod's or the context's)");
  add_text(serve, "--advertise", options.advertise, "HOST:PORT",
           "Where other replicas reach this one (the listening address)");
  add_duration(
      serve, "--commit-window", 1ms, 1h, [&](Duration value) { options.leadership.commit_window = value; },
      "How long an allowed write may take to be stored; under 34s is for tests (40s)");
  add_duration(
      serve, "--lease-duration", 1s, 15s,
      [&](Duration value) { options.leadership.lease_duration = std::chrono::ceil<std::chrono::seconds>(value); },
      "How long a silent leader with no standby keeps the Lease (10s)");
  using AfterCrash = LeadershipOptions::AfterCrash;
  add_choice(
      serve, "--after-crash", options.leadership.after_crash,
      {{"wait", AfterCrash::wait}, {"admit", AfterCrash::admit}},
      "If no standby can take over: wait out the commit window, or admit at once and risk passing a quota (wait)");
  add_choice(serve, "--standby", options.leadership.standby, {{"on", true}, {"off", false}},
             "Keep a follower ready to take over in about a second (on)");
  add_held_back_slots(serve, options.judge.held_back_slots);
  add_list(serve, "--guard-label", options.judge.quota.guarded_labels, "KEY",
           "A label of namespaces that only an administrator may change (repeatable)");
  add_duration(
      serve, "--shutdown-delay", 0s, 1h, [&](Duration value) { options.shutdown_delay = value; },
      "How long to serve on, unready, after SIGTERM (3s; with --state, 1s)");
  add_serve_tls(serve, options.tls);
  add_choice(serve, "--log-level", logging.level,
             {{"debug", log::Level::debug},
              {"info", log::Level::info},
              {"warn", log::Level::warn},
              {"error", log::Level::error}},
             "debug also logs each allowed review (info)");
  add_choice(serve, "--log-format", logging.format, {{"text", log::Format::text}, {"json", log::Format::json}},
             "Of the log on standard error (text)");
  return &serve;
}

CLI::App* add_check(CLI::App& app, CheckOptions& options) {
  CLI::App& check = *app.add_subcommand("check", "Say whether manifests would fit, before they reach a cluster");
  check.footer(
      R"(The manifests are judged as one bundle: its quotas and LimitRanges apply first, usage adds up, and an object
replaces a stored one of the same name. With no --state, --kubeconfig or --context, nothing is stored and no
cluster is contacted. A cluster is only read.

Exit codes: 0 no error (there may be warnings), 1 an error, 2 bad usage or unreadable input.

Examples:
  allot check manifests/                                   # against the quotas among them
  allot check --state policy/ -n web app.yaml              # against quotas and usage kept in files
  helm template shop ./chart | allot check --context prod -n web -    # against a live cluster)");
  check.add_option("PATH", options.paths, "YAML or JSON files, folders, or - for standard input")
      ->type_name("")
      ->required();
  add_source(check, options.source);
  add_text(check, "-n,--namespace", options.ns, "NS", "For objects that name none (the context's, else default)");
  add_choice(check, "-o,--output", options.json, {{"text", false}, {"json", true}}, "The report's format (text)");
  add_text(check, "--quota-config", options.quota_config, "FILE", "A ResourceQuotaConfiguration with limitedResources");
  return &check;
}

CLI::App* add_status(CLI::App& app, StatusOptions& options) {
  CLI::App& status = *app.add_subcommand("status", "Show what is used of each quota, by whom, and what is blocked");
  status.footer(R"(With neither --state nor --kubeconfig, the cluster is found as kubectl finds it. It is only read, as
you, and allot need not run in it. A note says what you may not see.

Examples:
  allot status                              # the current namespace, and the ClusterQuotas that it shares
  allot status -A                           # every quota, and the nodes near a volume limit
  allot status --context prod -n web -o json
  kubectl allot -n web                      # the same, with a link to allot named kubectl-allot on your PATH)");
  add_source(status, options.source);
  status.add_flag("-A,--all-namespaces", options.all_namespaces, "Show every namespace")
      ->excludes(add_text(status, "-n,--namespace", options.ns, "NS", "Show this one (the context's, else default)"));
  add_choice(status, "-o,--output", options.json, {{"text", false}, {"json", true}}, "The report's format (text)");
  return &status;
}

// kubectl runs the program under the name kubectl-allot, and there `status` goes without saying.
void imply_status(std::vector<const char*>& words) {
  if (words.empty() || !std::string_view(words[0]).ends_with("kubectl-allot")) return;
  const std::string_view first = words.size() > 1 ? words[1] : "-";
  if (first.starts_with('-') && first != "-h" && first != "--help" && first != "--version")
    words.insert(words.begin() + 1, "status");
}

int run(std::vector<const char*> words) {
  CLI::App app(
      "allot answers \"is there room for this?\" for Kubernetes: quotas, LimitRanges, volume limits and priority "
      "levels.",
      "allot");
  app.set_version_flag("--version", "allot " ALLOT_VERSION);
  app.get_formatter()->column_width(36);
  app.require_subcommand(0, 1);
  app.footer(
      "Run `allot COMMAND --help` for a command's flags and examples.\n"
      "Exit codes: 0 fine, 1 `check` found an error, 2 bad usage or unreadable input.");

  ServeOptions serve_options;
  LogOptions logging;
  const CLI::App* serve = add_serve(app, serve_options, logging);
  CheckOptions check_options;
  const CLI::App* check = add_check(app, check_options);
  StatusOptions status_options;
  const CLI::App* status = add_status(app, status_options);

  imply_status(words);
  try {
    app.parse(static_cast<int>(words.size()), words.data());
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    throw BadInput(std::string(error.what()) + " (see --help)");
  }
  log::configure(logging.level, logging.format);
  if (serve->parsed()) return run_serve(std::move(serve_options));
  if (check->parsed()) return run_check(check_options);
  if (status->parsed()) return run_status(status_options);
  fmt::print(stderr, "{}", app.help());
  return bad_usage_or_input;
}

}  // namespace
}  // namespace allot

int main(int argc, char** argv) {
  try {
    const int code = allot::run({argv, argv + argc});
    allot::log::finish();
    return code;
  } catch (const std::exception& error) {
    allot::log::finish();
    std::fputs(("allot: " + allot::printable(error.what()) + "\n").c_str(), stderr);
    return allot::bad_usage_or_input;
  }
}
