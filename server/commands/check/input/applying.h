#pragma once

#include <set>
#include <string>

#include "server/commands/check/input/entry.h"

namespace allot {

// What the API server makes of a manifest before admission. Each function adds its refusals to the entry.

struct StoredVersion {
  const Object& object;
  Field json;
  bool by_helm;
  KubeVersion version;
  const std::set<std::string>& fixed_classes;  // The StorageClasses whose claims cannot grow.
};

// For an object that is new, or that takes the place of the stored one.
void check_new_object(Entry& entry, const Field& manifest, KubeVersion version);

// Merges the manifest with the stored object, and reads the entry's object from the result. Throws BadInput.
void apply_over_stored(Entry& entry, const Field& manifest, const StoredVersion& stored, const ReadOptions& options);

}  // namespace allot
