#pragma once

#include <cstdint>
#include <string>

#include "admission/json/field.h"

namespace allot {

// Tells pod templates apart. A template as typed and the same one as the API server stores it have one revision.
struct Revision {
  std::uint64_t content = 0;
  std::uint64_t restart = 0;  // The mark of `kubectl rollout restart`, which `kubectl apply` leaves in place.

  bool operator==(const Revision&) const = default;
};

// A snapshot holds this in place of text that may be secret. It gives a template the same revision, and has only 20
// bits of the text's hash.
std::string disguise(std::string_view text);
// Whether the text under this key, or in a map or list under it, is disguised.
bool may_be_secret(std::string_view key);

// What the pod's own `resources` add to the `content` of a template's revision.
std::uint64_t pod_level_part_of_revision(const Field& pod_template);

// All zero if `pod_template` is absent.
Revision read_revision(const Field& pod_template);

}  // namespace allot
