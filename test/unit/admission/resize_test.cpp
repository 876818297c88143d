#include <catch2/catch.hpp>

#include "quota/charge/charge.h"

#include "admission/kinds/pods/pod.h"
#include "admission/values/kube_version.h"
#include "reviews.h"

namespace allot::resize_tests {

std::string container(const std::string& name, int cpu) {
  return fmt::format("{{'name':'{}','resources':{{'requests':{{'cpu':'{}'}}}}}}", name, cpu);
}

std::string report(const std::string& name, int allocated, int actual) {
  return fmt::format("{{'name':'{}','allocatedResources':{{'cpu':'{}'}},'resources':{{'requests':{{'cpu':'{}'}}}}}}",
                     name, allocated, actual);
}

TEST_CASE("during a resize a ResourceQuota charges as its Kubernetes does, and a ClusterQuota the most") {
  struct Row {
    std::string rule, spec, status;
    int on_1_36, on_1_37, most;
  };
  const std::string one = "'containers':[" + container("a", 1) + "]";
  const std::string pod_level = "'resources':{'requests':{'cpu':'2'}}," + one;
  const std::string infeasible = "'conditions':[{'type':'PodResizePending','reason':'Infeasible'}],";
  const std::vector<Row> rows{
      {"no resize", one, "'containerStatuses':[" + report("a", 1, 1) + "]", 1, 1, 1},
      {"a shrink that is not yet enforced", one, "'containerStatuses':[" + report("a", 1, 3) + "]", 3, 3, 3},
      {"cpus move between containers", "'containers':[" + container("a", 1) + "," + container("b", 3) + "]",
       "'containerStatuses':[" + report("a", 3, 3) + "," + report("b", 1, 1) + "]", 6, 4, 6},
      {"a plain init container shrinks", one + ",'initContainers':[" + container("i", 1) + "]",
       "'initContainerStatuses':[" + report("i", 4, 4) + "]", 1, 4, 4},
      {"a container that has not started shrinks", one,
       "'containerStatuses':[{'name':'a','allocatedResources':{'cpu':'4'}}]", 1, 4, 4},
      {"an infeasible growth", "'containers':[" + container("a", 9) + "]",
       infeasible + "'containerStatuses':[" + report("a", 2, 2) + "]", 2, 2, 9},
      {"the pod's own request shrinks", pod_level, "'allocatedResources':{'cpu':'5'}", 2, 2, 5},
      {"and is allocated, but not yet enforced", pod_level,
       "'allocatedResources':{'cpu':'2'},'resources':{'requests':{'cpu':'5'}}", 2, 2, 5},
      {"the pod's status has the overhead already", "'overhead':{'cpu':'1'}," + pod_level,
       "'allocatedResources':{'cpu':'3'}", 3, 3, 3},
  };
  for (const Row& row : rows) {
    INFO(row.rule);
    const ObjectPtr object =
        sample::object("pods", "{'metadata':{'name':'p'},'spec':{" + row.spec + "},'status':{" + row.status + "}}");
    const Pod& pod = *as<Pod>(object);
    CHECK(Charge(pod).measure({QuotaKey("cpu"), Meter::Sums::usual}) == Quantity(row.on_1_36));
    CHECK(Charge(pod).measure({QuotaKey("cpu"), Meter::Sums::largest}) == Quantity(row.on_1_37));
    CHECK(*pod.strict_sums().requests.find("cpu") == Quantity(row.most));
    const ObjectPtr shed = pod.shed();
    CHECK(as<Pod>(shed)->strict_sums() == pod.strict_sums());
  }
}

TEST_CASE("a version is read as servers and people write it") {
  for (const char* text : {"1.36", "v1.36.2", "1.36+", "v1.36.0-eks-1"}) CHECK(parse_minor_version(text) == 36);
  for (const char* text : {"", "36", "2.1", "1.", "1.x", "1.-3", "latest"}) CHECK_FALSE(parse_minor_version(text));
}

}  // namespace allot::resize_tests
