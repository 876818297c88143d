#include "checking.h"

namespace allot::checking {
namespace {

std::string openshift_template(const std::string& parameters, const std::string& objects) {
  return object("template.openshift.io/v1", "Template", "t",
                "parameters: [" + parameters + "], objects: [" + objects + "]");
}

std::string annotated_pods(const std::string& annotations) {
  return object("apps/v1", "Deployment", "d",
                "spec: {template: {metadata: {annotations: {" + annotations + "}}, spec: {" + containers("1") + "}}}");
}

}  // namespace

TEST_CASE("what is not judged is named in a note, and fails a strict check") {
  struct Row {
    std::string manifest, note;
  };
  const Row rows[] = {
      {object("x.io/v1", "Cache", "d", "spec: {}"), "pass --accept-kind Cache.x.io if"},
      {object("argoproj.io/v1alpha1", "Application", "d", "spec: {}"), "`argocd app manifests d`"},
      {object("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "d", R"(spec: {path: "a b; it's"})"),
       R"(`flux build kustomization d --path 'a b; it'\''s'`)"},
      {object("helm.toolkit.fluxcd.io/v2", "HelmRelease", "d", "spec: {chart: {spec: {chart: redis, version: 1.2.3}}}"),
       "`helm template d redis --repo URL --version 1.2.3 --values VALUES`"},
      {annotated_pods("vault.hashicorp.com/agent-inject: 'true'"), "Pass --injector vault."},
      {annotated_pods("dapr.io/enabled: 'true'"), "the containers of Dapr"},
      {openshift_template("{name: N, required: true}",
                          "{apiVersion: apps/v1, kind: Deployment, metadata: {name: d}, spec: {replicas: '${{N}}'}}"),
       "a variable stands where"},
  };
  for (const Row& row : rows) {
    INFO(row.manifest);
    const Report lenient = check(quota("pods: 9"), row.manifest);
    CHECK(lenient.findings.empty());
    CHECK_THAT(join(lenient.notes, " "), Catch::Contains(row.note));
    CHECK(rules(check(quota("pods: 9"), row.manifest, {.strict = true})) == Lines{"d: not-judged"});
  }
}

TEST_CASE("a strict check passes what is judged or known to take no room") {
  const auto passes = [](const std::string& manifest, CheckOptions options = {}) {
    options.strict = true;
    return check(quota("pods: 9"), manifest, options).findings.empty();
  };
  CHECK(passes(object("kafka.strimzi.io/v1beta2", "KafkaTopic", "t", "spec: {replicas: 3}")));
  CHECK(passes(annotated_pods("dapr.io/enabled: 'false'")));
  CHECK(passes(annotated_pods("vault.hashicorp.com/agent-inject: 'true'"), {.source = {.injectors = {"vault"}}}));
  const std::string cache = object("x.io/v1", "Cache", "c", "spec: {}");
  for (const auto* kind : {"Cache", "cache.x.io", "*.x.io"}) CHECK(passes(cache, {.accepted_kinds = {kind}}));
  for (const auto* kind : {"Cache.y.io", "*.io", "Queue"}) CHECK(!passes(cache, {.accepted_kinds = {kind}}));
  CHECK(passes(with("annotations", "allot.dev/ignore: not-judged", cache)));
  CHECK(!passes(object("apps/v1", "DaemonSet", "d", "spec: {template: {spec: {" + containers("1") + "}}}")));
}

TEST_CASE("a Template is read with its parameters' defaults") {
  const std::string workload =
      "{apiVersion: apps/v1, kind: Deployment, metadata: {name: '${NAME}-api${SUFFIX}'}, spec: {replicas: "
      "'${{COUNT}}', "
      "template: {spec: {containers: [{name: c, image: '${IMAGE}', resources: {requests: {cpu: '${CPU}m'}}}]}}}}";
  const std::string parameters =
      "{name: NAME, value: shop}, {name: SUFFIX}, {name: COUNT, value: '5'}, {name: CPU, value: '500'}, {name: IMAGE, "
      "required: true}";
  const Report report = check(quota("cpu: 2"), openshift_template(parameters, workload));
  CHECK_THAT(findings(report).at(0), Catch::StartsWith("shop-api: 4 of 5 replicas fit"));

  std::string many;
  for (int count = 0; count < 40; ++count) many += "${BIG}";
  CHECK_THROWS_WITH(
      check("", openshift_template("{name: BIG, value: " + std::string(1 << 20, 'x') + "}", "{a: '" + many + "'}")),
      Catch::Contains("expand to more than the limit of 32 MiB"));
}

TEST_CASE("a count of a custom kind in the singular is caught") {
  const std::string definition = object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "mice.x.io",
                                        "spec: {group: x.io, scope: Namespaced, names: {kind: Mouse, plural: mice}}");
  const Lines advice{
      "q: count/mouse.x.io limits nothing, since it names the kind in the singular. Write count/mice.x.io."};
  CHECK(findings(check(definition, quota("count/mouse.x.io: 1")), Severity::warning) == advice);
  CHECK(findings(check("", quota("count/mouse.x.io: 1") + definition), Severity::warning) == advice);
  CHECK(check(definition, quota("count/mice.x.io: 1")).findings.empty());
}

}  // namespace allot::checking
