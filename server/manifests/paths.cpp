#include "server/manifests/paths.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <fnmatch.h>
#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <set>
#include <utility>

#include "admission/base/text.h"
#include "server/manifests/kind_names.h"
#include "server/manifests/limits.h"

namespace allot {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void cannot_read(const std::string& path, std::error_code error = {errno, std::generic_category()}) {
  throw BadInput(fmt::format("{}: cannot read: {}", printable(path), error.message()));
}

bool has_manifest_extension(const fs::path& path) {
  const std::string extension = lower_case(path.extension().native());
  return extension == ".yaml" || extension == ".yml" || extension == ".json";
}

bool has_template_extension(const fs::path& path) {
  const std::string extension = lower_case(path.extension().native());
  const auto known = {".j2", ".jinja", ".jinja2", ".tpl", ".tmpl", ".gotmpl", ".template", ".tftpl", ".erb"};
  return std::find(known.begin(), known.end(), extension) != known.end() && has_manifest_extension(path.stem());
}

// A document with an apiVersion and a kind that configures some tool, and that no cluster stores.
bool is_tool_configuration(const Manifest& manifest) {
  const std::string group = "." + std::string(manifest.group());
  for (const auto* tool : {".config.k8s.io", ".skaffold", ".backstage.io", ".kpt.dev", ".eksctl.io", ".k3d.io",
                           ".kind.x-k8s.io", ".kubeadm.k8s.io", ".kuttl.dev", ".cli.kyverno.io", ".viaduct.ai"})
    if (group.ends_with(tool)) return true;
  const Field metadata = manifest.object["metadata"];
  if (!metadata)
    return manifest.kind == "Config" || manifest.kind == "IstioOperator" ||
           (!built_in_kind(manifest.group(), manifest.kind) && !manifest.object["spec"]);
  return manifest.api_version == "builtin";
}

// SOPS can encrypt every value of a manifest, its kind too.
bool is_encrypted(const Manifest& manifest) { return manifest.kind.starts_with("ENC["); }

void require_bounded_size(const std::string& path) {
  std::error_code unknown;
  if (fs::is_regular_file(path, unknown) && fs::file_size(path, unknown) > max_file_bytes)
    throw BadInput(
        fmt::format("{}: the file is larger than the limit of {} GiB", printable(path), max_file_bytes >> 30));
}

class FolderWalk {
 public:
  explicit FolderWalk(const std::vector<std::string>& excluded) : excluded_(excluded) {}

  void add(const std::string& path) {
    for (fs::path part = path; path != "-" && part.has_relative_path(); part = part.parent_path())
      if (part.filename() != "." && part.filename() != ".." && is_excluded(part, "")) return;
    if (struct stat status{}; path != "-" && stat(path.c_str(), &status) != 0) cannot_read(path);
    if (!is_new(path)) return;
    std::error_code unknown;
    if (path != "-" && fs::is_directory(path, unknown))
      gather(path, path);
    else
      found.files.push_back({path, false});
  }

  FoundFiles found;

 private:
  // This also ends a loop of symbolic links. A link to nothing is new, so that reading it tells the fault.
  bool is_new(const std::string& path) {
    struct stat status {};
    if (path != "-" && stat(path.c_str(), &status) != 0) return true;
    return seen_.emplace(status.st_dev, status.st_ino).second;
  }

  bool is_excluded(const fs::path& path, const fs::path& top) const {
    const auto plain = [](const fs::path& one) { return (one / "").lexically_normal().parent_path(); };
    for (const std::string& pattern : excluded_)
      for (const fs::path& form :
           {plain(path), plain(path.lexically_relative(top)), "/" / plain(path), path.filename()})
        if (fnmatch(plain(pattern).c_str(), form.c_str(), 0) == 0) return true;
    return false;
  }

  // NOLINTNEXTLINE(misc-no-recursion): the length of a path bounds the depth.
  void gather(const fs::path& folder, const fs::path& top) {
    std::error_code error;
    if (fs::exists(folder / "Chart.yaml", error)) return found.charts.push_back(folder);
    std::vector<fs::directory_entry> entries;
    for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
         entry.increment(error))
      // A mounted ConfigMap shows each file a second time, under ..data.
      if (!entry->path().filename().native().starts_with('.')) entries.push_back(*entry);
    // Reading the folder as a file tells the fault.
    if (error) return found.files.push_back({folder, folder != top});
    std::sort(entries.begin(), entries.end(), [](auto& a, auto& b) { return a.path().native() < b.path().native(); });

