#pragma once

#include <initializer_list>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "server/state_source/other_tools/converter.h"

namespace allot {

// The conversion of each kind: see OtherKind.
void convert_cluster_resource_quota(const OtherObject& object, Conversion& conversion);
void convert_hierarchical_quota(const OtherObject& object, Conversion& conversion);
void convert_profile(const OtherObject& object, Conversion& conversion);
void convert_tenant(const OtherObject& object, Conversion& conversion);
void convert_global_quota(const OtherObject& object, Conversion& conversion);
void convert_resource_pool(const OtherObject& object, Conversion& conversion);
void convert_pool_claim(const OtherObject& object, Conversion& conversion);
void convert_custom_quota(const OtherObject& object, Conversion& conversion);
void convert_project(const OtherObject& object, Conversion& conversion);

// What those share.

// The paths of the members of `object` that are set and are not `known`.
std::vector<std::string> other_fields(const Field& object, std::string_view path,
                                      std::initializer_list<std::string_view> known);
// Names such members as lost, since any of them might be a limit.
void lose_other_fields(const Field& object, std::string_view path, std::initializer_list<std::string_view> known,
                       Conversion& conversion);

// Reads the spec of a ResourceQuota, which stands at `path`.
ConvertedQuota read_quota_spec(const Field& spec, std::string_view path, std::string name, LabelSelector selector,
                               Conversion& conversion);

LabelSelector select_label(std::string key, std::string value);

// For a choice of namespaces that no label selector can say: the `members` that it has now, by name. `choice` is such
// as "annotations". Nothing if there are none.
std::optional<LabelSelector> select_present_members(const std::set<std::string>& members, std::string_view choice,
                                                    const Converter& others, Conversion& conversion);

}  // namespace allot
