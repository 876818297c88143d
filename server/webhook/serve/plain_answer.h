#pragma once

#include <string_view>

#include "admission/base/text.h"
#include "server/https/message.h"

namespace allot {

// One line of text, which may quote what a client sent.
inline Answer say(int status, std::string_view line) {
  return {.status = status, .body = printable(line, 1024) + "\n"};
}

// The API server sends it again at once, and on a new connection, which the Service gives to a ready replica.
inline Answer send_elsewhere(std::string_view why) {
  Answer answer = say(503, why);
  answer.retry_after = 0;
  answer.close = true;
  return answer;
}

}  // namespace allot
