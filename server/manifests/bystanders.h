#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "server/manifests/manifests.h"

namespace allot {

// Files that lie among manifests, and that no cluster stores.

// Kustomize's own files and all that they name as patches or data, each with the folder that would render it.
using Kustomized = std::map<std::filesystem::path, std::string>;
bool is_kustomization(const std::filesystem::path& file);
void add_kustomized(const std::filesystem::path& kustomization, Kustomized& files);

// For a file whose first document could not be read as a manifest: whether it was meant as one. Throws BadInput if it
// is not even text.
bool is_meant_as_manifest(const std::string& path);

// A document with an apiVersion and a kind that configures some tool.
bool is_tool_configuration(const Manifest& manifest);

}  // namespace allot
