#include "server/webhook/rules/registration/plan.h"

#include <algorithm>
#include <catch2/catch.hpp>

#include "admission/base/text.h"
#include "admission/values/resource_name.h"
#include "dice.h"
#include "server/webhook/rules/registration/label_cover.h"

using namespace allot;

namespace {

using FailurePolicy = EntrySettings::FailurePolicy;

struct PlannedWrite {
  std::string resource;
  std::string labels;  // Of its namespace, as "a=b,c=d".
  std::string operation = "CREATE";
  std::string subresource;
  bool by_administrator = false;
  std::string changed_label;  // If this is all that an update changes.
};

Labels labels_in(std::string_view text) {
  Labels labels;
  for (const std::string& pair : split(text, ','))
    set_label(labels, pair.substr(0, pair.find('=')), pair.substr(pair.find('=') + 1));
  return labels;
}

// The entries that a write meets, if it changes usage, a guarded label, or just the label that it names. Only the
// conditions that read labels or part one entry from another are modelled. The end-to-end tests have the API server
// evaluate them all.
std::vector<const WebhookEntry*> entries_met(const std::vector<WebhookEntry>& entries, const PlannedWrite& write) {
  const bool has_no_namespace = write.resource == "clusterquotas.allot.dev";
  const Labels labels = labels_in(write.labels);
  const auto is_named = [&](const WebhookEntry::Rule& rule) {
    return rule.resource == write.resource && rule.subresource == write.subresource &&
           std::count(rule.operations.begin(), rule.operations.end(), write.operation) != 0;
  };
  const auto holds = [&](const WebhookEntry::Condition& condition) {
    const auto mentions = [&](std::string_view text) { return condition.expression.find(text) != std::string::npos; };
    const bool can_be_refused = (!mentions("authorizer") || !write.by_administrator) &&
                                (!mentions(R"(== "enforce")") || find_label(labels, mode_label) == "enforce");
    const bool reads_labels = condition.name == "pod-update-changes-usage" ||
                              condition.name == "label-in-use-changes" ||
                              condition.name == "namespace-is-new-or-relabelled";
    if (reads_labels && !write.changed_label.empty())
      return mentions(json_string(write.changed_label)) || mentions("(true)") || mentions("|| true)");
    if (condition.name == "it-can-be-refused") return can_be_refused;
    return condition.name != "it-cannot-be-refused" || !can_be_refused;
  };
  std::vector<const WebhookEntry*> met;
  for (const WebhookEntry& entry : entries)
    if (std::any_of(entry.rules.begin(), entry.rules.end(), is_named) &&
        (has_no_namespace || entry.namespaces.matches(labels)) &&
        std::all_of(entry.conditions.begin(), entry.conditions.end(), holds))
      met.push_back(&entry);
  return met;
}

std::string fate_of(const std::vector<WebhookEntry>& entries, const PlannedWrite& write) {
  const auto met = entries_met(entries, write);
  if (met.size() > 1) return "sent twice";
  if (met.empty()) return "not sent";
  return met.front()->fails_closed ? "closed" : "open";
}

QuotaNeeds quota_on(std::string_view selector, std::set<std::string> resources = {"pods"}, Mode mode = Mode::enforce) {
  return {.namespaces = parse_label_selector(selector), .mode = mode, .resources = std::move(resources)};
}

std::vector<std::string> closed_selectors_of_pods(const std::vector<QuotaNeeds>& quotas) {
  std::vector<std::string> texts;
  for (const WebhookEntry& entry : plan_entries({.failure_policy = FailurePolicy::fail}, {.quotas = quotas})) {
    if (!entry.fails_closed || !entry.name.starts_with("creates")) continue;
    std::vector<std::string> clauses;
    for (const Requirement& one : entry.namespaces.requirements)
      clauses.push_back(fmt::format("{} {} [{}]", one.key, one.operator_name(), join(one.values, " ")));
    texts.push_back(join(clauses, ", "));
  }
  return texts;
}

}  // namespace

