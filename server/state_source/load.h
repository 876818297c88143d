#pragma once

#include <string>
#include <vector>

#include "server/judge/judge.h"

namespace allot {

struct Catalog;

// Puts every object of these files and folders into `state`, with the API's defaults. One that names no namespace
// goes to `default`. Throws BadInput("file:line: cause").
void load_state(const std::vector<std::string>& paths, Judge& judge, WallTime now);
// Also leaves in `catalog` the definitions and classes that it met.
void load_state(const std::vector<std::string>& paths, State& state, WallTime now, Catalog& catalog);

// The file that --quota-config names. Nothing is limited if `path` is empty. Throws as `load_state` does.
std::vector<LimitedResource> load_quota_configuration(const std::string& path);

}  // namespace allot
