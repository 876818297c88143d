#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "server/commands/check/input/bundle.h"
#include "server/commands/check/repository/renderers.h"
#include "server/manifests/paths.h"

namespace allot {

struct InputOptions {
  std::vector<std::string> paths;  // Files, folders and "-".
  std::vector<std::string> excluded;
  RenderOptions render;
  BundleOptions bundle;
};

// A file that cannot be read, or a folder that cannot be rendered.
struct Unreadable {
  std::string file;
  std::size_t line = 1;
  std::string cause;
};

// All that the paths of one check hold.
struct Inputs {
  // First the plain manifests, of which there may be none. Then one bundle for each folder that was rendered.
  std::deque<Bundle> bundles;
  std::vector<Omission> omissions;  // Of files and folders. Each bundle has those of its objects.
  std::vector<Unreadable> unreadable;
  std::vector<Skipped> skipped;  // Known to hold no manifests.
  bool has_kustomizations = false;
  std::optional<std::string>
      named_fault;  // "file:line: cause", of the first file that the user named and is unreadable.
};

// Reads the files, and renders kustomizations and charts. Throws BadInput if a path does not exist, or if the only
// file cannot be read.
Inputs read_inputs(const InputOptions& options, WallTime now);

}  // namespace allot
