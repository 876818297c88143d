#include "server/commands/snapshot/redaction.h"

#include <catch2/catch.hpp>

#include "admission/json/writer.h"
#include "server/manifests/objects.h"

namespace allot {
namespace {

using Catch::Contains;

std::string redacted(const std::string& yaml) {
  std::string json;
  read_manifests(bytes_of(yaml), "test", [&](const Manifest& manifest) {
    const ObjectPtr object = read_manifest_object(manifest, "web", {});
    json = Redaction().redact({*object, manifest.object, manifest.api_version, manifest.kind}, nullptr);
  });
  return json;
}

// Each place that may hold a secret has the word hunter2.
std::string pod_spec(const std::string& password = "hunter2") {
  return R"({containers: [{name: app, image: app, command: [hunter2], args: [--password=hunter2],
      env: [{name: PASSWORD, value: )" +
         password + R"(}], resources: {requests: {cpu: 250m}},
      lifecycle: {postStart: {exec: {command: [hunter2]}}},
      livenessProbe: {httpGet: {port: 80, httpHeaders: [{name: Authorization, value: hunter2}]}}}],
    volumes: [{name: v, csi: {driver: d, volumeAttributes: {key: hunter2}}}]})";
}

std::string deployment(const std::string& spec) {
  return "{apiVersion: apps/v1, kind: Deployment, metadata: {name: a}, spec: {replicas: 3, template: "
         "{metadata: {annotations: {token: hunter2}}, spec: " +
         spec + "}}}";
}

}  // namespace

TEST_CASE("a snapshot keeps only the name of a Secret or a ConfigMap") {
  const std::string kind = GENERATE("Secret", "ConfigMap");
  const std::string json =
      redacted("{apiVersion: v1, kind: " + kind + R"(, data: {a: hunter2}, stringData: {a: hunter2},
      metadata: {name: db, labels: {a: hunter2}, annotations: {a: hunter2,
        kubectl.kubernetes.io/last-applied-configuration: '{"data":{"a":"hunter2"}}'}}})");
  CHECK_THAT(json, Contains(R"("name":"db")") && !Contains("hunter2"));
}

TEST_CASE("a snapshot keeps what groups and hours are counted from") {
  CHECK_THAT(redacted("{apiVersion: allot.dev/v1alpha1, kind: UsageRecord, metadata: {name: a}, spec: {quota: ml}}"),
             Contains(R"("spec":{"quota":"ml"})"));
  const std::string ended = redacted(
      R"({apiVersion: v1, kind: Pod, metadata: {name: a, annotations: {allot.dev/group-size: "8"}}, status: {containerStatuses:
      [{name: app, state: {terminated: {finishedAt: "2026-12-01T10:00:00Z", message: hunter2}}}]}, spec: )" +
      pod_spec() + "}");
  CHECK_THAT(ended,
             Contains(R"("allot.dev/group-size":"8")") && Contains("2026-12-01T10:00:00Z") && !Contains("hunter2"));
}

TEST_CASE("a snapshot keeps a pod's sizes, and none of its secrets") {
  const std::string json = redacted(
      "{apiVersion: v1, kind: Pod, metadata: {name: a, annotations: {a: hunter2}}, "
      "status: {message: hunter2}, spec: " +
      pod_spec() + "}");
  CHECK_THAT(json, Contains(R"("cpu":"250m")") && !Contains("hunter2"));
}

TEST_CASE("a snapshot disguises a template's secrets, so that a change of one still shows") {
  const std::string json = redacted(deployment(pod_spec()));
  CHECK_THAT(json, Contains(R"("replicas":3)") && Contains(R"("cpu":"250m")") && !Contains("hunter2"));
  CHECK(json == redacted(deployment(pod_spec())));
  CHECK(json != redacted(deployment(pod_spec("hunter3"))));
}

TEST_CASE("a snapshot redacts kubectl's record of the last apply, and drops one that is not JSON") {
  const auto with_record = [](const std::string& record) {
    return redacted("{apiVersion: apps/v1, kind: Deployment, spec: {template: {spec: " + pod_spec() +
                    "}}, metadata: {name: a, annotations: {kubectl.kubernetes.io/last-applied-configuration: '" +
                    record + "'}}}");
  };
  CHECK_THAT(with_record(R"({"spec":{"template":{"spec":{"containers":[{"args":["hunter2"]}]}}}})"),
             Contains("last-applied-configuration") && !Contains("hunter2"));
  CHECK_THAT(with_record("hunter2"), !Contains("last-applied-configuration") && !Contains("hunter2"));
}

}  // namespace allot
