#include "admission/json/parser.h"
#include "admission/json/writer.h"
#include "checking.h"
#include "recordings.h"

namespace allot::checking {
namespace {

template <class Compare>
void replay(const std::string& name, Compare compare) {
  for_each_case(name, [&](const Field& recorded) {
    INFO(recorded["name"].text());
    compare(recorded, check(R"({"apiVersion":"v1","kind":"List","items":)" + to_json(recorded["state"]) + "}",
                            to_json(recorded["manifest"])));
  });
}

}  // namespace

TEST_CASE("check gives a pod as typed the verdict that Kubernetes gave") {
  replay("defaults", [](const Field& recorded, const Report& report) {
    CHECK(findings(report).empty() == recorded["expect"]["allowed"].boolean().value());
    CHECK_THAT(join(findings(report), " "), Catch::Contains(recorded["expect"]["message"].string()));
  });
}

TEST_CASE("check forecasts what the real controllers achieved") {
  replay("workloads", [](const Field& recorded, const Report& report) {
    REQUIRE(report.workloads.size() == 1);
    const Report::WorkloadUsage& found = report.workloads[0];
    const Field expected = recorded["forecast"];
    if (expected["replicas"]) CHECK(found.replicas == *expected["replicas"].integer());
    if (expected["fit"]) CHECK(found.fit == *expected["fit"].integer());
    if (expected["rollout"]) CHECK(std::string(found.rollout) == expected["rollout"].string());
  });
}

TEST_CASE("a bundle is judged as a whole") {
  const std::string default_class =
      "---\n{apiVersion: storage.k8s.io/v1, kind: StorageClass, provisioner: p, metadata: {name: fast, annotations: "
      "{storageclass.kubernetes.io/is-default-class: 'true'}}}\n";
  const std::string fast = "fast.storageclass.storage.k8s.io/requests.storage";
  const std::string owned_pod =
      "---\n{apiVersion: v1, kind: Pod, metadata: {name: d-1-a, ownerReferences: [{kind: ReplicaSet, name: d-1, uid: "
      "u, "
      "controller: true}]}, spec: {" +
      containers("1") + "}}\n";
  const std::string generated =
      "---\n{apiVersion: v1, kind: Pod, metadata: {generateName: p-}, spec: {" + containers("1") + "}}\n";
  const std::string max_cpu = object("v1", "LimitRange", "l", "spec: {limits: [{type: Container, max: {cpu: 1}}]}");
  const std::string two_over = "exceeded quota: q, requested: cpu=2, used: cpu=2, limited: cpu=3";
  struct Row {
    std::string rule, stored, manifests, used;
    Lines errors;
  };
  const Row rows[] = {
      {"policy applies first, and what is refused takes no room",
       "",
       pod("a", "2") + pod("b", "2") + pod("c", "1") + quota("cpu: 3"),
       "cpu=3",
       {"b: " + two_over}},
      {"workloads add up with pods", quota("cpu: 3"), deployment("d", 2) + pod("b", "2"), "cpu=2", {"b: " + two_over}},
      {"an object replaces the stored one",
       quota("cpu: 1") + deployment("d", 1),
       quota("cpu: 2") + deployment("d", 2),
       "cpu=2",
       {}},
      {"a change that frees room goes first",
       quota("cpu: 3") + deployment("a", 1) + deployment("b", 2),
       deployment("a", 2) + deployment("b", 1),
       "cpu=3",
       {}},
      {"an unchanged pod passes a policy that came later",
       quota("cpu: 1") + max_cpu + pod("a", "2"),
       pod("a", "2"),
       "cpu=2",
       {}},
      {"of two manifests of one object the last counts", quota("cpu: 3"), pod("a", "9") + pod("a", "1"), "cpu=1", {}},
      {"each generated name is an object", quota("pods: 5"), generated + generated, "pods=2", {}},
      {"a workload's own pod is not counted again", quota("cpu: 9"), owned_pod + deployment("d", 2), "cpu=2", {}},
      {"without its workload it is", quota("cpu: 9"), owned_pod, "cpu=1", {}},
      {"a submitted status is ignored", quota("cpu: 3"), pod("a", "2", "status: {phase: Succeeded}"), "cpu=2", {}},
      {"a claim gets the default class",
       "",
       claim("a", "1Gi") + claim("b", "2Gi", "storageClassName: ''") + quota(fast + ": 5Gi") + default_class,
       fast + "=1Gi",
       {}},
      {"a stored claim keeps its class",
       quota(fast + ": 5Gi") + claim("a", "1Gi", "storageClassName: fast"),
       claim("a", "5Gi"),
       fast + "=5Gi",
       {}},
      {"an unknown kind is counted where a quota names it",
       quota("count/widgets.x.io: 1"),
       object("x.io/v1", "Widget", "a", "") + object("x.io/v1", "Gadget", "b", ""),
       "count/widgets.x.io=1",
       {}},
      {"the default priority class applies",
       object("scheduling.k8s.io/v1", "PriorityClass", "low", "globalDefault: true"),
       quota("cpu: 9", "scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: [low]}]}") +
           pod("a", "1") + deployment("d", 2),
       "cpu=3",
       {}},
      {"a runtime class adds its overhead",
       quota("cpu: 9"),
       deployment("d", 2, containers("1") + ", runtimeClassName: vm") +
           object("node.k8s.io/v1", "RuntimeClass", "vm", "overhead: {podFixed: {cpu: 250m}}"),
       "cpu=2500m",
       {}},
      {"a request may not pass its own limit",
       quota("cpu: 9"),
       deployment("d", 1, "containers: [{name: c, resources: {requests: {cpu: 2}, limits: {cpu: 1}}}]"),
       "cpu=0",
       {"d: container c requests cpu=2, which must be less than or equal to its cpu limit of 1"}},
      {"replicas cost nothing to count", quota("cpu: 3G"), deployment("d", 2'000'000'000), "cpu=2G", {}},
  };
  for (const Row& row : rows) {
    INFO(row.rule);
    const Report report = check(row.stored, row.manifests);
    CHECK(findings(report) == row.errors);
    CHECK(used(report) == row.used);
  }
}

TEST_CASE("a next rollout has only the room that the whole bundle leaves") {
  CHECK(check(quota("cpu: 3"), deployment("d", 2)).findings.empty());
  const Report report = check(quota("cpu: 3"), deployment("d", 2) + pod("p", "1"));
  REQUIRE(report.findings.size() == 1);
  CHECK_THAT(findings(report, Severity::warning).at(0), Catch::StartsWith("d: ") && Catch::Contains("rollout"));
}

TEST_CASE("the report is one line for each finding, then the tables") {
  const Report report =
      check("", quota("cpu: 3") + deployment("d", 2) + pod("b", "2", R"("x\e": 1, "x\e": 2)"), {.ns = "team"});
  CHECK(report_as_text(report, false) ==
        "app:6: error: Pod/b: exceeded quota: q, requested: cpu=2, used: cpu=2, limited: cpu=3 [exceeded-quota]\n"
        "app:6: warning: Pod/b: \"x\\x1b\" is set again further down, so this one is ignored [repeated]\n"
        "\n"
        "NAMESPACE   WORKLOAD       FIT   ROLLOUT   STEADY REQUESTS   PEAK REQUESTS\n"
        "team        Deployment/d   2/2   none      pods=2 cpu=2      pods=3 cpu=3\n"
        "\n"
        "NAMESPACE   QUOTA   RESOURCE   HARD   USED   FREE\n"
        "team        q       cpu        3      2      1\n"
        "\n"
        "note: For all of this to fit, ResourceQuota team/q needs cpu=4.\n"
        "Checked 3 objects against 1 quota: 1 error, 1 warning.\n");
  JsonParser parser;
  const Field json = parser.parse(report_as_json(report));
  CHECK((*json["findings"].items().begin())["name"].string() == "b");
  CHECK(
      to_json(json["quotas"]) ==
      R"([{"kind":"ResourceQuota","namespace":"team","name":"q","hard":{"cpu":"3"},"used":{"cpu":"2"},"free":{"cpu":"1"},)"
      R"("needed":{"cpu":"4"}}])");
}

TEST_CASE("a lowered quota warns only of the workloads that the bundle leaves as they are") {
  const std::string stored = quota("cpu: 9") + deployment("d", 5);
  CHECK_THAT(findings(check(stored, quota("cpu: 3")), Severity::warning).at(0), Catch::Contains("default/d"));
  CHECK(check(stored, quota("cpu: 3") + deployment("d", 2)).findings.empty());
}

TEST_CASE("a slip in the namespace does not pass in silence") {
  CHECK(findings(check(quota("cpu: 1"), pod("p", "2"), {.ns = "Web"})) ==
        Lines{"p: no namespace can be called \"Web\": use up to 63 of a-z and 0-9, with - inside"});
  CHECK(check(quota("cpu: 1"), pod("p", "2"), {.ns = "web"}).notes ==
        Lines{"No quota or LimitRange is known for namespace web."});
}

TEST_CASE("a priority level is judged with its defaults, and compared with the stored one") {
  const auto level = [](const std::string& version, const std::string& limited) {
    return object("flowcontrol.apiserver.k8s.io/" + version, "PriorityLevelConfiguration", "batch",
                  "spec: {type: Limited, limited: {limitResponse: {type: Reject}, " + limited + "}}");
  };
  const std::string stored = level("v1", "nominalConcurrencyShares: 30");
  const Report same = check(stored, level("v1beta2", "assuredConcurrencyShares: 0"));
  CHECK(findings(same).empty());
  CHECK_THAT(findings(same, Severity::warning).at(0), Catch::Contains("no longer served"));
  CHECK(same.notes.at(0) != check(stored, level("v1", "nominalConcurrencyShares: 0")).notes.at(0));
  CHECK_THAT(findings(check("", level("v1", "lendablePercent: 101"))).at(0),
             Catch::Contains("spec.limited.lendablePercent"));
}

TEST_CASE("a suspended Job may be resized from Kubernetes 1.36") {
  const auto held = [](const std::string& cpu) {
    return object("batch/v1", "Job", "j", "spec: {suspend: true, template: {spec: {" + containers(cpu) + "}}}");
  };
  CHECK(rules(check(held("2"), held("1"), {.source = {.minor_version = 35}})) == Lines{"j: immutable"});
  CHECK(rules(check(held("2"), held("1"), {.source = {.minor_version = 36}})).empty());
}

TEST_CASE("a check of nothing does not pass") {
  CHECK_THROWS_WITH(check("", "# empty\n"), Catch::StartsWith("no objects to check in "));
}

}  // namespace allot::checking