TEST_CASE("a write fails closed only where an enforcing quota can refuse it") {
  struct Row {
    std::string rule;
    EntrySettings settings;
    std::vector<QuotaNeeds> quotas;
    PlannedWrite write;
    std::string fate;
  };
  const EntrySettings usual;
  const EntrySettings audit{.mode = Mode::audit};
  const QuotaNeeds team = quota_on("team=a");
  const QuotaNeeds maps = quota_on("team=b", {"configmaps", "jobs.batch", "services"});
  QuotaNeeds divided = team;
  divided.has_leads = true;
  QuotaNeeds few_members = team;
  few_members.counts_namespaces = true;
  QuotaNeeds hours = team;
  hours.judges_pod_deletes = true;
  QuotaNeeds by_user = team;
  by_user.pod_labels = {"user"};
  QuotaNeeds soft_hours = hours;
  soft_hours.mode = Mode::warn;
  const auto relabelled_pod = [](const char* labels, const char* changed) {
    return PlannedWrite{.resource = "pods", .labels = labels, .operation = "UPDATE", .changed_label = changed};
  };
  const PlannedWrite member{"pods", "team=a"};
  const PlannedWrite administrators_move{"namespaces", "team=a", "UPDATE", "", true};

  const std::vector<Row> rows{
      {"with no quota, LimitRanges are still checked", usual, {}, member, "open"},
      {"a member's pod", usual, {team}, member, "closed"},
      {"its resize", usual, {team}, {"pods", "team=a", "UPDATE", "resize"}, "closed"},
      {"its binding", usual, {team}, {"pods", "team=a", "CREATE", "binding"}, "open"},
      {"another's pod", usual, {team}, {"pods", "team=b"}, "open"},
      {"a member's claim, which no key counts", usual, {team}, {"persistentvolumeclaims", "team=a"}, "open"},
      {"a kind that no quota counts", usual, {team}, {"configmaps", "team=a"}, "not sent"},
      {"a kind that only another team's quota counts", usual, {team, maps}, {"configmaps", "team=a"}, "not sent"},
      {"a counted kind", usual, {team, maps}, {"configmaps", "team=b"}, "closed"},
      {"its update", usual, {maps}, {"configmaps", "team=b", "UPDATE"}, "not sent"},
      {"a Service's update", usual, {maps}, {"services", "team=b", "UPDATE"}, "closed"},
      {"a counted workload", usual, {maps}, {"jobs.batch", "team=b"}, "closed"},
      {"is forecast elsewhere", usual, {maps}, {"jobs.batch", ""}, "open"},
      {"and when it changes", usual, {maps}, {"jobs.batch", "team=b", "UPDATE"}, "open"},
      {"a quota in audit mode", usual, {quota_on("team=a", {"secrets"}, Mode::audit)}, {"secrets", "team=a"}, "open"},
      {"a namespace in warn mode", usual, {team}, {"pods", "team=a,allot.dev/mode=warn"}, "open"},
      {"a mistyped mode is the installation's", usual, {team}, {"pods", "team=a,allot.dev/mode=Audit"}, "closed"},
      {"an installation in audit mode", audit, {team}, member, "open"},
      {"with a namespace that enforces", audit, {team}, {"pods", "team=a,allot.dev/mode=enforce"}, "closed"},
      {"Ignore wins", {.failure_policy = FailurePolicy::ignore}, {team}, member, "open"},
      {"Fail wins", {.mode = Mode::audit, .failure_policy = FailurePolicy::fail}, {team}, member, "closed"},
      {"but only under a quota", {.failure_policy = FailurePolicy::fail}, {team}, {"pods", ""}, "open"},
      {"an exempt namespace",
       {.exempt_namespaces = {"x"}},
       {team},
       {"pods", "team=a,kubernetes.io/metadata.name=x"},
       "not sent"},
      {"a namespace outside a trial", {.trial = parse_label_selector("trial")}, {team}, member, "not sent"},
      {"a share, where no quota takes any", usual, {team}, {"quotashares.allot.dev"}, "open"},
      {"a share, in any namespace",
       {.exempt_namespaces = {"x"}},
       {divided},
       {"quotashares.allot.dev", "kubernetes.io/metadata.name=x"},
       "closed"},
      {"a ClusterQuota", usual, {divided}, {"clusterquotas.allot.dev", "", "UPDATE"}, "open"},
      {"a tenant's relabelling, with no quota", usual, {}, {"namespaces", "", "UPDATE"}, "open"},
      {"a tenant's relabelling", usual, {team}, {"namespaces", "", "UPDATE", "status"}, "closed"},
      {"an administrator's", usual, {team}, administrators_move, "open"},
      {"into a quota that counts namespaces", usual, {few_members}, administrators_move, "closed"},
      {"a new namespace, under such a quota",
       usual,
       {few_members},
       {"namespaces", "team=a", "CREATE", "", true},
       "closed"},
      {"and under none", usual, {few_members}, {"namespaces", "team=b", "CREATE", "", true}, "open"},
      {"a pod's label, where none is read", usual, {team}, relabelled_pod("team=a", "user"), "not sent"},
      {"one that a cap reads", usual, {by_user}, relabelled_pod("team=a", "user"), "closed"},
      {"outside the quota", usual, {by_user}, relabelled_pod("team=b", "user"), "open"},
      {"any other", usual, {by_user}, relabelled_pod("team=a", "colour"), "not sent"},
      {"a pod's delete", usual, {team}, {"pods", "team=a", "DELETE"}, "not sent"},
      {"under a budget in hours", usual, {hours}, {"pods", "team=a", "DELETE"}, "closed"},
      {"and its eviction", usual, {hours}, {"pods", "team=a", "CREATE", "eviction"}, "closed"},
      {"outside that budget", usual, {hours}, {"pods", "team=b", "DELETE"}, "not sent"},
      {"under one that only warns", usual, {soft_hours}, {"pods", "team=a", "DELETE"}, "open"},
      {"a wildcard is no resource", usual, {quota_on("team=a", {"*"})}, {"*", "team=a"}, "not sent"},
  };
  for (const Row& row : rows) {
    INFO(row.rule);
    CHECK(fate_of(plan_entries(row.settings, {.quotas = row.quotas}), row.write) == row.fate);
  }
}

