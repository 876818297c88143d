#include "server/webhook/serve/command.h"

#include "admission/kinds/metadata_faults.h"
#include "server/cli/flags.h"
#include "server/system/log.h"
#include "server/webhook/serve/serve.h"

namespace allot {
namespace {

using namespace std::chrono_literals;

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
           "The ValidatingWebhookConfiguration that gets that CA, and the entries of --register (allot)");
  add_list(serve, "--tls-name", tls.names, "NAME", "A further name or address for the certificate (repeatable)");
  add_duration(serve, "--certificate-lifetime", 1s, 87600h, in_whole_seconds(tls.certificate_lifetime),
               "Of a certificate from that CA (720h)");
  add_duration(serve, "--ca-lifetime", 1s, 876000h, in_whole_seconds(tls.ca_lifetime), "Of the CA itself (8760h)");
}

// Reports BadInput as a mistake in that flag.
CLI::Option* add_parsed(CLI::App& serve, const std::string& flag, const std::string& type,
                        const std::function<void(const std::string&)>& read, const std::string& help) {
  const auto checked = [flag, read](const std::string& text) {
    try {
      read(text);
    } catch (const BadInput& error) {
      throw CLI::ValidationError(flag, error.what());
    }
  };
  return serve.add_option_function<std::string>(flag, checked, help)->type_name(type);
}

void add_registration(CLI::App& serve, RegistrationOptions& options) {
  using FailurePolicy = EntrySettings::FailurePolicy;
  EntrySettings& entries = options.entries;
  const auto read_target = [&options](const std::string& text) {
    read_webhook_target(text, options.target);
    options.is_on = true;
  };
  const auto read_trial = [&entries](const std::string& text) {
    entries.trial = parse_label_selector(text);
    for (const Requirement& one : entries.trial.requirements)
      if (const bool lists = one.op == Requirement::Operator::in || one.op == Requirement::Operator::not_in;
          !is_qualified_name(one.key) || (lists && one.values.empty()))
        throw BadInput(in_quotes(one.key) + " is not a label, or its list of values is empty");
  };
  const auto set_timeout = [&options](Duration value) {
    options.target.timeout = std::chrono::ceil<std::chrono::seconds>(value);
  };
  const auto set_lifetime = [&options](Duration value) { options.secret_lifetime = value; };

  auto* on = add_parsed(serve, "--register", "SERVICE:PORT|URL", read_target,
                        "Keep the webhook's entries, which call this, and take reviews only at their secret path");
  on->excludes("--state");
  for (CLI::Option* detail : {
           add_choice(serve, "--failure-policy", entries.failure_policy,
                      {{"Fail", FailurePolicy::fail}, {"Ignore", FailurePolicy::ignore}},
                      "For writes that a quota covers, while allot does not answer (Fail where the mode is enforce)"),
           add_duration(serve, "--webhook-timeout", 1s, 30s, set_timeout,
                        "How long the API server waits for allot (3s)"),
           add_parsed(serve, "--namespace-selector", "SELECTOR", read_trial,
                      "Review only these namespaces, and guard the labels that it reads (all)"),
           add_list(serve, "--exempt-namespace", entries.exempt_namespaces, "NS",
                    "Never reviewed, like kube-system and allot's own (repeatable)"),
           add_list(serve, "--exempt-namespace-prefix", entries.exempt_prefixes, "PREFIX",
                    "Nor are the namespaces whose names start with this (repeatable)"),
           add_list(serve, "--exempt-user", entries.exempt_users, "USER", "Nor are this user's writes (repeatable)"),
           add_list(serve, "--exempt-group", entries.exempt_groups, "GROUP",
                    "Nor are this group's writes (repeatable)"),
           add_duration(serve, "--secret-lifetime", 2s, 24h, set_lifetime, "How often the path's secret changes (75s)"),
       })
    detail->needs(on);
}

struct LogOptions {
  log::Level level = log::Level::info;
  log::Format format = log::Format::text;
};

void add_flags(CLI::App& app, ServeOptions& options, LogOptions& logging) {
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
  add_choice(serve, "--wake", options.wakes, {{"on", true}, {"off", false}},
             "Make a refused workload's controller try again as soon as its pod has room (on)");
  add_held_back_slots(serve, options.judge.held_back_slots);
  add_list(serve, "--guard-label", options.judge.quota.guarded_labels, "KEY",
           "A label of namespaces that only an administrator may change (repeatable)");
  add_duration(
      serve, "--shutdown-delay", 0s, 1h, [&](Duration value) { options.shutdown_delay = value; },
      "How long to serve on, unready, after SIGTERM (3s; with --state, 1s)");
  add_registration(serve, options.registration);
  add_serve_tls(serve, options.tls);
  add_choice(serve, "--log-level", logging.level,
             {{"debug", log::Level::debug},
              {"info", log::Level::info},
              {"warn", log::Level::warn},
              {"error", log::Level::error}},
             "debug also logs each allowed review (info)");
  add_choice(serve, "--log-format", logging.format, {{"text", log::Format::text}, {"json", log::Format::json}},
             "Of the log on standard error (text)");
}

}  // namespace

std::function<int()> add_serve(CLI::App& app) {
  const auto options = std::make_shared<std::pair<ServeOptions, LogOptions>>();
  add_flags(app, options->first, options->second);
  return [options] {
    log::configure(options->second.level, options->second.format);
    return run_serve(std::move(options->first));
  };
}

}  // namespace allot
