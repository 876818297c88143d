#pragma once

#include <string_view>

#include "admission/base/text.h"
#include "server/https/message.h"

namespace allot {

// One line of text, which may quote what a client sent.
inline Answer say(int status, std::string_view line) {
  return {.status = status, .body = printable(line, 1024) + "\n"};
}

}  // namespace allot
