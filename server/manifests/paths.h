#pragma once

#include <string>
#include <vector>

#include "server/manifests/manifests.h"

namespace allot {

struct Skipped {
  std::string path;
  std::string why;  // Such as "no manifest". The same for files that go together.
};

// A file or a pipe; "-" is standard input. Throws BadInput, as does the result.
ByteSource open_bytes(const std::string& path);

// Reads files, pipes, "-" and folders. Of a folder it takes every .yaml, .yml and .json file at any depth, in the
// order of names, but nothing hidden. A file that two paths lead to is read once.
// What is no manifest is skipped there, and returned. A path is left out if a pattern of `excluded` matches it, or the
// part below a folder that was given, or its last name.
std::vector<Skipped> read_manifest_paths(const std::vector<std::string>& paths, const ManifestVisitor& visit,
                                         const std::vector<std::string>& excluded = {});

}  // namespace allot
