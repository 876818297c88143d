// Priority levels and advice. Objects are written as a user would write them.

#include <fmt/core.h>

#include <catch2/catch.hpp>

#include "admission/base/text.h"
#include "admission/json/parser.h"
#include "admission/json/writer.h"
#include "admission/kinds/cluster/priority_level.h"
#include "admission/kinds/storage/storage_class.h"
#include "admission/known_kinds.h"
#include "limits/priority.h"
#include "server/judge/judge.h"
#include "server/manifests/manifests.h"
#include "server/manifests/objects.h"

namespace allot {
namespace {

using Lines = std::vector<std::string>;

void store(Judge& judge, const std::string& yaml) {
  read_manifests(bytes_of(yaml), "state",
                 [&](const Manifest& manifest) { judge.state.put(read_manifest_object(manifest, "web", {})); });
}

struct Write {
  std::string object;
  std::string old_object;
  std::string subresource;
  std::string user = "someone";
};

Review review_of(const Write& write) {
  std::string group, kind;
  const auto as_json = [&](const std::string& yaml) {
    std::string json = "null";
    if (yaml.empty()) return json;
    read_manifests(bytes_of(yaml), "object", [&](const Manifest& manifest) {
      group = manifest.group();
      kind = manifest.kind;
      json = to_json(manifest.object);
    });
    return json;
  };
  const std::string objects =
      fmt::format(R"("object":{},"oldObject":{})", as_json(write.object), as_json(write.old_object));
  const char* operation = write.object.empty() ? "DELETE" : write.old_object.empty() ? "CREATE" : "UPDATE";
  JsonParser parser;
  return read_review(
      parser.parse(fmt::format(
          R"({{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","request":{{"uid":"1","namespace":"web",)"
          R"("operation":"{}","subResource":"{}","userInfo":{{"username":"{}"}},"kind":{{"group":"{}","kind":"{}"}},{}}}}})",
          operation, write.subresource, write.user, group, kind, objects)),
      {});
}

Verdict ask(Judge& judge, const Write& write) { return judge.judge(review_of(write), {.rights = {true}}); }

Lines warnings(Judge& judge, const Write& write) {
  const Verdict verdict = ask(judge, write);
  CHECK(texts(verdict.denials) == Lines{});
  return texts(verdict.warnings);
}

Lines optional_line(const std::string& line) { return line.empty() ? Lines{} : Lines{line}; }

std::string object(std::string_view version, std::string_view kind, std::string_view metadata, std::string_view rest) {
  return fmt::format("apiVersion: {}\nkind: {}\nmetadata: {{{}}}\n{}\n---\n", version, kind, metadata, rest);
}

std::string level(const std::string& metadata, const std::string& limited, const std::string& version = "v1",
                  const std::string& rest = "") {
  return object("flowcontrol.apiserver.k8s.io/" + version, "PriorityLevelConfiguration", metadata,
                "spec: {type: Limited, limited: {limitResponse: {type: Reject}, " + limited + "}}\n" + rest);
}

std::string level(const std::string& name, int shares) {
  return level("name: " + name, fmt::format("nominalConcurrencyShares: {}", shares));
}

std::string pod_spec(const std::string& resources) {
  return "{containers: [{name: app, resources: {" + resources + "}}]}";
}
std::string pod(const std::string& resources) { return object("v1", "Pod", "name: p", "spec: " + pod_spec(resources)); }
std::string quota_json(const std::string& hard) {
  return object("v1", "ResourceQuota", "name: q", "spec: {hard: {" + hard + "}}");
}

}  // namespace

TEST_CASE("each version of a priority level has its own name and default for the shares") {
  const std::string keep_zero = fmt::format("name: a, annotations: {{{}: ''}}", PriorityLevel::zero_shares_annotation);
  const struct {
    std::string version, metadata, limited;
    int shares;
    std::size_t warnings;
  } rows[] = {
      {"v1", "name: a", "", 30, 0},
      {"v1", "name: a", "nominalConcurrencyShares: 0", 0, 0},
      {"v1", "name: a", "assuredConcurrencyShares: 7", 30, 1},
      {"v1beta3", "name: a", "nominalConcurrencyShares: 0", 30, 1},
      {"v1beta3", keep_zero, "nominalConcurrencyShares: 0", 0, 1},
      {"v1beta2", "name: a", "assuredConcurrencyShares: 7", 7, 1},
      {"v1beta2", "name: a", "nominalConcurrencyShares: 7", 30, 2},
      {"v1beta1", "name: a", "assuredConcurrencyShares: 0", 30, 1},
  };
  Judge judge;
  for (const auto& row : rows) {
    const Write write{level(row.metadata, row.limited, row.version)};
    INFO(write.object);
    CHECK(as<PriorityLevel>(review_of(write).object)->spec.limited->seats.shares == row.shares);
    CHECK(warnings(judge, write).size() == row.warnings);
  }
  const Verdict refused = ask(judge, {level("name: a", "assuredConcurrencyShares: -1", "v1beta2")});
  CHECK(texts(refused.denials) ==
        Lines{"spec.limited.assuredConcurrencyShares: Invalid value: -1: must be a non-negative integer"});
  CHECK(texts(refused.warnings) ==
        Lines{"flowcontrol.apiserver.k8s.io/v1beta2 is no longer served since Kubernetes 1.29. "
              "Use flowcontrol.apiserver.k8s.io/v1."});
  CHECK(ask(judge, {level(keep_zero, "", "v1beta2")}).code == 422);
  CHECK_THAT(warnings(judge, {level("name: a", "", "v2")}).at(0), Catch::Contains("allot cannot read this"));
}

TEST_CASE("a priority level's metadata is validated") {
  const std::pair<std::string, std::string> rows[] = {
      {"generateName: a-, labels: {a.b/C_d: ''}, annotations: {A.b/c: x y}, finalizers: [a/b, orphan]", ""},
      {"generateName: a.", "metadata.generateName: Invalid value: \"a.\": a lowercase RFC 1123 subdomain"},
      {"name: a..b", "metadata.name: Invalid value: \"a..b\": a lowercase RFC 1123 subdomain"},
      {"name: a, labels: {/b: c}", "metadata.labels: Invalid value: \"/b\": prefix part must be non-empty"},
      {"name: a, labels: {a/b/c: c}", "metadata.labels: Invalid value: \"a/b/c\": a qualified name must"},
      {"name: a, labels: {a: c d}", "metadata.labels: Invalid value: \"c d\": a valid label must"},
      {"name: a, annotations: {a b: c}", "metadata.annotations: Invalid value: \"a b\": name part must"},
      {"name: a, annotations: {a: " + std::string(256 << 10, 'x') + "}", "metadata.annotations: Too long"},
      {"name: a, finalizers: [x]", "metadata.finalizers[0]: Invalid value: \"x\": name is neither"},
      {"name: a, ownerReferences: [{apiVersion: v1, kind: Node, name: b}]", "metadata.ownerReferences.uid: Invalid"},
  };
  Judge judge;
  for (const auto& [metadata, start] : rows) {
    const Verdict verdict = ask(judge, {level(metadata, "")});
    CHECK(verdict.denials.size() == (start.empty() ? 0 : 1));
    CHECK_THAT(verdict.denial().value_or(""), Catch::StartsWith(start));
  }
}

TEST_CASE("only a write to the status is judged by its status, and the API server is never refused") {
  Judge judge;
  const std::string bad_status = level("name: a", "", "v1", "status: {conditions: [{status: 'True'}]}");
  CHECK(ask(judge, {bad_status}).allowed());
  CHECK(texts(ask(judge, {bad_status, level("a", 30), "status"}).denials) ==
        Lines{"status.conditions[0].type: Required value"});
  CHECK(ask(judge, {level("catch-all", 6)}).code == 422);
  CHECK(ask(judge, {.object = level("catch-all", 6), .user = "system:apiserver"}).allowed());
}

TEST_CASE("the generation rises with the spec, after defaults") {
  const std::string stored = level("name: a, generation: 4", "nominalConcurrencyShares: 30, lendablePercent: 0");
  CHECK(describe_priority_change(review_of({level("name: a, generation: 9", "", "v1beta2"), stored})) ==
        "the spec does not change, so the generation stays 4");
  CHECK(describe_priority_change(review_of({level("a", 31), stored})) ==
        "the spec changes, so the generation rises from 4 to 5");
  CHECK(describe_priority_change(review_of({stored})) == std::nullopt);
}

TEST_CASE("a level that takes most of the others' seats, or is deleted while in use, gets a warning") {
  Judge judge;
  store(judge, level("low", 10) + level("high", 90) + level("idle", 0) +
                   object("flowcontrol.apiserver.k8s.io/v1", "FlowSchema", "name: jobs",
                          "spec: {priorityLevelConfiguration: {name: low}}"));
  CHECK(warnings(judge, {level("new", 100)}).empty());
  CHECK(warnings(judge, {level("new", 101)}) ==
        Lines{"priority level new takes 101 of 201 shares, which cuts each other level's share of the server's seats "
              "by more than half: high from 90.0% to 44.8%, low from 10.0% to 5.0%"});
  CHECK(warnings(judge, {level("high", 190), level("high", 90)}).empty());
  CHECK(warnings(judge, {level("high", 2'147'483'647), level("high", 90)}).size() == 1);
  CHECK(warnings(judge, {"", level("high", 90)}).empty());
  CHECK(warnings(judge, {"", level("low", 10)}) ==
        Lines{"priority level low is still named by FlowSchema jobs: those requests will go to whichever schema "
              "matches next"});
  judge.state.set_coverage(PriorityLevel::resource_name, {Coverage::Level::syncing});
  CHECK(warnings(judge, {level("new", 101)}).empty());
}

TEST_CASE("an amount in the wrong unit gets one warning, wherever it stands") {
  const std::string milli = "=512m is 0.512 bytes, since m means thousandths. Did you mean 512Mi?";
  const std::string claim = "spec: {resources: {requests: {storage: 512m}}}";
  const std::pair<std::string, std::string> rows[] = {
      {pod("requests: {cpu: 500m, memory: 1.1Gi, ephemeral-storage: 64Ki}, limits: {cpu: 96, a.b/gpu: 1}"), ""},
      {pod("requests: {memory: 0}"), ""},
      {pod("limits: {memory: 512m}"), "web/p: container app: limits.memory" + milli},
      {pod("requests: {memory: 2048}"),
       "web/p: container app: requests.memory=2048 is only 2048 bytes. Did you mean 2048Mi?"},
      {pod("requests: {cpu: 100Mi}"),
       "web/p: container app: requests.cpu=100Mi is 104857600 cores. Did you mean 100m?"},
      {object("apps/v1", "Deployment", "name: d",
              "spec: {template: {spec: " + pod_spec("requests: {memory: 512m}") + "}}"),
       "web/d: container app: requests.memory" + milli},
      {object("apps/v1", "StatefulSet", "name: s",
              "spec: {template: {spec: " + pod_spec("") + "}, volumeClaimTemplates: [{metadata: {name: v}, " + claim +
                  "}]}"),
       "web/s: claim template v: requests.storage" + milli},
      {object("v1", "PersistentVolumeClaim", "name: c", claim), "web/c: claim c: requests.storage" + milli},
      {object("v1", "LimitRange", "name: l", "spec: {limits: [{type: Container, max: {memory: 512m}}]}"),
       "web/l: type Container: max.memory" + milli},
      {quota_json("limits.memory: 512m"), "web/q: limits.memory" + milli},
      {quota_json("requests.storage: 10"), "web/q: requests.storage=10 is only 10 bytes. Did you mean 10Gi?"},
      {quota_json("requests.storage: 0, cpu: 1000000, pods: 5"), ""},
  };
  Judge judge;
  for (const auto& [manifest, warning] : rows) {
    INFO(manifest);
    CHECK(warnings(judge, {manifest}) == optional_line(warning));
    CHECK(warnings(judge, {manifest, manifest}).empty());
  }
  const std::string old = pod("requests: {cpu: 1, memory: 512m}");
  CHECK(warnings(judge, {pod("requests: {cpu: 2, memory: 512m}"), old, "resize"}).empty());
  CHECK(warnings(judge, {pod("requests: {cpu: 1, memory: 600m}"), old, "resize"}).size() == 1);
}

TEST_CASE("a quota key with no effect gets its likely spelling") {
  const std::pair<std::string, std::string> rows[] = {
      {"count/deployment.apps", "count/deployments.apps"},
      {"count/deployments", "count/deployments.apps"},
      {"count/deployments.v1.apps", "count/deployments.apps"},
      {"count/ingress.networking.k8s.io", "count/ingresses.networking.k8s.io"},
      {"count/Pods", "count/pods"},
      {"count/Widgets.example.com", "count/widgets.example.com"},
      {"deployments", "count/deployments.apps"},
      {"request.cpu", "requests.cpu"},
      {"limits.storage", "requests.storage"},
      {"nvidia.com/gpu", "requests.nvidia.com/gpu"},
      {"limits.nvidia.com/gpu", "requests.nvidia.com/gpu"},
      {"gold.storageclass.storage.k8s.io/storage", "gold.storageclass.storage.k8s.io/requests.storage"},
      {"gould.storageclass.storage.k8s.io/requests.storage", "gold"},
  };
  Judge judge;
  store(judge, object("storage.k8s.io/v1", "StorageClass", "name: gold", "provisioner: a"));
  for (const auto& [key, meant] : rows) {
    const Lines found = warnings(judge, {quota_json(key + ": 0")});
    REQUIRE(found.size() == 1);
    CHECK_THAT(found[0], Catch::StartsWith("web/q: " + key) && Catch::EndsWith(". Did you mean " + meant + "?"));
  }
  CHECK(warnings(judge, {quota_json("count/nodes: 1")}) ==
        Lines{"web/q: count/nodes has no effect: only what is in a namespace is counted."});
  CHECK(warnings(judge, {quota_json("count/jobs.batch: 1, count/jobs.batch.volcano.sh: 1, requests.nvidia.com/gpu: 1, "
                                    "gold.storageclass.storage.k8s.io/persistentvolumeclaims: 1")})
            .empty());
  judge.state.set_coverage(StorageClass::resource_name, {Coverage::Level::unavailable});
  CHECK(warnings(judge, {quota_json("tin.storageclass.storage.k8s.io/requests.storage: 1Gi")}).empty());
}

TEST_CASE("a mistake in a pool's key, or outside hard, is told too") {
  Judge judge;
  const auto told = [&](const std::string& spec) {
    const Verdict verdict =
        ask(judge, {object("allot.dev/v1alpha1", "ClusterQuota", "name: q",
                           "spec: {namespaceSelector: {}, pools: {a: {nodeSelector: {}}}, " + spec + "}")});
    return verdict.denial().value_or(join(texts(verdict.warnings), "\n"));
  };
  using Catch::Contains;
  CHECK_THAT(told("hard: {a.pool.allot.dev/nvidia.com/gpu: 1}"),
             Contains("mean a.pool.allot.dev/requests.nvidia.com/gpu?"));
  CHECK_THAT(told("hard: {a.pools.allot.dev/pods: 1}"), Contains("mean a.pool.allot.dev/pods?"));
  CHECK_THAT(told("hard: {a.pool.allot.dev/services: 1}"), Contains("a pool limits only what pods use"));
  CHECK_THAT(told("perNamespace: {request.cpu: 1}"), Contains("spec.perNamespace.request.cpu: has no effect"));
  CHECK_THAT(told("perNamespace: {memory: 512m}"), Contains("Did you mean 512Mi?"));
  CHECK(warnings(judge, {quota_json("a.pool.allot.dev/pods: 1")}) ==
        Lines{"web/q: a.pool.allot.dev/pods has no effect: only a ClusterQuota has pools."});
}

TEST_CASE("a share past the limit of its namespace or its tree is refused") {
  const auto share = [](int lead, const std::string& name) {
    return object("allot.dev/v1alpha1", "QuotaShare", fmt::format("name: {}, namespace: lead-{}", name, lead),
                  fmt::format("spec: {{namespaceSelector: {{}}, sharesFrom: lead-{}, parent: {}}}", lead + 1,
                              lead == 0 ? "{kind: ClusterQuota, name: q}"
                                        : fmt::format("{{kind: QuotaShare, namespace: lead-{}, name: s0}}", lead - 1)));
  };
  std::string yaml =
      object("allot.dev/v1alpha1", "ClusterQuota", "name: q", "spec: {namespaceSelector: {}, sharesFrom: lead-0}");
  for (int number = 0; number < 4096; ++number) yaml += share(number / 1024, fmt::format("s{}", number % 1024));
  Judge judge;
  judge.load({}, [&] { store(judge, yaml); });
  const auto denial = [&](int lead) {
    Review review = review_of({share(lead, "more")});
    read_manifests(bytes_of(share(lead, "more")), "share",
                   [&](const Manifest& one) { review.object = read_manifest_object(one, "", {}); });
    return judge.judge(review, {}).denial().value_or("");
  };
  CHECK_THAT(denial(0), Catch::Contains("namespace lead-0 has the limit of 1024 QuotaShares"));
  CHECK_THAT(denial(4), Catch::Contains("ClusterQuota q has the limit of 4096 QuotaShares"));
}

TEST_CASE("a label that allot would ignore gets a warning") {
  const std::pair<std::string, std::string> rows[] = {
      {"allot.dev/mode: warn, allot.dev/workloads: strict, team: a", ""},
      {"allot.dev/mode: Warn", "web: label allot.dev/mode=\"Warn\" has no effect. Use enforce, warn or audit."},
      {"allot.dev/workloads: deny", "web: label allot.dev/workloads=\"deny\" has no effect. Use strict, or remove it."},
      {"allot.dev/workload: strict",
       "web: label allot.dev/workload has no effect. allot reads allot.dev/mode and allot.dev/workloads."},
  };
  Judge judge;
  for (const auto& [labels, warning] : rows)
    CHECK(warnings(judge, {object("v1", "Namespace", "name: web, labels: {" + labels + "}", "")}) ==
          optional_line(warning));
}

}  // namespace allot
