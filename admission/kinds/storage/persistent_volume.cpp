#include "admission/kinds/storage/persistent_volume.h"

namespace allot {

void read_body(const Field& object, const ReadOptions& /*options*/, PersistentVolume& volume) {
  if (const Field csi = object["spec"]["csi"]) {
    volume.disk = Disk{csi["driver"].string(), csi["volumeHandle"].string()};
  } else {
    volume.disk = read_in_tree_disk(object["spec"], read_labels(object["metadata"]["labels"]));
  }
}

}  // namespace allot
