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

TEST_CASE("each field of a level brings the writes that it can refuse, on a root and on a share") {
  struct Row {
    std::string fields;
    Names resources;
    Names pod_labels;
    Names namespace_labels;
    bool counts_namespaces = false;
    bool judges_pod_deletes = false;
    bool only_on_root = false;
  };
  const std::vector<Row> rows{
      {.fields = "'hard':{'pods':1}", .resources = {"pods"}},
      {.fields = "'hard':{'pods':1},'podSelector':{'matchLabels':{'a':'x'},"
                 "'matchExpressions':[{'key':'b','operator':'DoesNotExist'}]}",
       .resources = {"pods"},
       .pod_labels = {"a", "b"},
       .only_on_root = true},
      {.fields = "'perLabel':[{'pod':'user','hard':{'pods':1}}]", .resources = {"pods"}, .pod_labels = {"user"}},
      {.fields = "'perLabel':[{'namespace':'owner','hard':{'configmaps':1}}]",
       .resources = {"configmaps"},
       .namespace_labels = {"owner"}},
      {.fields = "'perLabel':[{'namespace':'owner','hard':{'count/namespaces':1}}]",
       .namespace_labels = {"owner"},
       .counts_namespaces = true},
      {.fields = "'hard':{'count/namespaces':1}", .counts_namespaces = true},
      {.fields = "'hard':{'services':4},'reserve':{'amounts':{'services':'25%'}}", .resources = {"services"}},
      {.fields = "'hard':{'unit.allot.dev/c':1},"
                 "'units':{'c':[{'key':'services','weight':1},{'key':'requests.a.io/gpu','weight':1}]}",
       .resources = {"pods", "resourceclaims.resource.k8s.io", "services"},
       .only_on_root = true},
      {.fields = "'hours':{'hard':{'requests.cpu':1}}", .resources = {"pods"}, .judges_pod_deletes = true},
  };
  const std::string members = "'namespaceSelector':{},";
  for (const Row& row : rows)
    for (const bool on_share : {false, true}) {
      if (on_share && row.only_on_root) continue;
      INFO(row.fields << (on_share ? " on a share" : ""));
      StoredQuotas stored;
      store_quota(stored, Quota::cluster_resource_name, "root",
                  "{" + members + "'sharesFrom':'a'," + (on_share ? "'hard':{}" : row.fields) + "}");
      if (on_share)
        store_quota(stored, Quota::share_resource_name, "share",
                    "{" + members + "'parent':{'kind':'ClusterQuota','name':'root'}," + row.fields + "}");
      const PolicyNeeds needs = find_needs(stored, {}, all_watched);
      REQUIRE(needs.quotas.size() == 1);
      CHECK(needs.quotas[0].resources == row.resources);
      CHECK(needs.quotas[0].pod_labels == row.pod_labels);
      CHECK(needs.guarded_labels == row.namespace_labels);
      CHECK(needs.quotas[0].counts_namespaces == row.counts_namespaces);
      CHECK(needs.quotas[0].judges_pod_deletes == row.judges_pod_deletes);
    }
}

TEST_CASE("ResourceQuotas need entries only where allot stands in for the plugin, and limited resources always") {
  StoredQuotas stored;
  store_quota(stored, Quota::resource_name, "q", "{'hard':{'secrets':1}}");
  CHECK(find_needs(stored, {.enforce_resource_quota = false}, all_watched).quotas.empty());
  const PolicyNeeds needs = find_needs(stored, {.limited = {{"pods"}}}, all_watched);
  CHECK(needs.quotas.at(0).resources == Names{"pods", "secrets"});
  CHECK(needs.quotas.at(0).namespaces == LabelSelector());
}
