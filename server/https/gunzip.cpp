#include "server/https/gunzip.h"

#include <array>

#include "server/https/network_error.h"

namespace allot {

Gunzip::Gunzip() {
  constexpr int with_gzip_header = 16;
  if (inflateInit2(&stream_, with_gzip_header + MAX_WBITS) != Z_OK) throw std::bad_alloc();
}

Gunzip::~Gunzip() { inflateEnd(&stream_); }

bool Gunzip::feed(std::string_view packed, const std::function<bool(std::string_view)>& take) {
  stream_.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(packed.data()));
  stream_.avail_in = static_cast<uInt>(packed.size());
  std::array<char, 32 << 10> plain;
  do {
    stream_.next_out = reinterpret_cast<Bytef*>(plain.data());
    stream_.avail_out = plain.size();
    const int result = inflate(&stream_, Z_NO_FLUSH);
    if (result != Z_OK && result != Z_STREAM_END && result != Z_BUF_ERROR)
      throw NetworkError("the answer is not valid gzip");
    ended_ = result == Z_STREAM_END;
    if (!take({plain.data(), plain.size() - stream_.avail_out})) return false;
  } while (stream_.avail_out == 0);
  return true;
}

void Gunzip::finish() const {
  if (!ended_) throw NetworkError("the answer is not valid gzip: it ends early");
}

}  // namespace allot
