#pragma once

#include <fmt/core.h>

#include <catch2/catch.hpp>

#include "admission/base/text.h"
#include "admission/known_kinds.h"
#include "quota/forecast/forecaster.h"
#include "server/judge/judge.h"
#include "server/manifests/manifests.h"
#include "server/manifests/objects.h"

// Small manifests, and a cluster that holds them, for the tests of forecasts.
namespace allot::forecast_tests {

using Text = std::string;

inline std::vector<ObjectPtr> objects_of(const Text& yaml) {
  std::vector<ObjectPtr> objects;
  read_manifests(bytes_of(yaml), "test",
                 [&](const Manifest& manifest) { objects.push_back(read_manifest_object(manifest, "web", {})); });
  return objects;
}

inline Workload workload_of(const Text& yaml) { return *as<Workload>(objects_of(yaml).at(0)); }

// `metadata` starts with the name.
inline Text object(const Text& version, const Text& kind, const Text& metadata, const Text& rest) {
  return "---\napiVersion: " + version + "\nkind: " + kind + "\nmetadata: {name: " + metadata + "}\n" + rest + "\n";
}
inline Text quota(const Text& hard, const Text& more = "") {
  return object("v1", "ResourceQuota", "q", "spec: {hard: {" + hard + "}, " + more + "}");
}
inline Text shared_quota(const Text& hard) {
  return object("allot.dev/v1alpha1", "ClusterQuota", "team", "spec: {namespaceSelector: {}, hard: {" + hard + "}}");
}
inline Text range(const Text& item) { return object("v1", "LimitRange", "sizes", "spec: {limits: [{" + item + "}]}"); }
inline Text node(const Text& metadata, const Text& spec = "") {
  return object("v1", "Node", metadata, "spec: {" + spec + "}");
}
inline Text app(const Text& cpu = "500m", const Text& image = "app:1") {
  return "containers: [{name: app, image: '" + image + "', resources: {requests: {cpu: " + cpu + "}}}]";
}
inline Text owned_by(const Text& kind, const Text& uid) {
  return ", ownerReferences: [{apiVersion: apps/v1, kind: " + kind + ", uid: " + uid + ", controller: true}]";
}
inline Text pod(const Text& metadata, const Text& cpu = "500m") {
  return object("v1", "Pod", metadata, "spec: {" + app(cpu) + "}");
}
inline Text workload(const Text& kind, const Text& spec, const Text& pods = app(),
                     const Text& metadata = "api, uid: api") {
  return object(kind == "Job" ? "batch/v1" : "apps/v1", kind, metadata,
                "spec: {template: {spec: {" + pods + "}}, " + spec + "}");
}
inline Text deployment(int replicas, const Text& pods = app(), const Text& more = "") {
  return workload("Deployment", fmt::format("replicas: {}, {}", replicas, more), pods);
}
inline Text storage(const Text& size) { return "spec: {resources: {requests: {storage: " + size + "}}}"; }
inline Text stateful(int replicas, const Text& pods = app(), const Text& more = "") {
  return workload("StatefulSet",
                  fmt::format("replicas: {}, volumeClaimTemplates: [{{metadata: {{name: data}}, {}}}], {}", replicas,
                              storage("10Gi"), more),
                  pods);
}
inline Text claim(const Text& name) { return object("v1", "PersistentVolumeClaim", name, storage("10Gi")); }
inline Text pods_of(const Text& kind, const Text& uid, int count) {
  Text yaml;
  for (int index = 0; index < count; ++index) yaml += pod(fmt::format("api-{}{}", index, owned_by(kind, uid)));
  return yaml;
}
inline Text running(int replicas) {
  return deployment(replicas) + workload("ReplicaSet", "", app(), "api-1, uid: set" + owned_by("Deployment", "api")) +
         pods_of("ReplicaSet", "set", replicas);
}
inline Text running_stateful(int replicas) {
  Text yaml = stateful(replicas) + pods_of("StatefulSet", "api", replicas);
  for (int index = 0; index < replicas; ++index) yaml += claim(fmt::format("data-api-{}", index));
  return yaml;
}
inline Text strict() { return object("v1", "Namespace", "web, labels: {allot.dev/workloads: strict}", ""); }

struct Cluster : Judge {
  explicit Cluster(const Text& yaml) {
    for (const ObjectPtr& one : objects_of(yaml)) state.put(one);
  }

  Forecast apply(const Text& yaml) {
    const Workload applied = workload_of(yaml);
    Forecaster forecaster(facts);
    Forecast forecast = forecaster.forecast(applied);
    forecaster.assume(state, applied, forecast);
    return forecast;
  }

  Review review_of(const ObjectPtr& written, const Text& subresource = "") const {
    Review review{.resource = written->resource, .subresource = subresource, .ns = written->ns, .name = written->name};
    review.object = written;
    if (const ObjectPtr* old = state.in(written->resource, written->ns).find(written->name)) {
      review.operation = Operation::update;
      review.old_object = *old;
    }
    return review;
  }

  Text answer(const Review& review) {
    const Verdict verdict = judge(review, {});
    return (verdict.allowed() ? "" : "denied: " + *verdict.denial()) + join(verdict.told(), "\n");
  }
  Text answer(const Text& yaml) { return answer(review_of(objects_of(yaml).at(0))); }

  Text used() const {
    std::vector<Text> amounts;
    for (const Level::Line& line : ledger.totals().memberships("web").at(0).account->root().lines)
      amounts.push_back(line.used.stored.to_string());
    return join(amounts, " ");
  }
};

inline Text summary(const Forecast& forecast) {
  Text text = fmt::format("{}/{} {}", forecast.fit, forecast.replicas, rollout_name(forecast.rollout));
  for (const auto& finding : forecast.findings)
    text += (finding.severity == Severity::error ? " E " : " W ") + finding.message;
  return text;
}

inline Text summary(const ResourceList& list) {
  std::vector<Text> parts;
  for (const auto& [name, amount] : list) parts.push_back(name + "=" + amount.to_string());
  return join(parts, " ");
}

struct Row {
  Text rule, state, manifest, expected;
};

inline void check_forecasts(const std::vector<Row>& rows) {
  for (const Row& row : rows) {
    INFO(row.rule);
    CHECK(summary(Cluster(row.state).apply(row.manifest)) == row.expected);
  }
}

inline void check_answers(const std::vector<Row>& rows) {
  for (const Row& row : rows) {
    INFO(row.rule);
    CHECK(Cluster(row.state).answer(row.manifest) == row.expected);
  }
}

}  // namespace allot::forecast_tests
