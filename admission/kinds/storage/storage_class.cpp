#include "admission/kinds/storage/storage_class.h"

namespace allot {

void read_body(const Field& object, const ReadOptions& options, StorageClass& storage_class) {
  const Field annotations = object["metadata"]["annotations"];
  storage_class.provisioner = object["provisioner"].text();
  storage_class.is_default = annotations["storageclass.kubernetes.io/is-default-class"].text() == "true" ||
                             annotations["storageclass.beta.kubernetes.io/is-default-class"].text() == "true";
  storage_class.created = read_timestamp(object["metadata"]["creationTimestamp"]).value_or(options.now);
}

}  // namespace allot
