#include "server/commands/suggest/suggest.h"

#include <fmt/core.h>

#include <catch2/catch.hpp>
#include <random>

#include "admission/policy/quota.h"
#include "server/commands/suggest/rounding.h"
#include "server/commands/suggest/sizing.h"
#include "server/manifests/manifests.h"
#include "server/manifests/objects.h"

namespace allot::suggest_test {

using Catch::Contains;
using Sizes = std::map<std::string, std::string>;

Quantity amount(std::string_view text) { return *Quantity::parse(text); }

struct Suggestion {
  std::string text;
  std::map<std::string, Sizes> quotas;  // By namespace, or by name for a ClusterQuota.
};

Suggestion suggest(const std::string& yaml, const SuggestOptions& options = {.headroom_percent = 0}) {
  Judge judge;
  LonePods lone_pods;
  ExistingQuotas existing;
  judge.load({}, [&] {
    read_manifests(bytes_of(yaml), "state", [&](const Manifest& manifest) {
      const ObjectPtr object = read_manifest_object(manifest, "web", {});
      if (auto pod = as_lone_pod(*object, manifest.object)) lone_pods[object->ns][object->name] = std::move(pod);
      existing.take(*object, manifest.object);
      judge.state.put(object);
    });
  });
  existing.finish(*parse_day("2026-12-30"));
  Suggestion found{suggest_quotas(judge, lone_pods, existing, options)};
  read_manifests(bytes_of(found.text), "output", [&](const Manifest& manifest) {
    const ObjectPtr object = read_manifest_object(manifest, "", {});
    if (const auto* quota = as<Quota>(object))
      for (const auto& [key, size] : quota->hard)
        found.quotas[quota->ns.empty() ? quota->name : quota->ns][key] = size.to_string();
  });
  return found;
}

std::string deployment(std::string_view name, int replicas, std::string_view requests, std::string_view more = "",
                       std::string_view ns = "web") {
  return fmt::format(R"(---
apiVersion: apps/v1
kind: Deployment
metadata: {{name: {0}, namespace: {4}}}
spec:
  replicas: {1}
  selector: {{matchLabels: {{app: {0}}}}}
  template:
    metadata: {{labels: {{app: {0}}}}}
    spec: {{containers: [{{name: app, image: app, resources: {{requests: {{{2}}}}}}}]}}
  {3}
)",
                     name, replicas, requests, more, ns);
}

std::string labelled(std::string_view ns, std::string_view labels) {
  return fmt::format("---\napiVersion: v1\nkind: Namespace\nmetadata: {{name: {}, labels: {{{}}}}}\n", ns, labels);
}

TEST_CASE("sizes are rounded up to what people write") {
  const auto [unit, from, to] = GENERATE(table<Unit, std::string, std::string>({{Unit::cores, "0", "0"},
                                                                                {Unit::cores, "1m", "1m"},
                                                                                {Unit::cores, "1570m", "1600m"},
                                                                                {Unit::cores, "2310m", "2500m"},
                                                                                {Unit::cores, "91", "100"},
                                                                                {Unit::count, "7", "7"},
                                                                                {Unit::count, "37", "40"},
                                                                                {Unit::bytes, "1368Mi", "1408Mi"},
                                                                                {Unit::bytes, "11.2Gi", "12Gi"},
                                                                                {Unit::bytes, "100G", "96Gi"}}));
  CHECK(round_up_nicely(amount(from), unit).to_string() == to);
}

TEST_CASE("rounding never goes down, nor up by over a tenth") {
  std::mt19937_64 dice(20);
  for (int round = 0; round < 1500; ++round) {
    const auto unit = static_cast<Unit>(round % 3);
    const Quantity exact = amount(std::to_string(dice() >> (14 + dice() % 50)) + (unit == Unit::cores ? "m" : ""));
    const Quantity rounded = round_up_nicely(exact, unit);
    INFO(exact.to_string() << " became " << rounded.to_string());
    REQUIRE((rounded >= exact && rounded * 10 <= exact * 11));
  }
}

