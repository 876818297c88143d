#include "server/manifests/apply_merge.h"

#include <catch2/catch.hpp>

#include "admission/json/parser.h"
#include "admission/json/writer.h"
#include "server/manifests/manifests.h"

namespace allot::apply_merge_test {
namespace {

std::string json_of(const std::string& yaml) {
  std::string json;
  read_document(bytes_of(yaml), "test", [&](const Field& document) { json = to_json(document); });
  return json;
}

std::string applied_before(const std::string& spec) {
  return "annotations: {" + std::string(last_applied_annotation) + ": '" + json_of("spec: " + spec) + "'}";
}

std::string manager(const std::string& name, const std::string& operation, const std::string& spec) {
  return "{manager: " + name + ", operation: " + operation + ", fieldsV1: {'f:spec': " + spec + "}}";
}

std::string managed_by(const std::string& managers) { return "managedFields: [" + managers + "]"; }

std::optional<std::string> merged(const std::string& metadata, const std::string& stored, const std::string& wanted,
                                  bool is_custom = false, bool by_helm = false) {
  JsonParser manifests;
  JsonParser objects(JsonParser::ManagedFields::keep);
  const std::string manifest = json_of("spec: " + wanted);
  const std::string object = json_of("{metadata: {" + metadata + "}, spec: " + stored + "}");
  const auto result = merge_applied(manifests.parse(manifest), objects.parse(object), is_custom, by_helm);
  return result ? std::optional(to_json(objects.parse(*result)["spec"])) : std::nullopt;
}

}  // namespace

TEST_CASE("a manifest is merged by the record of the last one") {
  const std::string owns_a = "{'f:a': {}}";
  const std::string owns_x = R"({'f:containers': {'k:{"name":"x"}': {.: {}, 'f:name': {}}}})";
  const std::string xy = "{containers: [{name: x, a: 1}, {name: z}]}";
  struct Row {
    std::string rule, metadata, stored, wanted, expected;
  };
  const Row rows[] = {
      {"what others set stays", applied_before("{a: 1}"), "{a: 1, b: 2}", "{a: 3}", "{a: 3, b: 2}"},
      {"what the manifest dropped goes", applied_before("{a: 1}"), "{a: 5, b: 2}", "{}", "{b: 2}"},
      {"and all that is below it", applied_before("{a: {b: 1}}"), "{a: {b: 1, c: 2}}", "{}", "{}"},
      {"null removes", applied_before("{}"), "{a: 1}", "{a: null}", "{}"},
      {"containers go by name", applied_before("{containers: [{name: x}]}"), xy, "{containers: [{name: x, b: 2}]}",
       "{containers: [{name: x, b: 2, a: 1}, {name: z}]}"},
      {"a dropped container goes", applied_before("{containers: [{name: x}]}"), xy, "{containers: [{name: w}]}",
       "{containers: [{name: w}, {name: z}]}"},
      {"other lists are replaced", applied_before("{}"), "{tolerations: [{key: a}]}", "{tolerations: [{key: b}]}",
       "{tolerations: [{key: b}]}"},
      {"an applier's field goes", managed_by(manager("kubectl", "Apply", owns_a)), "{a: 1, b: 2}", "{}", "{b: 2}"},
      {"but not others' fields below it", managed_by(manager("kubectl", "Apply", "{'f:a': {'f:b': {}}}")),
       "{a: {b: 1, c: 2}}", "{}", "{a: {c: 2}}"},
      {"nor one that it shares", managed_by(manager("kubectl", "Apply", owns_a) + ", " + manager("o", "Apply", owns_a)),
       "{a: 1}", "{}", "{a: 1}"},
      {"an applier's container goes", managed_by(manager("kubectl", "Apply", owns_x)), xy, "{containers: []}",
       "{containers: [{name: z}]}"},
      {"unless it is shared", managed_by(manager("kubectl", "Apply", owns_x) + ", " + manager("o", "Apply", owns_x)),
       xy, "{containers: []}", xy},
      {"Helm 3 heeds no other manager",
       managed_by(manager("helm", "Update", owns_a) + ", " + manager("o", "Apply", owns_a)), "{a: 1}", "{}", "{}"},
  };
  for (const Row& row : rows) {
    INFO(row.rule);
    CHECK(merged(row.metadata, row.stored, row.wanted).value() == json_of(row.expected));
  }
  CHECK(merged(applied_before("{}"), xy, "{containers: []}", true).value() == json_of("{containers: []}"));

  const std::string both = applied_before("{b: 2}") + ", " + managed_by(manager("helm", "Apply", owns_a));
  CHECK(merged(both, "{a: 1, b: 2}", "{}").value() == json_of("{a: 1}"));
  CHECK(merged(both, "{a: 1, b: 2}", "{}", false, true).value() == json_of("{b: 2}"));

  CHECK_FALSE(merged(managed_by(manager("kubectl-create", "Update", owns_a)), "{a: 1}", "{}"));
  CHECK_FALSE(merged(managed_by(manager("p", "Apply", owns_a) + ", " + manager("q", "Apply", owns_a)), "{a: 1}", "{}"));
}

}  // namespace allot::apply_merge_test
