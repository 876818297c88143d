#include "admission/kinds/storage/claim.h"

#include <algorithm>

namespace allot {

std::shared_ptr<Object> Claim::shed() const {
  auto kept = std::make_shared<Claim>(*this);
  kept->requests = requests.only([](std::string_view key) { return key == "storage"; });
  return kept;
}

void read_body(const Field& object, const ReadOptions& /*options*/, Claim& claim) {
  const Field spec = object["spec"];
  const Field status = object["status"];
  const Field annotation = object["metadata"]["annotations"]["volume.beta.kubernetes.io/storage-class"];
  if (const Field name = annotation ? annotation : spec["storageClassName"])
    claim.storage_class = name.text().substr(0, max_name_bytes + 1);
  claim.requests = read_resource_list(spec["resources"]["requests"]);
  const Quantity* request = claim.requests.find("storage");
  if (request == nullptr) spec["resources"]["requests"]["storage"].fail("is required");
  claim.storage = std::max(*request, read_quantity(status["allocatedResources"]["storage"]));
  claim.storage.round_up_to_unit();
  claim.volume_name = spec["volumeName"].text().substr(0, max_name_bytes + 1);
  for (const Field& name : {spec["volumeAttributesClassName"], status["currentVolumeAttributesClassName"],
                            status["modifyVolumeStatus"]["targetVolumeAttributesClassName"]})
    if (!name.text().empty()) claim.attributes_classes.push_back(name.string());
}

}  // namespace allot
