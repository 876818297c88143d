#pragma once

#include <functional>
#include <string>
#include <vector>

#include "server/manifests/kustomization.h"
#include "server/manifests/manifests.h"

namespace allot {

struct Skipped {
  std::string path;
  std::string why;                  // Such as "no manifest". The same for files that go together.
  bool may_hold_manifests = false;  // Its content cannot be seen.
};

struct FoundFile {
  std::string path;
  bool is_in_folder = false;  // Otherwise the user named it, and it must hold manifests.
};

struct FoundFiles {
  std::vector<FoundFile> files;     // Without the kustomizations, and without anything in a chart.
  std::vector<std::string> charts;  // Their folders.
  std::vector<Kustomization> kustomizations;
  // Files from which a tool may make manifests: Jsonnet programs, and templates such as app.yaml.j2.
  std::vector<std::string> jsonnet_programs;
  std::vector<std::string> templates;
};

// A file or a pipe; "-" is standard input. Throws BadInput, as does the result.
ByteSource open_bytes(const std::string& path);

// Takes files, pipes, "-" and folders. Of a folder it takes every .yaml, .yml and .json file at any depth, in the order
// of names, but nothing hidden. A file that two paths lead to is found once. A path is left out if a pattern of
// `excluded` matches it, or the part below a folder that was given, or its last name.
// Throws BadInput if one of `paths` does not exist.
FoundFiles find_files(const std::vector<std::string>& paths, const std::vector<std::string>& excluded = {});

// Visits the file's manifests, and returns what it skipped. The faults of a file in a folder go to `on_fault`, if that
// is given. Any other fault is thrown as BadInput.
std::vector<Skipped> read_manifest_file(const FoundFile& file, const ManifestVisitor& visit,
                                        const std::function<void(const BadFile&)>& on_fault = {});

// Both steps, for objects that are taken as they are written. Charts and Kustomize's patches are skipped.
std::vector<Skipped> read_manifest_paths(const std::vector<std::string>& paths, const ManifestVisitor& visit,
                                         const std::vector<std::string>& excluded = {});

}  // namespace allot
