#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace allot {

std::string to_base64(std::string_view bytes);

// Line breaks are skipped. Empty if `text` is not base64.
std::optional<std::string> from_base64(std::string_view text);

}  // namespace allot
