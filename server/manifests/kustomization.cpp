#include "server/manifests/kustomization.h"

#include "admission/base/text.h"
#include "server/manifests/paths.h"

namespace allot {
namespace {

namespace fs = std::filesystem;

// A URL, or one of Git's shorter forms, such as git@host:repo and github.com/owner/repo.
bool is_remote_address(std::string_view text) {
  const std::string_view first = text.substr(0, text.find('/'));
  const std::string host = lower_case(first);
  return first.find_first_of(":@") != first.npos || host == "github.com" || text.find("://") != text.npos;
}

class KustomizationReader {
 public:
  explicit KustomizationReader(Kustomization& result) : result_(result) {}

  void read(const Field& root) {
    result_.is_component = root["kind"].text() == "Component";
    for (const auto* key : {"resources", "bases", "components"}) add_each(root[key], result_.resources);
    for (const auto* key :
         {"patches", "patchesStrategicMerge", "patchesJson6902", "replacements", "configurations", "crds"})
      add_each(root[key], result_.other_inputs);
    add(root["openapi"]["path"].text(), result_.other_inputs);
    for (const auto* key : {"configMapGenerator", "secretGenerator"})
      for (const Field generator : root[key].items()) add_data(generator);
    for (const auto* key : {"helmCharts", "helmChartInflationGenerator"})
      for (const Field chart : root[key].items()) add_chart(chart);
    for (const auto* key : {"generators", "transformers", "validators"})
      for (const Field entry : root[key].items()) add_plugins(entry.text());
  }

 private:
  static bool is_inline(std::string_view text) {
    return text.find('\n') != text.npos || text.starts_with('{') || text.starts_with('[');
  }

  void add(std::string_view text, std::vector<fs::path>& list) {
    if (text.empty() || is_inline(text)) return;
    if (is_remote_address(text))
      result_.needs_network = true;
    else
      list.push_back(canonical_path(result_.folder / text));
  }

  // An entry is a path, or has one.
  void add_each(const Field& entries, std::vector<fs::path>& list) {
    for (const Field entry : entries.items())
      add(entry && entry.value()->IsObject() ? entry["path"].text() : entry.text(), list);
  }

  // A file may follow a key and =.
  void add_data(const Field& generator) {
    for (const Field file : generator["files"].items())
      add(file.text().substr(file.text().find('=') + 1), result_.other_inputs);
    add_each(generator["envs"], result_.other_inputs);
    add(generator["env"].text(), result_.other_inputs);
  }

  void add_chart(const Field& chart) {
    result_.needs_helm = true;
    if (chart["repo"] || chart["chartRepoUrl"]) result_.needs_network = true;
    add(chart["valuesFile"].text(), result_.other_inputs);
    add_each(chart["additionalValuesFiles"], result_.other_inputs);
  }

  // `entry` is the plugins' settings, or a file or a folder that has them. The settings name further files.
  void add_plugins(std::string_view entry) {
    const ManifestVisitor add_plugin = [&](const Manifest& plugin) {
      if (plugin.api_version != "builtin") result_.needs_plugins = true;
      if (plugin.kind == "HelmChartInflationGenerator") add_chart(plugin.object);
      add_data(plugin.object);
      for (const auto* key : {"path", "targetFilePath"}) add(plugin.object[key].text(), result_.other_inputs);
      for (const auto* key : {"paths", "replacements"}) add_each(plugin.object[key], result_.other_inputs);
    };
    if (is_inline(entry)) return read_manifests(bytes_of(entry), result_.file.native(), add_plugin);
    const fs::path path = result_.folder / entry;
    std::error_code unknown;
    const bool is_folder = fs::is_directory(path, unknown);
    add(entry, is_folder ? result_.resources : result_.other_inputs);
    std::vector<fs::path> files{path};
    if (is_folder) files.assign(fs::directory_iterator(path, unknown), fs::directory_iterator());
    for (const fs::path& file : files) {
      if (!fs::is_regular_file(file, unknown)) continue;
      const ManifestVisitor unless_kustomization = [&](const Manifest& one) {
        if (one.group() != "kustomize.config.k8s.io") add_plugin(one);
      };
      read_manifests(open_bytes(file), file.native(), unless_kustomization, [](const BadFile& /*fault*/) {});
    }
  }

  Kustomization& result_;
};

}  // namespace

fs::path canonical_path(const fs::path& path) {
  std::error_code error;
  const fs::path whole = fs::absolute(path, error);
  const fs::path resolved = fs::weakly_canonical(whole, error);
  // The added slash makes "a/" and "a" alike.
  return ((error ? whole : resolved) / "").lexically_normal().parent_path();
}

std::optional<Kustomization> read_kustomization_in(const fs::path& folder) {
  for (const auto* name : {"kustomization.yaml", "kustomization.yml", "Kustomization"}) {
    std::error_code unknown;
    if (!fs::is_regular_file(folder / name, unknown)) continue;
    Kustomization result{.file = folder / name, .folder = canonical_path(folder)};
    try {
      Document tree;
      read_first_document(open_bytes(result.file), result.file.native(), tree);
      if (tree.empty()) return result;
      // Flux has a kind of that name, which a cluster does store.
      if (tree.root()["apiVersion"].text().starts_with("kustomize.toolkit.fluxcd.io/")) return std::nullopt;
      KustomizationReader(result).read(tree.root());
    } catch (const BadInput& fault) {
      const bool has_place = dynamic_cast<const BadFile*>(&fault) != nullptr;
      result.fault = has_place ? fault.what() : printable(result.file.native()) + ": " + fault.what();
    }
    return result;
  }
  return std::nullopt;
}

}  // namespace allot
