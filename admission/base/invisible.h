#pragma once

#include <string_view>

#include "admission/base/text.h"

namespace allot {

// What a character is called that looks like a space or like nothing. Empty for any other character.
inline std::string_view invisible_name(const Character& character) {
  const unsigned code = character.valid ? character.code : 0;
  if (code == 0xa0 || code == 0x202f) return "a no-break space";
  if (code == 0xad) return "a soft hyphen";
  if (code == 0xfeff) return "a byte order mark";
  if (code == 0x200e || code == 0x200f) return "a mark of direction";
  if ((code >= 0x200b && code <= 0x200d) || code == 0x2060) return "a character of zero width";
  if ((code >= 0x2000 && code <= 0x200a) || code == 0x205f || code == 0x3000) return "a space of another width";
  return "";
}

}  // namespace allot
