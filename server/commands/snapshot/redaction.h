#pragma once

#include <set>
#include <string>

#include "admission/policy/workload_kind.h"
#include "server/state_source/source.h"

namespace allot {

// Makes of a stored object what a snapshot may hold: all that `check` reads, and no secret in the clear.
class Redaction {
 public:
  // The annotations that an Injector reads keep their values.
  void allow_annotations_of(const Object& injector);

  // `described_by` is null but for a custom workload.
  std::string redact(const StoredManifest& stored, const WorkloadKind* described_by) const;

 private:
  class Writer;
  std::set<std::string, std::less<>> clear_annotations_;
};

}  // namespace allot
