#pragma once

#include <set>
#include <string>
#include <vector>

#include "admission/json/field.h"

namespace allot {

// The path of an entry that has no secret. Replicas also forward reviews to it.
inline constexpr std::string_view open_review_path = "/validate";

// What allot's ValidatingWebhookConfiguration holds, as far as it decides what allot writes into it and who may call.
struct StoredConfiguration {
  // The chart sets this while it keeps fixed entries of its own, for an upgrade from 0.2.0 or for the way back.
  static constexpr std::string_view overlap_annotation = "allot.dev/entries-overlap";
  // The paths that allot's entries had until a moment ago, and that an API server may still call.
  static constexpr std::string_view former_paths_annotation = "allot.dev/former-paths";

  std::string uid;
  std::string version;
  bool allows_overlap = false;
  std::vector<std::string> former_paths;

  std::string own_entries;  // As JSON, to tell whether someone has changed them. Empty if there are none.
  std::string own_path;
  std::vector<std::string> other_entries;  // Each as JSON.
  bool has_fixed_entries = false;          // One of the others calls the path that has no secret.
  std::set<std::string> bundles;           // Of all entries, in base64.

  // Every path at which an API server may now send a review.
  std::vector<std::string> paths_in_use() const;
};

// Throws BadInput.
StoredConfiguration read_stored_configuration(const Field& configuration);

}  // namespace allot
