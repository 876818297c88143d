#include "server/manifests/bystanders.h"

#include <algorithm>

#include "server/manifests/kind_names.h"
#include "server/manifests/paths.h"

namespace allot {
namespace {

namespace fs = std::filesystem;

// An entry is a path, or has one. That of a generator may follow a key and =.
void add_paths(const Field& list, const fs::path& folder, Kustomized& files) {
  for (const Field entry : list.items()) {
    const Field path = entry && entry.value()->IsObject() ? entry["path"] : entry;
    const std::string_view text = path.text().substr(path.text().find('=') + 1);
    if (!text.empty() && text.find('\n') == text.npos) files.emplace((folder / text).lexically_normal(), folder);
  }
}

}  // namespace

bool is_kustomization(const fs::path& file) {
  return file.filename() == "kustomization.yaml" || file.filename() == "kustomization.yml" ||
         file.filename() == "Kustomization";
}

void add_kustomized(const fs::path& kustomization, Kustomized& files) {
  const fs::path folder = kustomization.parent_path();
  Document tree;
  try {
    read_first_document(open_bytes(kustomization), kustomization.native(), tree);
    // Flux has a kind of that name, which a cluster does store.
    if (!tree.empty() && tree.root()["spec"]) return;
    files.emplace(kustomization.lexically_normal(), folder);
    if (tree.empty()) return;
    const Field root = tree.root();
    for (const auto* key : {"patches", "patchesStrategicMerge", "patchesJson6902", "replacements", "transformers",
                            "generators", "validators", "configurations"})
      add_paths(root[key], folder, files);
    for (const auto* key : {"configMapGenerator", "secretGenerator"})
      for (const Field generator : root[key].items()) add_paths(generator["files"], folder, files);
  } catch (const BadInput&) {
    files.emplace(kustomization.lexically_normal(), folder);
  }
}

bool is_meant_as_manifest(const std::string& path) {
  if (fs::path(path).filename().native().starts_with("values")) return false;
  constexpr std::size_t enough = 1 << 20;
  std::string text = "\n";
  try {
    text += TextInput(open_bytes(path)).peek(enough);
  } catch (const BadLine&) {
    return true;
  }
  Document tree;
  bool is_whole = true;
  try {
    read_first_document(open_bytes(path), path, tree);
  } catch (const BadInput&) {
    is_whole = false;
  }
  const auto has = [&](const std::string& key) {
    if (text.find("\n" + key + ":") != std::string::npos) return true;
    if (is_whole) return !tree.empty() && tree.root() && tree.root().value()->IsObject() && tree.root()[key];
    return text.find('"' + key + '"') != std::string::npos || text.find("{" + key + ":") != std::string::npos ||
           text.find(", " + key + ":") != std::string::npos;
  };
  constexpr std::array keys{"apiVersion", "kind", "metadata", "spec"};
  return std::count_if(keys.begin(), keys.end(), has) >= 2;
}

bool is_tool_configuration(const Manifest& manifest) {
  const std::string_view group = manifest.group();
  const bool is_named = static_cast<bool>(manifest.object["metadata"]);
  return group == "kustomize.config.k8s.io" || group.ends_with(".config.k8s.io") || group == "skaffold" ||
         (!is_named &&
          (manifest.kind == "Config" || (!built_in_kind(group, manifest.kind) && !manifest.object["spec"])));
}

}  // namespace allot
