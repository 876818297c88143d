#pragma once

#include <zlib.h>

#include <functional>
#include <string_view>

namespace allot {

class Gunzip {
 public:
  Gunzip();
  Gunzip(const Gunzip&) = delete;
  Gunzip& operator=(const Gunzip&) = delete;
  ~Gunzip();

  // False as soon as `take` returns false. Throws NetworkError.
  bool feed(std::string_view packed, const std::function<bool(std::string_view)>& take);
  // Throws NetworkError if it has not been fed the end, with its checksum.
  void finish() const;

 private:
  z_stream stream_{};
  bool ended_ = false;
};

}  // namespace allot
