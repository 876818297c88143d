#include <fmt/core.h>

#include <catch2/catch.hpp>

#include "server/commands/status/survey.h"
#include "server/manifests/manifests.h"
#include "server/manifests/objects.h"

namespace allot::status_test {

using Catch::Contains;
using Catch::StartsWith;

std::string labelled(std::string_view ns, std::string_view labels = "") {
  return fmt::format("---\n{{apiVersion: v1, kind: Namespace, metadata: {{name: {}, labels: {{{}}}}}}}\n", ns, labels);
}

std::string own_quota(std::string_view ns, std::string_view hard) {
  return fmt::format(
      "---\n{{apiVersion: v1, kind: ResourceQuota, metadata: {{name: q, namespace: {}}}, spec: {{hard: {{{}}}}}}}\n",
      ns, hard);
}

std::string pod(std::string_view ns, std::string_view name, int cores, std::string_view owner = "") {
  return fmt::format(R"(---
apiVersion: v1
kind: Pod
metadata: {{name: {}, namespace: {}, ownerReferences: [{{uid: "{}", controller: true}}]}}
spec: {{activeDeadlineSeconds: 3600, terminationGracePeriodSeconds: 0, containers: [{{name: c, resources: {{requests: {{cpu: {}}}}}}}]}}
)",
                     name, ns, owner, cores);
}

std::string job(std::string_view ns, int pods) {
  return fmt::format(R"(---
apiVersion: batch/v1
kind: Job
metadata: {{name: train, namespace: {0}, uid: job-{0}}}
spec:
  parallelism: {1}
  template: {{spec: {{activeDeadlineSeconds: 3600, restartPolicy: Never, containers: [{{name: c, resources: {{requests: {{cpu: 2}}}}}}]}}}}
)",
                     ns, pods);
}

const std::string team = R"(
apiVersion: allot.dev/v1alpha1
kind: ClusterQuota
metadata: {name: ml}
spec: {namespaceSelector: {matchLabels: {dept: ml}}, sharesFrom: leads, hard: {cpu: 10}, hours: {hard: {cpu: 100}}}
---
apiVersion: allot.dev/v1alpha1
kind: QuotaShare
metadata: {name: vision, namespace: leads}
spec: {parent: {kind: ClusterQuota, name: ml}, namespaceSelector: {matchLabels: {team: vision}}}
)" + labelled("a", "dept: ml, team: vision") +
                         labelled("b", "dept: ml") + labelled("free") + job("a", 2) + pod("a", "train-1", 2, "job-a") +
                         pod("a", "train-2", 2, "job-a") + pod("a", "debug", 1) + pod("b", "web", 3);

struct Cluster {
  explicit Cluster(const std::string& yaml) {
    judge.load(*parse_timestamp("2026-12-15T12:00:00Z"), [&] {
      read_manifests(bytes_of(yaml), "state",
                     [&](const Manifest& manifest) { judge.state.put(read_manifest_object(manifest, "default", {})); });
    });
  }
  Overview look(const Focus& focus = {}) const { return survey(judge, loaded, focus); }
  std::string text(const Focus& focus = {}, bool wide = false) const {
    return overview_as_text(look(focus), false, wide);
  }

  Judge judge;
  LoadedSource loaded{LoadedSource::From::files};
};

TEST_CASE("a namespace sees the quotas that bind it, with their hours") {
  const Cluster cluster(team + own_quota("free", "pods: 1"));
  CHECK_THAT(cluster.text({.ns = "b"}),
             StartsWith("ClusterQuota ml\n"
                        "  RESOURCE   HARD   USED   FREE   USAGE\n"
                        "  cpu        10     8      2      [################....]  80%\n"
                        "  HOURS OF   FOR   PERIOD   HARD   SPENT   COMMITTED   LEFT   RUNS OUT\n"
                        "  cpu        ml    Month    100    0       8           92     -\n") &&
                 !Contains("ResourceQuota") && !Contains("no quota covers"));
  CHECK_THAT(cluster.text({.ns = "typo"}),
             Contains("No quota applies to namespace typo. That namespace was not found."));
  CHECK_THROWS_WITH(cluster.look({.names = {"mll"}}), Contains("found no quota or share named \"mll\""));
}

