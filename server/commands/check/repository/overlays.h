#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "server/manifests/kustomization.h"

namespace allot {

// An outermost kustomization, and what rendering it would take, its bases included.
struct Overlay {
  std::filesystem::path file;
  std::string fault;  // Of a part that cannot be read.
  bool is_component = false;
  bool needs_network = false;
  bool needs_plugins = false;
  bool needs_helm = false;
  bool reads_outside_files = false;  // Kustomize refuses a file that is not in or below its kustomization's folder.
};

// How the kustomizations of a repository use each other, and which files are theirs.
class Overlays {
 public:
  // Bases that are not among `found` are read too.
  explicit Overlays(const std::vector<Kustomization>& found);

  // Those of `found` that no other uses, and one of each circle that nothing else leads to.
  const std::vector<Overlay>& outermost() const { return outermost_; }

  // These two take a canonical path.
  bool is_input(const std::filesystem::path& file) const { return inputs_.contains(file); }
  bool is_in_folder_of_one(const std::filesystem::path& file) const;

 private:
  void add_overlay(const Kustomization& top);

  std::map<std::filesystem::path, Kustomization> by_folder_;
  std::set<std::filesystem::path> found_folders_;
  std::set<std::filesystem::path> inputs_;
  std::set<std::filesystem::path> reached_;  // The folders that some overlay renders.
  std::vector<Overlay> outermost_;
};

}  // namespace allot
