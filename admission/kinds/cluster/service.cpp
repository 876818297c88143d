#include "admission/kinds/cluster/service.h"

namespace allot {

void read_body(const Field& object, const ReadOptions& /*options*/, Service& service) {
  const Field spec = object["spec"];
  if (!spec) spec.fail("is required");
  const std::string_view type = spec["type"].text();
  if (type != "ExternalName" && spec["selector"].members().size() > 0)
    service.endpoint_slices =
        spec["ipFamilies"].items().size() > 1 || spec["ipFamilyPolicy"].text() == "RequireDualStack" ? 2 : 1;
  service.load_balancer = type == "LoadBalancer";
  if (!service.load_balancer && type != "NodePort") return;
  // A load balancer that allocates no node ports still takes those that it names.
  const bool allocates = !service.load_balancer || spec["allocateLoadBalancerNodePorts"].boolean().value_or(true);
  for (const Field port : spec["ports"].items())
    if (port["nodePort"].integer().value_or(0) != 0 || allocates) ++service.node_ports;
}

}  // namespace allot
