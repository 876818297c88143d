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

#include "admission/base/text.h"
#include "server/manifests/bystanders.h"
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

class Walk {
 public:
  Walk(const ManifestVisitor& visit, const std::vector<std::string>& excluded) : visit_(visit), excluded_(excluded) {}

  void read(const std::string& path) {
    for (fs::path part = path; path != "-" && part.has_relative_path(); part = part.parent_path())
      if (part.filename() != "." && part.filename() != ".." && is_excluded(part, "")) return;
    if (!is_new(path)) return;
    std::error_code unknown;
    if (path == "-" || !fs::is_directory(path, unknown)) return read_file(path, false);
    std::vector<std::string> files;
    gather(path, path, files);
    for (const std::string& file : files) {
      const auto named = kustomized_.find(fs::path(file).lexically_normal());
      if (named != kustomized_.end())
        skipped.push_back({file, "Kustomize's; render it with `kubectl kustomize " + named->second + "`"});
      else if (is_new(file))
        read_file(file, true);
    }
  }

  std::vector<Skipped> skipped;

 private:
  // This also ends a loop of symbolic links.
  bool is_new(const std::string& path) {
    struct stat status {};
    if (path != "-" && stat(path.c_str(), &status) != 0) cannot_read(path);
    if (!S_ISDIR(status.st_mode) && static_cast<std::size_t>(status.st_size) > max_file_bytes)
      throw BadInput(
          fmt::format("{}: the file is larger than the limit of {} GiB", printable(path), max_file_bytes >> 30));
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

  void gather(const fs::path& folder, const fs::path& top, std::vector<std::string>& files) {
    std::error_code error;
    if (fs::exists(folder / "Chart.yaml", error)) {
      skipped.push_back({folder, "a Helm chart; render it with `helm template " + folder.native() + "`"});
      return;
    }
    std::vector<fs::directory_entry> entries;
    for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
         entry.increment(error))
      // A mounted ConfigMap shows each file a second time, under ..data.
      if (!entry->path().filename().native().starts_with('.')) entries.push_back(*entry);
    if (error) cannot_read(folder, error);
    std::sort(entries.begin(), entries.end(), [](auto& a, auto& b) { return a.path().native() < b.path().native(); });
    for (const fs::directory_entry& entry : entries) {
      if (is_kustomization(entry.path())) add_kustomized(entry.path(), kustomized_);
      if (is_excluded(entry.path(), top)) continue;
      if (!entry.is_directory(error) && has_manifest_extension(entry.path()) && !entry.is_other(error))
        files.push_back(entry.path());
      if (entry.is_directory(error) && is_new(entry.path())) gather(entry.path(), top, files);
    }
  }

  void read_file(const std::string& path, bool is_in_folder) {
    bool has_manifests = false;
    std::vector<std::string> others;  // Where the documents are that configure some tool.
    try {
      read_manifests(open_bytes(path), path == "-" ? "<stdin>" : path, [&](const Manifest& manifest) {
        if (is_tool_configuration(manifest)) return others.push_back(place(manifest.file, manifest.line));
        has_manifests = true;
        visit_(manifest);
      });
    } catch (const BadInput&) {
      if (!is_in_folder || has_manifests || is_meant_as_manifest(path)) throw;
      others = {path};
    }
    if (!has_manifests && !others.empty()) {
      if (!is_in_folder) throw BadInput(others.front() + ": this is no manifest, and no cluster stores it");
      others = {path};
    }
    for (std::string& other : others) skipped.push_back({std::move(other), "no manifest"});
  }

  const ManifestVisitor& visit_;
  const std::vector<std::string>& excluded_;
  std::set<std::pair<dev_t, ino_t>> seen_;
  Kustomized kustomized_;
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

std::vector<Skipped> read_manifest_paths(const std::vector<std::string>& paths, const ManifestVisitor& visit,
                                         const std::vector<std::string>& excluded) {
  Walk walk(visit, excluded);
  for (const std::string& path : paths) walk.read(path);
  return std::move(walk.skipped);
}

}  // namespace allot
