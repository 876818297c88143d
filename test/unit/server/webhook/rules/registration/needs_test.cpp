#include "server/webhook/rules/registration/needs.h"

#include <catch2/catch.hpp>

#include "reviews.h"

using namespace allot;

namespace {

using Names = std::set<std::string>;

void store_quota(StoredQuotas& stored, std::string_view resource, const std::string& name, const std::string& spec) {
  const ObjectPtr object =
      sample::object(resource, fmt::format("{{'metadata':{{'name':'{}'}},'spec':{}}}", name, spec));
  const auto* quota = as<Quota>(object);
  stored[quota->ref()] = {object, quota};
}

const Names all_watched{"pods", "services", "configmaps", "secrets", "resourceclaims.resource.k8s.io"};

}  // namespace

TEST_CASE("a tree needs what its root and its attached shares read") {
  StoredQuotas stored;
  store_quota(stored, Quota::cluster_resource_name, "open",
              "{'namespaceSelector':{'matchLabels':{'team':'x'}},'sharesFrom':'a','hard':{'requests.a.io/gpu':1}}");
  store_quota(stored, Quota::cluster_resource_name, "whole",
              "{'namespaceSelector':{},'mode':'warn','hard':{'services':1,'secrets':1,'count/a.example.io':1}}");
  for (const std::string parent : {"open", "whole"})
    store_quota(stored, Quota::share_resource_name, parent,
                fmt::format("{{'parent':{{'kind':'ClusterQuota','name':'{0}'}},'hard':{{'configmaps':1}},"
                            "'namespaceSelector':{{'matchLabels':{{'of-{0}':'x'}}}}}}",
                            parent));

  const PolicyNeeds needs =
      find_needs(stored, {.counted = {{"configmaps", "resourceclaims.resource.k8s.io", "a.example.io"}}}, all_watched);
  CHECK(needs.guarded_labels == Names{"of-open", "team"});
  REQUIRE(needs.quotas.size() == 2);
  CHECK(needs.quotas[0].resources == Names{"configmaps", "pods", "resourceclaims.resource.k8s.io"});
  CHECK(needs.quotas[0].has_leads);
  CHECK(needs.quotas[1].resources == Names{"services"});
  CHECK(needs.quotas[1].mode == Mode::warn);
  CHECK_FALSE(needs.quotas[1].has_leads);
}

TEST_CASE("ResourceQuotas need entries only where allot stands in for the plugin, and limited resources always") {
  StoredQuotas stored;
  store_quota(stored, Quota::resource_name, "q", "{'hard':{'secrets':1}}");
  CHECK(find_needs(stored, {.enforce_resource_quota = false}, all_watched).quotas.empty());
  const PolicyNeeds needs = find_needs(stored, {.limited = {{"pods"}}}, all_watched);
  CHECK(needs.quotas.at(0).resources == Names{"pods", "secrets"});
  CHECK(needs.quotas.at(0).namespaces == LabelSelector());
}