TEST_CASE("entries select by one label that each quota requires") {
  using Texts = std::vector<std::string>;
  const auto closed = closed_selectors_of_pods;
  CHECK(closed({quota_on("dept=x"), quota_on("team=a"), quota_on("team=b")}) ==
        Texts{"dept In [x]", "dept NotIn [x], team In [a b]"});
  CHECK(closed({quota_on("env=prod,team=a"), quota_on("env=prod,team=b")}) == Texts{"team In [a b]"});
  CHECK(closed({quota_on("team"), quota_on("team=a")}) == Texts{"team Exists []"});
  CHECK(closed({quota_on("team=a"), quota_on("")}) == Texts{""});
  CHECK(closed({quota_on("team!=a")}) == Texts{""});
  CHECK(closed({{.namespaces = {{{"team", Requirement::Operator::in, {"a b"}}}}, .resources = {"pods"}}}).empty());

  std::vector<QuotaNeeds> quotas;
  while (quotas.size() < LabelCover::max_labels) quotas.push_back(quota_on(fmt::format("label{}=x", quotas.size())));
  CHECK(closed(quotas).size() == LabelCover::max_labels);
  quotas.push_back(quota_on("one-more=x"));
  CHECK(closed(quotas) == Texts{""});

  quotas.clear();
  while (quotas.size() < 10'000) quotas.push_back(quota_on("team"));
  for (QuotaNeeds& quota : quotas)
    quota.namespaces = {{{"team", Requirement::Operator::in, {fmt::format("team-{}", &quota - quotas.data())}}}};
  CHECK(closed(quotas) == Texts{"team Exists []"});
}

TEST_CASE("a pod's create is tested against no condition, and its update for the labels in use") {
  QuotaNeeds quota = quota_on("team=a");
  quota.pod_labels = {"example.com/user", R"("] || true)"};
  const auto entries = plan_entries({}, {.quotas = {quota}});
  CHECK(entries_met(entries, {"pods", "team=a"}).at(0)->conditions.empty());
  const auto& conditions = entries_met(entries, {"pods", "team=a", "UPDATE"}).at(0)->conditions;
  CHECK_THAT(conditions.at(1).expression, Catch::Contains(R"(key in ["example.com/user"])"));

  while (quota.pod_labels.size() < 100) quota.pod_labels.insert(fmt::format("label{}", quota.pod_labels.size()));
  CHECK(fate_of(plan_entries({}, {.quotas = {quota}}), {"pods", "team=a", "UPDATE", "", false, "colour"}) == "closed");
}

TEST_CASE("text that is no label gets into no condition") {
  for (const std::string text : {R"(evil"] || true)", "evil\\", "evil\nx", "evil'", "evil\u00e9", "evil/a/b"}) {
    QuotaNeeds quota = quota_on("team=a");
    quota.pod_labels = {text};
    for (const WebhookEntry& entry : plan_entries({}, {.quotas = {quota}, .guarded_labels = {text}}))
      for (const WebhookEntry::Condition& condition : entry.conditions)
        CHECK_THAT(condition.expression, !Catch::Contains("evil"));
  }
}

