#pragma once

#include "quota/forecast/cluster.h"
#include "server/state_source/described.h"

namespace allot::forecast_tests {

// A cluster that knows the shipped WorkloadKinds, and those that it stores.
struct OperatorCluster : Judge {
  explicit OperatorCluster(const Text& yaml = "") : Judge(with_shipped_kinds()) { store_all(yaml); }

  ObjectPtr read(const Manifest& manifest) const {
    const std::shared_ptr<Object> bare = read_manifest_object(manifest, "web", {});
    const WorkloadKind* description = place_described({}, *this, manifest.group(), manifest.kind, *bare);
    return description == nullptr ? bare : read_rest(*bare, manifest.object, {.described_by = description});
  }

  ObjectPtr read(const Text& yaml) const {
    ObjectPtr last;
    read_manifests(bytes_of(yaml), "test", [&](const Manifest& manifest) { last = read(manifest); });
    return last;
  }

  void store_all(const Text& yaml) {
    read_manifests(bytes_of(yaml), "test", [&](const Manifest& manifest) { state.put(read(manifest)); });
  }

  Forecast forecast(const Text& yaml) const { return Forecaster(facts).forecast(*as<Workload>(read(yaml))); }

  Review review_of(const Text& yaml) const {
    const ObjectPtr written = read(yaml);
    Review review{.resource = written->resource, .ns = written->ns, .name = written->name};
    review.object = written;
    review.old_object = state.share(written->resource, written->ns, written->name);
    if (review.old_object) review.operation = Operation::update;
    return review;
  }
};

}  // namespace allot::forecast_tests
