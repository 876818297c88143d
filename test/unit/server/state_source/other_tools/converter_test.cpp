// The shapes of conversions. test/e2e/commands/test_convert.py has the verdicts that they give.

#include "server/state_source/other_tools/converter.h"

#include <algorithm>
#include <catch2/catch.hpp>

#include "server/manifests/manifests.h"

namespace allot {
namespace {

// "name spec" for each ClusterQuota, with single quotes.
std::vector<std::string> converted(const std::string& yaml, std::set<std::string> taken_names = {}) {
  Converter converter;
  read_manifests(bytes_of(yaml), "test",
                 [&](const Manifest& one) { converter.take(one.group(), one.kind, one.object, "default"); });
  std::vector<std::string> lines;
  for (const Conversion& conversion : converter.convert(std::move(taken_names)))
    for (const ConvertedQuota& quota : conversion.quotas) {
      lines.push_back(quota.name + " " + json_object([&](JsonWriter& out) { write_spec_members(out, quota); }));
      std::replace(lines.back().begin(), lines.back().end(), '"', '\'');
    }
  return lines;
}

}  // namespace

TEST_CASE("a Tenant's counts and plain items become one ClusterQuota, and a repeated key another") {
  const std::string tenant = R"(
apiVersion: capsule.clastix.io/v1beta2
kind: Tenant
metadata: {name: oil, annotations: {quota.resources.capsule.clastix.io/mysqls.db.example.com_v1: "3"}}
spec:
  namespaceOptions: {quota: 2}
  resourceQuotas: {items: [{hard: {pods: 5}}, {hard: {pods: 4}}]})";
  const std::string selector = "{'namespaceSelector':{'matchLabels':{'capsule.clastix.io/tenant':'oil'}},";
  CHECK(converted(tenant) ==
        std::vector{"oil " + selector + "'hard':{'count/mysqls.db.example.com':'3','count/namespaces':'2','pods':'5'}}",
                    "oil-1 " + selector + "'hard':{'pods':'4'}}"});
  CHECK_THAT(converted(tenant, {"oil"}).at(0), Catch::StartsWith("oil-capsule "));
}

TEST_CASE("a pool's status gives its claims, and a namespace without one is capped only by the total") {
  CHECK(converted(R"(
apiVersion: capsule.clastix.io/v1beta2
kind: ResourcePool
metadata: {name: pool}
spec: {selectors: [{matchLabels: {}}], quota: {hard: {pods: 9, services: 9}}}
status: {claims: {web: [{name: a, claims: {pods: 1}}, {name: b, claims: {pods: 2}}]}})") ==
        std::vector<std::string>{
            "pool {'namespaceSelector':{},'hard':{'pods':'9','services':'9'},'perLabel':[{'namespace':"
            "'kubernetes.io/metadata.name','hard':{'pods':'9'},'overrides':{'web':{'pods':'3'}}}]}"});
}

TEST_CASE("copies of one ClusterResourceQuota give one ClusterQuota") {
  const auto copy_in = [](const std::string& ns) {
    return "---\n{apiVersion: quota.openshift.io/v1, kind: AppliedClusterResourceQuota, metadata: {name: q, "
           "namespace: " +
           ns + "}, spec: {selector: {annotations: {owner: ann}}, quota: {hard: {pods: 1}}}}\n";
  };
  CHECK(converted(copy_in("a") + copy_in("b")) ==
        std::vector<std::string>{"q {'namespaceSelector':{'matchExpressions':[{'key':'kubernetes.io/metadata.name',"
                                 "'operator':'In','values':['a','b']}]},'hard':{'pods':'1'}}"});
}

}  // namespace allot
