#include "admission/objects/cluster_objects.h"

namespace allot {

void read_body(const Field& object, const ReadOptions& /*options*/, Namespace& ns) {
  ns.labels = read_labels(object["metadata"]["labels"]);
  set_label(ns.labels, Namespace::name_label, ns.name);
}

void read_body(const Field& object, const ReadOptions& /*options*/, Node& node) {
  node.labels = read_labels(object["metadata"]["labels"]);
  for (const Field taint : object["spec"]["taints"].items())
    node.taints.push_back({taint["key"].string(), taint["value"].string(), taint["effect"].string()});
  const Field status = object["status"];
  node.volume_limits = read_resource_list(status["allocatable"] ? status["allocatable"] : status["capacity"])
                           .only([](std::string_view name) { return name.starts_with(Node::volume_limit_prefix); });
}

}  // namespace allot
