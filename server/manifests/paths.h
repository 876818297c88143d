#pragma once

#include <string>
#include <vector>

#include "server/manifests/manifests.h"

namespace allot {

// A file or a pipe; "-" is standard input. Throws BadInput, as does the result.
ByteSource open_bytes(const std::string& path);

// Reads files, pipes, "-" and folders. Of a folder it takes every .yaml, .yml and .json file at any depth, in the
// order of names, but nothing hidden. A file that two paths lead to is read once.
void read_manifest_paths(const std::vector<std::string>& paths, const ManifestVisitor& visit);

}  // namespace allot