TEST_CASE("the holders of one key are ranked down to workloads") {
  const Cluster cluster(team);
  CHECK(cluster.text({.key = "requests.cpu"}) ==
        "ClusterQuota ml uses 8/10 of cpu\n"
        "  HOLDER              USED   OF USED   OF HARD\n"
        "  QuotaShare/vision   5      63%       50%\n"
        "    Namespace/a       5      63%       50%\n"
        "      Job/train       4      50%       40%\n"
        "      Pod/debug       1      13%       10%\n"
        "  Namespace/b         3      38%       30%\n"
        "    Pod/web           3      38%       30%\n");
  const Overview first = cluster.look({.most_users = 1, .key = "cpu"});
  CHECK(first.rankings->at(0).holders.back().name == "1 more");
  CHECK(first.rankings->at(0).holders.back().used == Quantity(3));
  CHECK_THAT(cluster.text({.key = "pods"}), Contains("None of these quotas has the key pods."));
}

TEST_CASE("namespaces that no quota covers are listed, unless a quota may be hidden") {
  Cluster cluster(team + labelled("own") + own_quota("own", "pods: 1"));
  CHECK(cluster.look().uncovered == std::vector<std::string>{"free", "leads"});
  CHECK_THAT(cluster.text(), Contains("Namespaces that no quota covers\n  free, leads\n"));
  cluster.judge.state.set_coverage(Quota::cluster_resource_name, {Coverage::Level::unavailable, "hidden"});
  CHECK(cluster.look().uncovered.empty());
}

TEST_CASE("a whole cluster opens with the fullest quotas and what is blocked, and stays short") {
  std::string yaml = team;
  for (int index = 0; index < 40; ++index) {
    const std::string ns = fmt::format("n{:02}", index);
    yaml += labelled(ns) + labelled("bare-" + ns) + own_quota(ns, "cpu: 1") + job(ns, 1);
  }
  const Cluster cluster(yaml + pod("n33", "large", 1));
  const std::string text = cluster.text();
  CHECK_THAT(text, StartsWith("The 10 fullest of 41 quotas\n"));
  CHECK(text.find("ResourceQuota n33/q") < text.find("ClusterQuota ml"));
  CHECK_THAT(text, Contains("Blocked workloads") && Contains("... and 30 more, which -o wide shows"));
  CHECK(std::count(text.begin(), text.end(), '\n') < 40);
  CHECK_THAT(cluster.text({}, true), Contains("\nResourceQuota n39/q\n") && Contains("Job n39/train"));
}

TEST_CASE("a count that may lack objects is not shown as the whole") {
  Cluster cluster(team);
  cluster.loaded.listed_only_in["pods"] = {"b"};
  CHECK_THAT(cluster.text({.ns = "b"}), Contains(">=8") && Contains("you may not see all that counts"));
  CHECK_THAT(overview_as_json(cluster.look({.ns = "b"})), Contains("\"cpu\": \"partial\""));
}

std::string shop(std::string_view terms) {
  return fmt::format(
             "---\n{{apiVersion: allot.dev/v1alpha1, kind: ClusterQuota, metadata: {{name: shop}}, spec: "
             "{{namespaceSelector: {{}}, {}}}}}\n",
             terms) +
         labelled("a");
}

std::string pod_made_at(std::string_view name, std::string_view time, std::string_view metadata) {
  return fmt::format(R"(---
apiVersion: v1
kind: Pod
metadata: {{name: {}, namespace: a, creationTimestamp: "2026-12-15T{}:00Z", {}}}
spec: {{containers: [{{name: c, resources: {{requests: {{cpu: 2}}}}}}]}}
)",
                     name, time, metadata);
}

