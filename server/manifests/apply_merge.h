#pragma once

#include <initializer_list>
#include <optional>
#include <string>

#include "admission/json/field.h"

namespace allot {

inline constexpr std::string_view last_applied_annotation = "kubectl.kubernetes.io/last-applied-configuration";

// The entry of managedFields by which the object is applied: kubectl's, Helm's or a GitOps tool's, else the only one
// that applies. With `by_helm`, Helm's comes first.
std::optional<Field> find_applier(const Field& metadata, bool by_helm);

// How `stored` was last applied, and whether that manifest had the field at `path`. Both are false with no record.
struct LastApplied {
  bool is_server_side = false;
  bool has_field = false;
};
LastApplied last_applied(const Field& stored, std::initializer_list<std::string_view> path, bool by_helm);

// What `kubectl apply` of `manifest` would make of `stored`, as JSON. What others have set stays, and what the last
// manifest had and this one lacks goes. Nothing if `stored` has no record of the last manifest.
// Custom kinds have no keyed lists. Throws BadInput.
std::optional<std::string> merge_applied(const Field& manifest, const Field& stored, bool is_custom, bool by_helm);

// `manifest` with what the API server carries over in any update: a status, and a Service's node ports.
std::string carry_over(const Field& manifest, const Field& stored);

}  // namespace allot
