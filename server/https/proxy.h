#pragma once

#include <functional>

#include "server/https/url.h"

namespace allot {

// An http, https or socks5 proxy. Throws BadInput, without the text, which may hold a password.
Url parse_proxy_url(std::string_view text);

// The proxy that HTTPS_PROXY, HTTP_PROXY and NO_PROXY give for a URL, by Go's rules. Throws BadInput.
using Environment = std::function<std::string(const char* name)>;
std::optional<Url> proxy_from_environment(const Url& url, const Environment& environment);

}  // namespace allot