TEST_CASE("headroom is rounded up to the least step") {
  CHECK(percent_of(amount("1"), 20, Unit::count) == amount("1"));
  CHECK(percent_of(amount("1001m"), 10, Unit::cores) == amount("101m"));
  CHECK(percent_of(amount("10Gi"), 50, Unit::bytes) == amount("5Gi"));
  CHECK(percent_of(amount("10Gi"), 0, Unit::bytes).is_zero());
}

TEST_CASE("a size has room for the largest rollout only") {
  const std::string both = deployment("api", 2, "cpu: 1, memory: 1Gi") + deployment("db", 1, "cpu: 500m, memory: 4Gi");
  const Suggestion found = suggest(both);
  CHECK(found.quotas.at("web") == Sizes{{"pods", "4"}, {"requests.cpu", "3500m"}, {"requests.memory", "10Gi"}});
  CHECK_THAT(found.text, Contains("requests.cpu: 0 stored + 2500m wanted + 1 to roll out Deployment web/api = 3500m"));
  CHECK_THAT(found.text, Contains("4Gi to roll out Deployment web/db"));
  CHECK(suggest(both, {.headroom_percent = 100}).quotas.at("web").at("requests.cpu") == "7");
  CHECK(suggest(deployment("api", 2, "cpu: 1, memory: 1Gi", "strategy: {type: Recreate}")).quotas.at("web") ==
        Sizes{{"pods", "2"}, {"requests.cpu", "2"}, {"requests.memory", "2Gi"}});
}

TEST_CASE("a size covers an autoscaler's maximum") {
  const Suggestion found = suggest(deployment("api", 2, "cpu: 1, memory: 1Gi", "strategy: {type: Recreate}") + R"(---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: api}
spec: {maxReplicas: 6, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: api}}
)");
  CHECK(found.quotas.at("web").at("requests.cpu") == "6");
  CHECK_THAT(found.text, Contains("+ 4 for autoscalers' maxima"));
}

TEST_CASE("containers that state nothing are named, and their defaults are in the size") {
  const Suggestion found = suggest(deployment("bare", 2, "memory: 1Gi"));
  CHECK_THAT(found.text, Contains("Deployment/bare (app)") && Contains("kind: LimitRange"));
  CHECK(found.quotas.at("web") == Sizes{{"pods", "3"}, {"requests.cpu", "300m"}, {"requests.memory", "3Gi"}});
  CHECK_THAT(suggest(deployment("bare", 2, ""), {.keys = {"pods"}}).text, !Contains("LimitRange"));
}

TEST_CASE("a lone pod is sized once, with the defaults of each container") {
  const Suggestion found = suggest(R"(
apiVersion: v1
kind: Pod
metadata: {name: test}
spec: {containers: [{name: a, resources: {requests: {cpu: 300m, memory: 256Mi}}}, {name: b}, {name: c}]}
)");
  CHECK_THAT(found.text, Contains("Pod/test (b,c)") && Contains("300m stored + 200m wanted"));
  CHECK(found.quotas.at("web") == Sizes{{"pods", "1"}, {"requests.cpu", "500m"}, {"requests.memory", "512Mi"}});
}

TEST_CASE("by a label, each value gets a ClusterQuota with a valid name of its own") {
  std::string yaml = labelled("a", "team: Shop_1") + labelled("b", "team: Shop_1") + labelled("c", "team: shop-1") +
                     labelled("d", "") + labelled("e", "team: idle");
  for (const char* ns : {"a", "b", "c", "d"}) yaml += deployment("api", 1, "cpu: 1, memory: 1Gi", "", ns);
  const Suggestion found = suggest(yaml, {.by_label = "team", .headroom_percent = 0});
  REQUIRE(found.quotas.size() == 2);
  CHECK(found.quotas.at("shop-1").at("requests.cpu") == "3");
  CHECK(found.quotas.at("shop-1-2").at("requests.cpu") == "2");
  CHECK_THAT(found.text, Contains("no label team: namespace d.") && Contains("nothing to size by: namespace e."));
  CHECK_THROWS_WITH(suggest(yaml, {.namespaces = {"f"}}), Contains("was not found"));
}