TEST_CASE("any write meets at most one entry, and one that fails closed if a limit could refuse it") {
  const std::vector<std::string> resources{"pods",         "persistentvolumeclaims", "services",     "configmaps",
                                           "jobs.batch",   "deployments.apps",       "secrets",      "a.example.io",
                                           "b.example.io", "c.example.io",           "d.example.io", "e.example.io"};
  int refusable = 0;
  for (unsigned seed = 1; seed <= 150; ++seed) {
    INFO("seed " << seed);
    sample::Dice dice(seed);
    const int key_count = dice.one_of({2, 4, 12});
    const auto any_key = [&] { return fmt::format("k{}", dice.below(key_count)); };
    const auto any_value = [&] { return std::string(dice.one_of({"a", "b"})); };
    const auto any_mode = [&] { return dice.one_of({Mode::enforce, Mode::enforce, Mode::warn, Mode::audit}); };

    const EntrySettings settings{.mode = any_mode()};
    PolicyNeeds needs;
    for (int left = dice.below(14); left > 0; --left) {
      QuotaNeeds& quota = needs.quotas.emplace_back(QuotaNeeds{.mode = any_mode(),
                                                               .counts_namespaces = dice.percent(20),
                                                               .judges_pod_deletes = dice.percent(20),
                                                               .has_leads = dice.percent(20)});
      for (int clauses = dice.one_of({0, 1, 1, 1, 1, 2, 2, 2, 3}); clauses > 0; --clauses) {
        using Operator = Requirement::Operator;
        Requirement one{any_key(), dice.one_of({Operator::in, Operator::in, Operator::in, Operator::exists,
                                                Operator::not_in, Operator::does_not_exist})};
        if (one.op == Operator::in || one.op == Operator::not_in) one.values = {any_value()};
        quota.namespaces.requirements.push_back(one);
      }
      for (const std::string& resource : resources)
        if (dice.percent(30)) quota.resources.insert(resource);
      if (quota.resources.contains("pods") && dice.percent(50)) quota.pod_labels.insert(any_key());
      if (dice.percent(50)) needs.guarded_labels.insert(any_key());
    }
    const std::vector<WebhookEntry> entries = plan_entries(settings, needs);
    std::set<std::string> names;
    for (const WebhookEntry& entry : entries) REQUIRE((is_own_entry(entry.name) && names.insert(entry.name).second));

    for (int round = 0; round < 10; ++round) {
      const Mode mode = dice.percent(50) ? any_mode() : settings.mode;
      std::string labels = mode != settings.mode ? fmt::format("{}={}", mode_label, mode_name(mode)) : "";
      for (int left = dice.below(5); left > 0; --left) labels += "," + any_key() + "=" + any_value();
      const auto check = [&](const PlannedWrite& write, auto is_limited_by, bool needs_membership = true) {
        INFO(write.operation << " " << write.resource << "/" << write.subresource << " in " << labels);
        bool is_seen = false;
        bool can_be_refused = false;
        for (const QuotaNeeds& quota : needs.quotas) {
          if (!is_limited_by(quota) || (needs_membership && !quota.namespaces.matches(labels_in(labels)))) continue;
          is_seen = true;
          can_be_refused = can_be_refused || std::max(mode, quota.mode) == Mode::enforce;
        }
        const std::string fate = fate_of(entries, write);
        refusable += can_be_refused ? 1 : 0;
        REQUIRE(fate != "sent twice");
        if (can_be_refused) REQUIRE(fate == "closed");
        if (is_seen) REQUIRE(fate != "not sent");
        if (mode != Mode::enforce && write.resource != "namespaces") REQUIRE(fate != "closed");
      };
      const auto counts = [](const std::string& resource) {
        return [resource](const QuotaNeeds& quota) { return quota.resources.contains(resource); };
      };
      for (const std::string& resource : resources) check({resource, labels}, counts(resource));
      for (const char* resource : {"pods", "persistentvolumeclaims", "services"})
        check({resource, labels, "UPDATE"}, counts(resource));
      check({"pods", labels, "UPDATE", "resize"}, counts("pods"));
      const std::string changed = any_key();
      check({"pods", labels, "UPDATE", "", false, changed},
            [&](const QuotaNeeds& quota) { return quota.pod_labels.contains(changed); });
      const auto has_hours = [](const QuotaNeeds& quota) { return quota.judges_pod_deletes; };
      check({"pods", labels, "DELETE"}, has_hours);
      check({"pods", labels, "CREATE", "eviction"}, has_hours);
      for (const char* operation : {"CREATE", "UPDATE"})
        check({"namespaces", labels, operation, "", true},
              [](const QuotaNeeds& quota) { return quota.counts_namespaces; });
      const auto is_guarded = [&](const QuotaNeeds&) { return needs.guarded_labels.contains(changed); };
      check({"namespaces", labels, "UPDATE", "", false, changed}, is_guarded, false);
      check(
          {"namespaces", labels, "UPDATE"}, [](const QuotaNeeds&) { return true; }, false);
      check(
          {"quotashares.allot.dev", labels}, [](const QuotaNeeds& quota) { return quota.has_leads; }, false);
      REQUIRE(fate_of(entries, {"pods", labels, "CREATE", "binding"}) == "open");
      REQUIRE(fate_of(entries, {"jobs.batch", labels, "UPDATE"}) == "open");
    }
  }
  CHECK(refusable > 2000);
}
