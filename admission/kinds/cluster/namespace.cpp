#include "admission/kinds/cluster/namespace.h"

namespace allot {

void read_body(const Field& object, const ReadOptions& /*options*/, Namespace& ns) {
  ns.labels = read_labels(object["metadata"]["labels"]);
  ns.annotations = read_short_entries(object["metadata"]["annotations"]);
  set_label(ns.labels, Namespace::name_label, ns.name);
}

}  // namespace allot
