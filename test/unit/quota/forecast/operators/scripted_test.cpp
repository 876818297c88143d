#include "quota/forecast/operators/scripted.h"

#include "admission/json/writer.h"
#include "admission/script/limits.h"
#include "quota/forecast/operators/operators.h"
#include "quota/forecast/operators/stored_parts.h"

namespace allot::forecast_tests::scripted {

using Catch::Contains;

const Text one_cpu = "{spec = {containers = {{name = 'app', resources = allot.resources(1)}}}}";
const Text reads_sizes = "reads: [{group: a.io, kind: Size, resource: sizes, scope: Cluster, fields: [spec.cars]}], ";

Text kind_with(const Text& script, const Text& more = "") {
  return object("allot.dev/v1alpha1", "WorkloadKind", "trains",
                "spec: {group: a.io, kind: Train, resource: trains, " + more + "script: " + json_string(script) + "}");
}
Text train(const Text& spec = "", const Text& name = "t") {
  return object("a.io/v1", "Train", name + ", uid: " + name, "spec: {" + spec + "}");
}
Text warnings_of(OperatorCluster& cluster, const Text& yaml) {
  const Verdict verdict = cluster.judge(cluster.review_of(yaml), {});
  CHECK(verdict.allowed());
  return join(verdict.told(), "\n");
}

TEST_CASE("a script's sets are forecast") {
  const Text three = "count = 3, template = " + one_cpu;
  const Text short_of_room =
      "2 of 3 replicas fit: each needs at least requests.cpu=1, and quota q has 2 of 2 free. Raise q to 3.";
  for (const auto& [script, expected] : std::vector<std::pair<Text, Text>>{
           {"return {}", "0/0 none"},
           {"return {false, nil, {template = " + one_cpu + "}}", "1/1 none"},
           {"return {{count = 4 / 2, template = " + one_cpu + "}}", "2/2 none"},
           {"return {{" + three + "}}", "2/3 none E " + short_of_room},
           {"return {{ends = true, " + three + "}}",
            "2/3 none W " + short_of_room + " They will wait for other pods to end."},
           {"return {{ends = true, together = true, " + three + "}}",
            "2/3 none E " + short_of_room + " Its pods need each other, so all must fit."},
           {"return {{suspended = true, ends = true, " + three + "}}", "0/0 none"},
           {"return {{unknown = 'it is a secret'}}",
            "1/1 none W size unknown, so not all of it is counted: it is a secret."},
           {"return {{configured = {'a'}, template = {spec = {containers = {{name = 'a'}}}}}}", "1/1 none"}}) {
    INFO(script);
    CHECK(summary(OperatorCluster(quota("requests.cpu: 2") + kind_with(script)).forecast(train())) == expected);
  }
}

TEST_CASE("a label that an operator may add is not said to be missing") {
  const Text capped = object("v1", "Namespace", "web", "") +
                      object("allot.dev/v1alpha1", "ClusterQuota", "team",
                             "spec: {namespaceSelector: {}, perLabel: [{pod: user, hard: {requests.cpu: 2}}]}");
  CHECK(summary(OperatorCluster(capped + kind_with("return {{template = " + one_cpu + "}}")).forecast(train())) ==
        "1/1 none W its pods need at least what is forecast, since allot does not know whether they get the label "
        "user, without which ClusterQuota team refuses them.");
}

TEST_CASE("a script that fails leaves its object not judged, and refuses nothing") {
  for (const auto& [script, cause] : std::vector<std::pair<Text, Text>>{
           {"while true do end", "it takes more than 500000 steps"},
           {"error('no luck')", "script:1: no luck"},
           {"local forgotten = {}", "it returns no list of sets"},
           {"return {count = 1}", "sets: "},
           {"return {{cuont = 1}}", "sets[0].cuont: is not a field here (did you mean count?)"},
           {"return {{count = -1, template = " + one_cpu + "}}", "sets[0].count: must not be negative"},
           {"return {{count = 1}}", "sets[0].template: is required"},
           {"return {{claims = {allot.claim('a', 'lots')}}}", "sets[0].claims[0].spec.resources.requests.storage: "},
           {"return {allot.read('Secret', 'a')}", "Secret is not among the kinds in spec.reads"}}) {
    INFO(script);
    OperatorCluster cluster(strict() + quota("pods: 0") + kind_with(script));
    const Forecast forecast = cluster.forecast(train());
    CHECK(!forecast.plan);
    CHECK(forecast.has(Rule::not_judged));
    CHECK_THAT(warnings_of(cluster, train()),
               Contains("it is not judged, since the script of WorkloadKind trains failed: ") && Contains(cause));
  }
}

TEST_CASE("a script runs again when an object that it read comes, changes or goes") {
  const Text script = "return {{count = allot.read('Size', 'big').spec.cars or 0, template = " + one_cpu + "}}";
  OperatorCluster cluster(kind_with(script, reads_sizes));
  const ObjectPtr stored = cluster.read(train());
  const auto result = [&] { return forecasting::with_script_result(cluster.state, *as<Workload>(stored)); };
  CHECK(result().replicas == 0);
  for (const int cars : {3, 5}) {
    cluster.store_all(object("a.io/v1", "Size", "big", fmt::format("spec: {{cars: {}}}", cars)));
    CHECK(result().replicas == cars);
  }
  const Workload remembered = result();
  cluster.store_all(object("a.io/v1", "Size", "other", "spec: {cars: 9}"));
  CHECK(result().custom == remembered.custom);
  cluster.state.erase("sizes.a.io", "", "big");
  CHECK(result().replicas == 0);
}

TEST_CASE("a script sees only its fields, and no object of which some of them were not kept") {
  const Text script =
      "error(('%s %s %s'):format(object.spec.cars[1].size, object.spec.cars[1].key, object.spec.key), 0)";
  CHECK_THAT(summary(OperatorCluster(kind_with(script, "fields: [spec.cars.size], "))
                         .forecast(train("key: a, cars: [{size: 2, key: b}]"))),
             Catch::EndsWith("failed: 2 nil nil"));

  const Text rival = object("allot.dev/v1alpha1", "WorkloadKind", "sizes",
                            "spec: {group: a.io, kind: Size, resource: sizes, script: 'return {}', fields: [spec.a]}");
  OperatorCluster cluster(rival + kind_with("error(#allot.list('Size') .. ' seen', 0)",
                                            "reads: [{group: a.io, kind: Size, resource: sizes, fields: [spec.b]}], "));
  cluster.store_all(object("a.io/v1", "Size", "big", "spec: {a: 1, b: 2}"));
  CHECK_THAT(summary(cluster.forecast(train())), Catch::EndsWith("0 seen"));
}

TEST_CASE("a result that is far larger than its object is not kept, and an object that is going has no pods") {
  OperatorCluster cluster(
      kind_with("local sets = {} for i = 1, 60 do sets[i] = {template = " + one_cpu + "} end return sets"));
  const auto result_of = [&](const ObjectPtr& one) {
    return forecasting::with_script_result(cluster.state, *as<Workload>(one));
  };
  const ObjectPtr stored = cluster.read(train());
  const Workload first = result_of(stored);
  CHECK(first.custom->more_groups.size() == 59);
  CHECK(result_of(stored).custom != first.custom);
  CHECK(summary(cluster.forecast(object("a.io/v1", "Train", "t, deletionTimestamp: '2026-01-01T00:00:00Z'", ""))) ==
        "0/0 none");
}

TEST_CASE("an object that is too large for a script is not judged") {
  Text items;
  for (int index = 0; index < 300; ++index) items += Text(1000, 'a') + ", ";
  CHECK_THAT(summary(OperatorCluster(kind_with("return {}")).forecast(train("a: [" + items + "]"))),
             Contains("larger than 256 KiB"));
}

TEST_CASE("only an update that asks for more draws a warning") {
  OperatorCluster cluster(quota("pods: 1") +
                          kind_with("return {{count = object.spec.cars, template = " + one_cpu + "}}"));
  cluster.store_all(train("cars: 3"));
  CHECK(warnings_of(cluster, train("cars: 3, colour: red")).empty());
  CHECK(warnings_of(cluster, train("cars: 2")).empty());
  CHECK_THAT(warnings_of(cluster, train("cars: 4")), Contains("1 of 4 replicas fit"));
}

TEST_CASE("scripts run only in an excerpt, behind other work, and within one allowance for all neighbours") {
  OperatorCluster cluster(quota("pods: 9") + kind_with("while true do end"));
  const auto work_for = [&](const Text& yaml) { return cluster.excerpt_for(cluster.review_of(yaml))->work(); };
  CHECK(cluster.needs_excerpt(cluster.review_of(train()), 0));
  CHECK(work_for(train()) >= script_limits::steps);
  CHECK(work_for(deployment(1)) < script_limits::steps);

  for (int index = 0; index < 100; ++index) cluster.store_all(train("", fmt::format("t{}", index)));
  CHECK(work_for(deployment(1)) >= script_limits::steps);
  CHECK(work_for(pod("p")) < script_limits::steps);
  CHECK_THAT(warnings_of(cluster, deployment(1)), Contains("96 of the namespace's workloads"));
}

TEST_CASE("a WorkloadKind with a bad script is refused with its field's path") {
  for (const auto& [yaml, fault] : std::vector<std::pair<Text, Text>>{
           {kind_with("return {\nif"), "spec.script: is not Lua: script:2: "},
           {kind_with("\x1bLuaT"), "spec.script: is not Lua: attempt to load a binary chunk"},
           {kind_with(Text(script_limits::text_bytes + 1, ' ')), "spec.script: is longer than 32 KiB"},
           {kind_with("return {}", "podSets: [{template: a}], "), "spec.podSets: must not be set beside a script"},
           {kind_with("return {}", "fields: [$.a], "), "spec.fields[0]: \"$.a\" is not a path"},
           {kind_with("return {}", "reads: [{group: v1, kind: Secret, resource: secrets}], "),
            "spec.reads[0].group: \"v1\" is not the group of a custom kind"}})
    CHECK_THROWS_WITH(objects_of(yaml), Contains(fault));
}

TEST_CASE("in a pattern of names, # is a number and * has no dash") {
  for (const auto& [pattern, name, matches] : std::vector<std::tuple<Text, Text, bool>>{{"db", "db", true},
                                                                                        {"db", "db-1", false},
                                                                                        {"db-#", "db-12", true},
                                                                                        {"db-#", "db-", false},
                                                                                        {"db-#", "db-1-wal", false},
                                                                                        {"db-#-wal", "db-1-wal", true},
                                                                                        {"db-*", "db-x7k2p", true},
                                                                                        {"db-*", "db-2-x7", false}}) {
    INFO(pattern << " " << name);
    CHECK(forecasting::name_matches(name, pattern) == matches);
  }
}

}  // namespace allot::forecast_tests::scripted
