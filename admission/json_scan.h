#pragma once

#include <cstddef>

namespace allot {

// How many zero bytes must follow the text, since strings are read sixteen bytes at a time.
inline constexpr std::size_t json_scan_padding = 32;

// The end of the JSON value that starts at `text`, found without building anything. Null if the value is malformed,
// and also if it is unusual (very deep, or with \u escapes or exponents): the caller then leaves it to the full
// parser. So whatever this accepts, the full parser would accept.
const char* scan_json_value(const char* text);

}  // namespace allot