std::string cluster_quota(std::string_view spec) {
  return fmt::format(R"(---
apiVersion: allot.dev/v1alpha1
kind: ClusterQuota
metadata: {{name: retail, labels: {{owner: finance}}, resourceVersion: "5"}}
spec: {{namespaceSelector: {{matchLabels: {{team: shop}}}}, {}}}
)",
                     spec);
}

std::string record(std::string_view month, int peak) {
  return fmt::format(R"(---
apiVersion: allot.dev/v1alpha1
kind: UsageRecord
metadata: {{name: retail.{0}}}
spec: {{version: 1, quota: retail, month: {0}, from: "{0}-01T00:00:00Z", until: "{0}-02T00:00:00Z",
       rows: [{{resource: requests.cpu, seconds: ["1"], peaks: ["{1}"]}}]}}
)",
                     month, peak);
}

const std::string shop = labelled("web", "team: shop") + deployment("api", 2, "cpu: 1, memory: 1Gi");

TEST_CASE("a new ClusterQuota has a reserve for its largest rollout, and a ResourceQuota has none") {
  CHECK_THAT(suggest(shop, {.by_label = "team"}).text,
             Contains("reserve:\n    amounts:\n      pods: \"1\"\n      requests.cpu: \"1\"\n      requests.memory: "));
  CHECK_THAT(suggest(shop).text, !Contains("reserve"));
}

TEST_CASE("a quota that exists is changed, with its own spellings and its other fields") {
  const std::string yaml =
      shop + cluster_quota("mode: warn, hard: {cpu: 100, count/secrets: 7, requests.example.com/gpu: 4}");
  const Suggestion found = suggest(yaml, {.by_label = GENERATE("", "team"), .headroom_percent = 0});
  REQUIRE(found.quotas.size() == 1);
  CHECK(found.quotas.at("retail") == Sizes{{"count/secrets", "7"}, {"cpu", "3"}, {"requests.example.com/gpu", "4"}});
  CHECK_THAT(found.text, Contains("It goes from 100 to 3") && Contains("mode: warn") && Contains("owner: finance") &&
                             Contains("amounts:\n      cpu: ") && !Contains("resourceVersion"));
  const Suggestion own =
      suggest(shop + "---\napiVersion: v1\nkind: ResourceQuota\nmetadata: {name: compute}\nspec: {hard: {pods: 50}}");
  CHECK(own.quotas.at("web") == Sizes{{"pods", "3"}});
  CHECK_THAT(own.text, Contains("name: compute") && !Contains("suggested"));
}

TEST_CASE("a size covers the peak of recent months, and a reserve that is stored") {
  const auto size = [](const std::string& more, std::string_view spec = "hard: {cpu: 100}") {
    return suggest(shop + cluster_quota(spec) + more).quotas.at("retail").at("cpu");
  };
  CHECK(size(record("2026-12", 1)) == "3");
  CHECK(size(record("2026-12", 5) + record("2026-09", 9) + record("2026-08", 70)) == "10");
  CHECK(size("", "hard: {cpu: 100}, reserve: {amounts: {cpu: 8}}") == "10");
  CHECK(size("", "hard: {cpu: 100}, reserve: {amounts: {cpu: 50%}}") == "4");
}

TEST_CASE("a namespace that is terminating is left out") {
  const std::string yaml = shop + deployment("api", 9, "cpu: 1, memory: 1Gi", "", "old") + R"(---
apiVersion: v1
kind: Namespace
metadata: {name: old, labels: {team: shop}, deletionTimestamp: "2026-12-01T00:00:00Z"}
)";
  CHECK(suggest(yaml).quotas.size() == 1);
  CHECK(suggest(yaml, {.by_label = "team", .headroom_percent = 0}).quotas.at("shop").at("requests.cpu") == "3");
}

}  // namespace allot::suggest_test
