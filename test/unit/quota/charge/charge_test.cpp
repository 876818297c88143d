#include "quota/charge/charge.h"

#include <catch2/catch.hpp>

#include "reviews.h"

namespace allot::charge_test {

using namespace sample;

// Each differs from the first of its resource in one thing that quotas read. A new field of a charge needs a row here.
std::vector<ObjectPtr> samples() {
  std::vector<ObjectPtr> all;
  const auto pod_with = [&](const std::string& metadata, const std::string& spec, const std::string& cpu = "1",
                            const std::string& status = "") {
    all.push_back(
        object("pods", fmt::format("{{'metadata':{{{}'name':'p'}},'spec':{{{}'containers':[{{'name':'c','resources':"
                                   "{{'requests':{{'cpu':'{}'}}}}}}]}},'status':{{{}}}}}",
                                   metadata, spec, cpu, status)));
  };
  pod_with("", "");
  pod_with("", "", "2");
  pod_with("", "", "0");
  pod_with("", "", "1", "'phase':'Failed'");
  pod_with("'labels':{'user':'ann'},", "");
  pod_with("'annotations':{'allot.dev/group-size':'2'},", "");
  for (const std::string spec :
       {"'priorityClassName':'high',", "'activeDeadlineSeconds':5,", "'nodeName':'n',",
        "'terminationGracePeriodSeconds':5,", "'nodeSelector':{'gpu':'t4'},",
        "'affinity':{'podAffinity':{'requiredDuringSchedulingIgnoredDuringExecution':[{'namespaces':['b']}]}},"})
    pod_with("", spec);
  all.push_back(all.front()->shed());
  for (const std::string spec : {"'resources':{'requests':{'storage':'1'}}", "'resources':{'requests':{'storage':'2'}}",
                                 "'resources':{'requests':{'storage':'1'}},'storageClassName':'gold'",
                                 "'resources':{'requests':{'storage':'1'}},'volumeAttributesClassName':'fast'"})
    all.push_back(object("persistentvolumeclaims", "{'metadata':{'name':'c'},'spec':{" + spec + "}}"));
  for (const std::string type : {"ClusterIP", "NodePort", "LoadBalancer"})
    all.push_back(object("services", "{'metadata':{'name':'s'},'spec':{'type':'" + type + "','ports':[{'port':80}]}}"));
  for (const std::string labels : {"", "'team':'x'"}) all.push_back(team_namespace("n", labels));
  return all;
}

TEST_CASE("charges that differ compare unequal, and each comes back whole from its stored form") {
  const std::vector<ObjectPtr> all = samples();
  for (const ObjectPtr& one : all) {
    const Charge charge(*one);
    const std::string stored = json_object([&](JsonWriter& out) { charge.write(out); });
    INFO(stored);
    CHECK(Charge(one->resource, JsonParser().parse(stored)) == charge);
    CHECK(std::count_if(all.begin(), all.end(), [&](const ObjectPtr& other) { return Charge(*other) == charge; }) == 1);
  }
}

TEST_CASE("a maximum uses no less than either charge under any key") {
  int compared = 0;
  for (const ObjectPtr& one : samples())
    for (const ObjectPtr& other : samples())
      if (const auto both = Charge(*one).maximum(*other); both && one->resource == other->resource)
        for (const StandardKey& key : standard_keys()) {
          const Meter meter{QuotaKey(key.text)};
          if (both->measure(meter) < std::max(Charge(*one).measure(meter), Charge(*other).measure(meter)))
            FAIL(key.text);
          ++compared;
        }
  CHECK(compared > 500);
}

TEST_CASE("keys are equal if they mean the same") {
  const auto [left, right, are_equal] = GENERATE(table<std::string, std::string, bool>({
      {"cpu", "requests.cpu", true},
      {"cpu", "limits.cpu", false},
      {"secrets", "count/secrets", true},
      {"pods", "count/pods", false},
      {"hugepages-2Mi", "requests.hugepages-2Mi", true},
      {"x.io/gpu", "requests.x.io/gpu", false},
      {"a.pool.allot.dev/cpu", "a.pool.allot.dev/requests.cpu", true},
      {"a.pool.allot.dev/cpu", "cpu", false},
  }));
  CHECK((QuotaKey(left) == QuotaKey(right)) == are_equal);
}

}  // namespace allot::charge_test