    const std::optional<Kustomization> kustomization = read_kustomization_in(folder);
    if (kustomization && !is_excluded(kustomization->file, top)) found.kustomizations.push_back(*kustomization);
    for (const fs::directory_entry& entry : entries) {
      const fs::path& path = entry.path();
      if (is_excluded(path, top) || (kustomization && path == kustomization->file)) continue;
      if (entry.is_directory(error)) {
        if (is_new(path)) gather(path, top);
      } else if (has_manifest_extension(path) && !entry.is_other(error) && is_new(path)) {
        found.files.push_back({path, true});
      } else if (path.extension() == ".jsonnet" && entry.is_regular_file(error) && is_new(path)) {
        found.jsonnet_programs.push_back(path);
      } else if (has_template_extension(path) && entry.is_regular_file(error) && is_new(path)) {
        found.templates.push_back(path);
      }
    }
  }

  const std::vector<std::string>& excluded_;
  std::set<std::pair<dev_t, ino_t>> seen_;
};

}  // namespace

ByteSource open_bytes(const std::string& path) {
  std::FILE* const opened = path == "-" ? stdin : std::fopen(path.c_str(), "rbe");
  if (opened == nullptr) cannot_read(path);
  const std::shared_ptr<std::FILE> file(opened, [](std::FILE* open) {
    if (open != stdin) std::fclose(open);
  });
  return [file, path](std::span<char> buffer) {
    const std::size_t size = std::fread(buffer.data(), 1, buffer.size(), file.get());
    if (std::ferror(file.get()) != 0) cannot_read(path);
    return size;
  };
}

FoundFiles find_files(const std::vector<std::string>& paths, const std::vector<std::string>& excluded) {
  FolderWalk walk(excluded);
  for (const std::string& path : paths) walk.add(path);
  return std::move(walk.found);
}

std::vector<Skipped> read_manifest_file(const FoundFile& file, const ManifestVisitor& visit,
                                        const std::function<void(const BadFile&)>& on_fault) {
  const auto encrypted = [](const std::string& where) { return Skipped{where, "encrypted, or not text", true}; };
  bool has_manifests = false;
  std::vector<Skipped> skipped;
  const ManifestVisitor sort_out = [&](const Manifest& manifest) {
    if (is_encrypted(manifest)) return skipped.push_back(encrypted(place(manifest.file, manifest.line)));
    if (is_tool_configuration(manifest)) return skipped.push_back({place(manifest.file, manifest.line), "no manifest"});
    has_manifests = true;
    visit(manifest);
  };
  if (!file.is_in_folder) {
    require_bounded_size(file.path);
    read_manifests(open_bytes(file.path), file.path == "-" ? "<stdin>" : file.path, sort_out);
    if (has_manifests) return skipped;
    if (skipped.empty()) return {{file.path == "-" ? "<stdin>" : file.path, "empty"}};
    throw BadInput(skipped.front().path + (skipped.front().may_hold_manifests
                                               ? ": this is encrypted"
                                               : ": this is no manifest, and no cluster stores it"));
  }

  std::vector<BadFile> faults;
  try {
    require_bounded_size(file.path);
    read_manifests(open_bytes(file.path), file.path, sort_out, [&](const BadFile& fault) { faults.push_back(fault); });
  } catch (const BadInput& fault) {
    if (!on_fault) throw;
    on_fault(BadFile(file.path, 1, fault.what()));
    return skipped;
  }
  const auto has_fault = [&](BadFile::Kind kind) {
    return std::any_of(faults.begin(), faults.end(), [&](const BadFile& fault) { return fault.kind() == kind; });
  };
  const bool holds_values = fs::path(file.path).filename().native().starts_with("values");
  if (!has_manifests && (holds_values || !has_fault(BadFile::Kind::broken_manifest))) {
    if (has_fault(BadFile::Kind::not_text) || (!skipped.empty() && skipped.front().may_hold_manifests))
      return {encrypted(file.path)};
    return {{file.path, faults.empty() && skipped.empty() ? "empty" : "no manifest"}};
  }
  for (const BadFile& fault : faults) {
    if (!on_fault) throw BadFile(fault);
    on_fault(fault);
  }
  return skipped;
}

std::vector<Skipped> read_manifest_paths(const std::vector<std::string>& paths, const ManifestVisitor& visit,
                                         const std::vector<std::string>& excluded) {
  const FoundFiles found = find_files(paths, excluded);
  std::vector<Skipped> skipped;
  for (const std::string& chart : found.charts) skipped.push_back({chart, "a Helm chart", true});
  std::set<fs::path> patches;
  for (const Kustomization& one : found.kustomizations) {
    skipped.push_back({one.file, "Kustomize's, and not applied"});
    patches.insert(one.other_inputs.begin(), one.other_inputs.end());
  }
  for (const FoundFile& file : found.files) {
    if (file.is_in_folder && !patches.empty() && patches.contains(canonical_path(file.path))) {
      skipped.push_back({file.path, "Kustomize's, and not applied"});
      continue;
    }
    for (Skipped& one : read_manifest_file(file, visit)) skipped.push_back(std::move(one));
  }
  return skipped;
}

}  // namespace allot
