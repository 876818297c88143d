#pragma once

#include <string>
#include <vector>

#include "server/state_source/source.h"

namespace allot {

// Puts every object of these files and folders into the judge's state, with the API's defaults. One that names no
// namespace goes to `default`. Throws BadInput("file:line: cause").
LoadedSource load_files(const std::vector<std::string>& paths, const SourceScope& scope, Judge& judge, WallTime now);

// The file that --quota-config names. Nothing is limited if `path` is empty. Throws as `load_files` does.
std::vector<LimitedResource> load_quota_configuration(const std::string& path);

// The WorkloadKind for a resource, or for a kind whose resource is not known yet. Planned ones come first.
const WorkloadKind* find_description(const SourceScope& scope, const Judge& judge, std::string_view resource);
const WorkloadKind* find_description(const SourceScope& scope, const Judge& judge, std::string_view group,
                                     std::string_view kind);

}  // namespace allot
