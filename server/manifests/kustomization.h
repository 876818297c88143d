#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace allot {

// What a kustomization file names, and what rendering it would take. Its paths are canonical, but for `file`.
struct Kustomization {
  std::filesystem::path file;  // As it was found.
  std::filesystem::path folder;
  std::vector<std::filesystem::path> resources;     // Manifests, and the folders of bases and components.
  std::vector<std::filesystem::path> other_inputs;  // Patches, generators' data and the like.
  std::string fault;                                // Why the file cannot be read.
  bool is_component = false;                        // It can be rendered only as part of another.
  bool needs_network = false;
  bool needs_plugins = false;
  bool needs_helm = false;
};

// Nothing if the folder has no kustomization.
std::optional<Kustomization> read_kustomization_in(const std::filesystem::path& folder);

// With links followed, as far as the path exists.
std::filesystem::path canonical_path(const std::filesystem::path& path);

}  // namespace allot
