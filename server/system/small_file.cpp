#include "server/system/small_file.h"

#include <fmt/core.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>

#include "admission/base/bad_input.h"
#include "admission/base/text.h"

namespace allot {

std::string read_small_file(const std::string& path) {
  constexpr std::size_t max_bytes = std::size_t{16} << 20;
  const auto unreadable = [&](int error) {
    return BadInput(fmt::format("cannot read {}: {}", printable(path), std::generic_category().message(error)));
  };
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rbe"), std::fclose);
  if (!file) throw unreadable(errno);
  std::string text;
  std::array<char, 4096> piece{};
  while (const std::size_t size = std::fread(piece.data(), 1, piece.size(), file.get())) {
    if (text.append(piece.data(), size).size() > max_bytes) throw unreadable(EFBIG);
  }
  if (std::ferror(file.get()) != 0) throw unreadable(errno);
  return text;
}

}  // namespace allot
