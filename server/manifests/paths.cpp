#include "server/manifests/paths.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <set>

#include "admission/base/text.h"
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
  explicit Walk(const ManifestVisitor& visit) : visit_(visit) {}

  void read(const std::string& path) {
    struct stat status {};
    if (path != "-" && stat(path.c_str(), &status) != 0) cannot_read(path);
    // This also ends a loop of symbolic links.
    if (!seen_.emplace(status.st_dev, status.st_ino).second) return;
    if (S_ISDIR(status.st_mode)) return read_folder(path);
    if (static_cast<std::size_t>(status.st_size) > max_file_bytes)
      throw BadInput(
          fmt::format("{}: the file is larger than the limit of {} GiB", printable(path), max_file_bytes >> 30));
    read_manifests(open_bytes(path), path == "-" ? "<stdin>" : path, visit_);
  }

 private:
  void read_folder(const std::string& path) {
    std::vector<std::string> entries;
    std::error_code error;
    for (fs::directory_iterator entry(path, error); !error && entry != fs::directory_iterator();
         entry.increment(error)) {
      // A mounted ConfigMap shows each file a second time, under ..data.
      if (entry->path().filename().native().starts_with('.')) continue;
      std::error_code unknown;
      if (entry->is_directory(unknown) || (has_manifest_extension(entry->path()) && !entry->is_other(unknown)))
        entries.push_back(entry->path());
    }
    if (error) cannot_read(path, error);
    std::sort(entries.begin(), entries.end());
    for (const std::string& entry : entries) read(entry);
  }

  const ManifestVisitor& visit_;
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

void read_manifest_paths(const std::vector<std::string>& paths, const ManifestVisitor& visit) {
  Walk walk(visit);
  for (const std::string& path : paths) walk.read(path);
}

}  // namespace allot
