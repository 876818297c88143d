#include "admission/kinds/storage/volume_attachment.h"

namespace allot {

void read_body(const Field& object, const ReadOptions& /*options*/, VolumeAttachment& attachment) {
  const Field spec = object["spec"];
  attachment.attacher = spec["attacher"].text();
  attachment.node_name = spec["nodeName"].text();
  attachment.volume_name = spec["source"]["persistentVolumeName"].text();
}

}  // namespace allot