TEST_CASE("the workload that keeps a reserve is named, with since when") {
  const std::string workload = R"(---
apiVersion: apps/v1
kind: Deployment
metadata: {name: api, namespace: a, uid: api}
spec: {replicas: 2, selector: {matchLabels: {app: api}}, template: {metadata: {labels: {app: api}}, spec: {containers: [{name: c, resources: {requests: {cpu: 2}}}]}}}
---
apiVersion: apps/v1
kind: ReplicaSet
metadata: {name: api-1, namespace: a, uid: set, ownerReferences: [{uid: api, controller: true}]}
spec: {replicas: 3, selector: {matchLabels: {app: api}}, template: {metadata: {labels: {app: api}}, spec: {containers: [{name: c, resources: {requests: {cpu: 2}}}]}}}
)";
  const std::string_view owned = "ownerReferences: [{uid: set, controller: true}]";
  const std::string steady = shop("hard: {cpu: 7}, reserve: {amounts: {cpu: 2}}") + workload +
                             pod_made_at("api-1-a", "09:00", owned) + pod_made_at("api-1-b", "09:00", owned);
  CHECK_THAT(Cluster(steady).text({.ns = "a"}), Contains("The reserve keeps cpu=2 for pods that replace others.\n") &&
                                                    Contains("Namespace a can add cpu=1.") &&
                                                    !Contains("use a reserve"));
  CHECK_FALSE(Cluster(steady + pod_made_at("api-1-c", "11:59", owned)).look().in_reserve.at(0).is_lasting);

  const Cluster stalled(steady + pod_made_at("api-1-c", "11:00", owned));
  CHECK_THAT(stalled.text(),
             Contains("Of that, cpu=1 is in use.") &&
                 Contains("Deployment a/api   shop    1            cpu=2      2026-12-15T11:00:00Z (lasting)"));
  CHECK_THAT(overview_as_json(stalled.look()), Contains("\"lasting\": true") && Contains("\"reserve\""));
}

TEST_CASE("the room of groups, the fullest values of a label and units are shown") {
  const std::string_view in_group =
      R"(labels: {user: ann, allot.dev/group: g}, annotations: {allot.dev/group-size: "3"})";
  Cluster cluster(shop("hard: {cpu: 20, unit.allot.dev/credits: 100}, units: {credits: [{key: cpu, weight: 3}]}, "
                       "perLabel: [{pod: user, hard: {cpu: 8}}]") +
                  pod_made_at("first", "11:59", in_group) + pod_made_at("b1", "09:00", "labels: {user: bob}") +
                  pod_made_at("b2", "09:00", "labels: {user: bob}"));
  const std::string text = cluster.text({.ns = "a"});
  CHECK_THAT(text, Contains("Groups keep cpu=4, unit.allot.dev/credits=12 for the pods that they still lack.") &&
                       Contains("unit.allot.dev/credits counts 3 for each cpu=1.") &&
                       Contains("Each value of the pod label user may use cpu=8.") &&
                       Contains("user=bob           shop   cpu        8      4 "));
  CHECK(text.find("user=bob") < text.find("user=ann"));
  CHECK_THAT(overview_as_json(cluster.look()),
             Contains("\"keptForGroups\"") && Contains("\"value\": \"bob\"") && Contains("\"weight\": \"3\""));
  cluster.loaded.listed_only_in["pods"] = {"other"};
  CHECK(cluster.look().quotas.at(0).label_caps.at(0).basis == Overview::Basis::at_least);
}

TEST_CASE("writes in flight, and values that are hidden, come from the status") {
  Cluster cluster(R"(
apiVersion: allot.dev/v1alpha1
kind: ClusterQuota
metadata: {name: shop, generation: 1}
spec: {namespaceSelector: {}, hard: {cpu: 20}, perLabel: [{pod: user, hard: {cpu: 8}}]}
status:
  observedGeneration: 1
  used: {cpu: "6"}
  inFlight: {cpu: 1500m}
  perLabel: [{pod: user, hard: {cpu: "8"}, largest: [{value: eve, key: cpu, used: "6", hard: "8"}]}]
)" + labelled("a"));
  CHECK_THAT(cluster.text(), Contains("not stored yet hold cpu=1.5.") && !Contains("eve"));
  cluster.loaded.listed_only_in["pods"] = {"other"};
  CHECK_THAT(cluster.text(), Contains("user=eve") && Contains("75%  (from its status)"));
}

}  // namespace allot::status_test
