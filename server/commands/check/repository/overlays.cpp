#include "server/commands/check/repository/overlays.h"

#include <algorithm>

#include "admission/base/string_map.h"

namespace allot {
namespace {

bool names_outside_file(const Kustomization& kustomization) {
  const auto is_outside = [&](const std::filesystem::path& input) {
    std::error_code unknown;
    return !input.native().starts_with((kustomization.folder / "").native()) &&
           std::filesystem::is_regular_file(input, unknown);
  };
  return std::any_of(kustomization.resources.begin(), kustomization.resources.end(), is_outside) ||
         std::any_of(kustomization.other_inputs.begin(), kustomization.other_inputs.end(), is_outside);
}

}  // namespace

Overlays::Overlays(const std::vector<Kustomization>& found) {
  std::vector<const Kustomization*> unexplored;
  for (const Kustomization& one : found) {
    found_folders_.insert(one.folder);
    unexplored.push_back(&by_folder_.emplace(one.folder, one).first->second);
  }
  while (!unexplored.empty()) {
    const Kustomization& one = *unexplored.back();
    unexplored.pop_back();
    inputs_.insert(one.other_inputs.begin(), one.other_inputs.end());
    for (const std::filesystem::path& resource : one.resources) {
      if (!inputs_.insert(resource).second || by_folder_.contains(resource)) continue;
      if (std::optional<Kustomization> base = read_kustomization_in(resource))
        unexplored.push_back(&by_folder_.emplace(resource, std::move(*base)).first->second);
    }
  }
  for (const Kustomization& one : found)
    if (!inputs_.contains(one.folder)) add_overlay(one);
  for (const Kustomization& one : found)
    if (!reached_.contains(one.folder)) add_overlay(one);
}

void Overlays::add_overlay(const Kustomization& top) {
  Overlay& overlay = outermost_.emplace_back(Overlay{.file = top.file, .is_component = top.is_component});
  std::set<std::filesystem::path> parts{top.folder};
  for (std::vector<const Kustomization*> unexplored{&top}; !unexplored.empty();) {
    const Kustomization& part = *unexplored.back();
    unexplored.pop_back();
    if (overlay.fault.empty()) overlay.fault = part.fault;
    overlay.needs_network |= part.needs_network;
    overlay.needs_plugins |= part.needs_plugins;
    overlay.needs_helm |= part.needs_helm;
    overlay.reads_outside_files |= names_outside_file(part);
    for (const std::filesystem::path& resource : part.resources)
      if (const Kustomization* base = find_in(by_folder_, resource); base != nullptr && parts.insert(resource).second)
        unexplored.push_back(base);
  }
  reached_.merge(parts);
}

bool Overlays::is_in_folder_of_one(const std::filesystem::path& file) const {
  for (std::filesystem::path folder = file.parent_path(); folder.has_relative_path(); folder = folder.parent_path())
    if (found_folders_.contains(folder)) return true;
  return false;
}

}  // namespace allot
