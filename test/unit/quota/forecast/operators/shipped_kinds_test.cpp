// Runs the table of cases that stands beside each shipped WorkloadKind.

#include <filesystem>

#include "admission/json/writer.h"
#include "admission/values/strict_fields.h"
#include "quota/forecast/operators/findings.h"
#include "quota/forecast/operators/operators.h"
#include "server/manifests/paths.h"
#include "server/state_source/shipped.h"
#include "source_folder.h"

namespace allot::forecast_tests::shipped_kinds {

// A row gives only the parts of its object that matter.
Text manifest_of(const WorkloadKind& kind, const Field& parts) {
  return json_object([&](JsonWriter& out) {
    out.member("apiVersion", Text(group_of(kind.described)) + "/v1");
    out.member("kind", kind.kind);
    out.object("metadata", [&] {
      out.member("name", "it");
      out.member("uid", "it");
      for (const auto& [key, value] : parts["metadata"].members()) out.member(key, value);
    });
    out.member("spec", parts["spec"]);
    out.member("status", parts["status"]);
  });
}

void check_row(const WorkloadKind& kind, const Field& row) {
  INFO(kind.kind << ": " << row["rule"].required_text());
  require_only(row, {"rule", "quota", "others", "stored", "object", "uses", "says", "atLeast"});
  OperatorCluster cluster;
  if (row["quota"])
    cluster.store_all(object("v1", "ResourceQuota", "q", "spec: {hard: " + to_json(row["quota"]) + "}"));
  for (const Field other : row["others"].items()) cluster.store_all(to_json(other));
  if (const Field stored = row["stored"])
    cluster.store_all(manifest_of(kind, stored.value()->IsBool() ? row["object"] : stored));

  const Forecast forecast = cluster.forecast(manifest_of(kind, row["object"]));
  INFO(summary(forecast) << "\n" << summary(forecast.steady));
  for (const auto& [key, expected] : row["uses"].members()) {
    INFO(key);
    const Quantity* used = forecast.steady.find(key);
    CHECK((used != nullptr ? *used : Quantity()) == read_quantity(expected));
  }
  CHECK(forecast.findings.size() == (row["says"] ? 1 : 0));
  for (const Text& words : row["says"].strings()) CHECK_THAT(summary(forecast), Catch::Contains(words));
  CHECK(!forecasting::what_may_be_added(forecast).empty() == row["atLeast"].boolean().value_or(false));
}

TEST_CASE("each shipped WorkloadKind gives the answers of its table") {
  const std::filesystem::path folder = source_folder() + "/deploy/chart/files/workload-kinds";
  std::size_t kinds = 0;
  for (const auto& file : std::filesystem::directory_iterator(folder)) {
    if (file.is_directory()) continue;
    ++kinds;
    ObjectPtr kind;
    read_manifests(open_bytes(file.path()), file.path().native(),
                   [&](const Manifest& manifest) { kind = read_manifest_object(manifest, "", {}); });
    const std::filesystem::path table = folder / "cases" / file.path().filename();
    read_document(open_bytes(table), table.native(), [&](const Field& rows) {
      CHECK(rows.items().size() >= 3);
      for (const Field row : rows.items()) check_row(*as<WorkloadKind>(kind), row);
    });
  }
  CHECK(kinds == shipped_workload_kinds().size());
}

TEST_CASE("a kind takes no room if it or its whole group is listed") {
  for (const auto& [group, kind, listed] :
       std::vector<std::tuple<Text, Text, bool>>{{"cert-manager.io", "Certificate", true},
                                                 {"kafka.strimzi.io", "KafkaTopic", true},
                                                 {"kafka.strimzi.io", "Kafka", false},
                                                 {"gateway.networking.k8s.io", "UDPRoute", true},
                                                 {"gateway.networking.k8s.io", "Gateway", false},
                                                 {"constraints.gatekeeper.sh", "K8sRequiredLabels", true},
                                                 {"notgatekeeper.sh", "Anything", false},
                                                 {"example.com", "Certificate", false}}) {
    INFO(kind << "." << group);
    CHECK(takes_no_room(group, kind) == listed);
  }
  for (const auto& kind : shipped_workload_kinds()) CHECK_FALSE(takes_no_room(group_of(kind->described), kind->kind));
}

}  // namespace allot::forecast_tests::shipped_kinds
