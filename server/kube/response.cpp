#include <fmt/core.h>

#include "admission/base/text.h"
#include "admission/json/parser.h"
#include "server/kube/client.h"

namespace allot {
namespace {

constexpr std::size_t max_cause_bytes = 500;

// Flow control, and proxies on the way, answer in plain text.
std::string message_of(const std::string& body) {
  try {
    JsonParser parser;
    return std::string(parser.parse(body)["message"].required_text());
  } catch (const BadInput&) {
    return body.substr(0, body.find_last_not_of(" \r\n") + 1);
  }
}

}  // namespace

std::string ApiResponse::cause() const {
  const std::string message = printable(message_of(body), max_cause_bytes);
  return fmt::format("HTTP {}: {}", status, message.empty() ? reason_phrase(status) : message);
}

void ApiResponse::require_ok(std::string_view action) const {
  if (!ok()) throw ApiError(fmt::format("{}: {}", action, cause()), status, retry_after);
}

}  // namespace allot
