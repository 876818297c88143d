#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <string>

#include "require.h"

namespace allot {

// For code that takes a path.
class MemoryFile {
 public:
  explicit MemoryFile(std::string_view content) : descriptor_(memfd_create("input", 0)) {
    require(write(descriptor_, content.data(), content.size()) == std::ssize(content), "the input can be written");
  }
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile() { close(descriptor_); }

  std::string path() const { return "/dev/fd/" + std::to_string(descriptor_); }

 private:
  int descriptor_;
};

}  // namespace allot
