#include "checking.h"

namespace allot::checking {
namespace {

std::string team_quota(const std::string& spec) {
  return object("allot.dev/v1alpha1", "ClusterQuota", "team",
                "spec: {namespaceSelector: {matchLabels: {team: a}}, " + spec + "}");
}

std::string member(const std::string& name, const std::string& labels = "team: a") {
  return with("labels", labels, object("v1", "Namespace", name, "spec: {}"));
}

std::string labelled_pods(const std::string& name, int replicas, const std::string& metadata) {
  return object("apps/v1", "Deployment", name,
                fmt::format("spec: {{replicas: {}, template: {{metadata: {{{}}}, spec: {{{}}}}}}}", replicas, metadata,
                            containers("1")));
}

}  // namespace

TEST_CASE("a count of namespaces binds the bundle's Namespaces, wherever the quota is") {
  const std::string two = team_quota("hard: {count/namespaces: 2}");
  struct Row {
    std::string rule, stored, manifests;
    Lines errors;
  };
  const Row rows[] = {
      {"a stored quota", two + member("a"), member("b") + member("c"), {"c: exceeded-quota"}},
      {"the bundle's own", "", member("a") + member("b") + member("c") + two, {"c: exceeded-quota"}},
      {"the last place can be taken", "", two + member("a") + member("b") + member("c", "team: b"), {}},
      {"a stored member keeps its place",
       member("a") + member("c"),
       two + member("b") + member("c"),
       {"b: exceeded-quota"}},
      {"members stay under a lowered limit", member("a") + member("b") + member("c"), two + member("c"), {}},
      {"a relabelling counts",
       member("a") + member("b") + member("c", "team: b"),
       two + member("c"),
       {"c: exceeded-quota"}},
      {"one that leaves makes a place", member("a") + member("b"), two + member("c") + member("b", "team: b"), {}},
      {"a raise comes first",
       two + member("a") + member("b"),
       member("c") + team_quota("hard: {count/namespaces: 3}"),
       {}},
      {"so does a cut",
       two + member("a"),
       member("b") + team_quota("hard: {count/namespaces: 1}"),
       {"b: exceeded-quota"}},
  };
  for (const Row& row : rows) {
    INFO(row.rule);
    CHECK(rules(check(row.stored, row.manifests)) == row.errors);
  }
}

TEST_CASE("a new key for a kind that allot does not count is refused, as by the webhook") {
  const std::string secrets = team_quota("hard: {secrets: 5}");
  const std::string widgets = team_quota("hard: {count/widgets.example.com: 5}");
  const Lines refused{"team: not-judged"};
  CHECK(findings(check("", secrets)) ==
        Lines{"team: spec.hard.secrets: cannot be enforced, since allot may not read secrets. Add secrets to the "
              "chart's countedResources, or to --counted-resources. Once allot counts them, pass --counted-resources "
              "secrets to this check."});
  CHECK(rules(check("", widgets)) == refused);
  CHECK(rules(check("", team_quota("hard: {pods: 1}, perNamespace: {count/secrets: 5}"))) == refused);
  CHECK(rules(check("", widgets, {.counted_resources = {"secrets"}})) == refused);
  CHECK(rules(check("", secrets, {.counted_resources = {"secrets"}})).empty());
  CHECK(rules(check("", team_quota("hard: {configmaps: 5, count/jobs.batch: 5, count/namespaces: 1}"))).empty());
  CHECK(rules(check("", quota("secrets: 5"))).empty());

  SECTION("a stored key stays") { CHECK(rules(check(secrets, team_quota("hard: {secrets: 9}"))).empty()); }
  SECTION("a stored ClusterQuota shows that the kind is counted") {
    const std::string other =
        object("allot.dev/v1alpha1", "ClusterQuota", "other", "spec: {namespaceSelector: {}, hard: {secrets: 5}}");
    CHECK(rules(check(other, secrets)).empty());
  }
  SECTION("another tool's quota does not") {
    const std::string theirs =
        object("quota.openshift.io/v1", "ClusterResourceQuota", "theirs",
               "spec: {selector: {labels: {matchLabels: {team: a}}}, quota: {hard: {secrets: 5}}}");
    CHECK(rules(check(theirs + member("default"), secrets + pod("p", "1"))) == refused);
  }
}

TEST_CASE("a team's default sizes hold before allot has written them") {
  const std::string unsized = deployment("d", 3, "containers: [{name: c, image: i}]");
  const auto with_default = [](const std::string& cpu, const std::string& more = "") {
    return team_quota("hard: {requests.cpu: 4}, limits: [{type: Container, defaultRequest: {cpu: " + cpu + "}}]" +
                      more);
  };
  struct Row {
    std::string rule, stored, manifests, used;
  };
  const Row rows[] = {
      {"a stored quota", member("default") + with_default("1"), unsized, "requests.cpu=3"},
      {"the bundle's own", "", unsized + with_default("1") + member("default"), "requests.cpu=3"},
      {"a namespace that joins", with_default("1"), unsized + member("default"), "requests.cpu=3"},
      {"a change", member("default") + with_default("1"), unsized + with_default("500m"), "requests.cpu=1500m"},
  };
  for (const Row& row : rows) {
    INFO(row.rule);
    const Report report = check(row.stored, row.manifests);
    CHECK(findings(report) == Lines());
    CHECK(used(report) == row.used);
  }
  CHECK(rules(check(member("default") + with_default("1"), unsized + team_quota("hard: {requests.cpu: 4}"))).size() ==
        1);
  CHECK(rules(check(member("default") + with_default("1", ", mode: audit"), unsized)).size() == 1);
}

TEST_CASE("default sizes that no LimitRange can have are warned of") {
  const std::string crossed = team_quota("hard: {pods: 4}, limits: [{type: Container, min: {cpu: 2}, max: {cpu: 1}}]");
  CHECK(findings(check(member("default"), crossed), Severity::warning) ==
        Lines{"team: spec.limits has no effect, since the API server refuses such a LimitRange: type Container: "
              "min.cpu=2 is greater than max.cpu=1"});
}

TEST_CASE("check follows each kind of limit that a ClusterQuota can have") {
  const std::string by_user = "hard: {requests.cpu: 10}, perLabel: [{pod: user, hard: {requests.cpu: 2}, ";
  const std::string credits = "hard: {unit.allot.dev/credits: 10}, units: {credits: [{key: requests.cpu, weight: 5}]}";
  const std::string notebooks = "hard: {pods: 1}, podSelector: {matchLabels: {app: notebook}}";
  const std::string reserve = "hard: {requests.cpu: 4}, reserve: {amounts: {requests.cpu: 1}}";
  const std::string hours = "hard: {pods: 9}, hours: {period: Month, hard: {requests.cpu: 10}}";
  const auto timed_pod = [](int hours_to_run) {
    return object("v1", "Pod", "p",
                  fmt::format("spec: {{activeDeadlineSeconds: {}, {}}}", hours_to_run * 3600, containers("1")));
  };
  const auto in_group = [](int size) {
    return with("labels", "allot.dev/group: g",
                with("annotations", fmt::format("allot.dev/group-size: '{}'", size), pod("p", "1")));
  };
  struct Row {
    std::string rule, spec, fits, does_not_fit;
  };
  const Row rows[] = {
      {"growth stops at the reserve", reserve, deployment("d", 3), deployment("d", 4)},
      {"a cap for each value of a label", by_user + "}]", labelled_pods("d", 2, "labels: {user: bob}"),
       labelled_pods("d", 3, "labels: {user: bob}")},
      {"an override of that cap", by_user + "overrides: {eve: {requests.cpu: 4}}}]",
       labelled_pods("d", 4, "labels: {user: eve}"), labelled_pods("d", 5, "labels: {user: eve}")},
      {"pods without the label", by_user + "}]", labelled_pods("d", 1, "labels: {user: bob}"), deployment("d", 1)},
      {"a selector of pods", notebooks, deployment("d", 2), labelled_pods("d", 2, "labels: {app: notebook}")},
      {"a unit", credits, deployment("d", 2), deployment("d", 3)},
      {"a group fits whole", "hard: {requests.cpu: 4}", in_group(4), in_group(5)},
      {"a pod commits its hours", hours, timed_pod(9), timed_pod(11)},
      {"a pod without a deadline", hours, timed_pod(1), pod("p", "1")},
  };
  for (const Row& row : rows) {
    INFO(row.rule);
    const std::string policy = member("default") + team_quota(row.spec);
    CHECK(findings(check(policy, row.fits)) == Lines());
    CHECK(findings(check("", row.fits + policy)) == Lines());
    CHECK(rules(check(policy, row.does_not_fit)).size() == 1);
    CHECK(rules(check("", row.does_not_fit + policy)).size() == 1);
  }
}

}  // namespace allot::checking
