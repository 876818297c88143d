#pragma once

#include <string>
#include <string_view>

namespace allot {

// The certificates of `first`, then those of `second` that it lacks. What cannot be read holds none.
std::string merge_bundles(std::string_view first, std::string_view second);

// Whether a client that trusts `bundle` takes this chain from a server, for `host` unless that is empty.
bool bundle_trusts(std::string_view bundle, std::string_view chain, const std::string& host);

}  // namespace allot
