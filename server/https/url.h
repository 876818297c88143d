#pragma once

#include <optional>
#include <string>

#include "server/https/host_port.h"

namespace allot {

struct Url {
  std::string scheme;  // In lower case.
  HostPort address;    // With the scheme's port, if it names none.
  std::string target;  // The path and the query, as they are sent. Empty, or starts with a slash.
  std::optional<std::pair<std::string, std::string>> login;

  bool has_origin_of(const Url& other) const {
    return scheme == other.scheme && address.text() == other.address.text();
  }
};

// Nothing if it is no URL with a host. One that names no scheme gets `default_scheme`.
std::optional<Url> parse_url(std::string_view text, std::string_view default_scheme);

// Where a redirect from `from` leads.
std::optional<Url> resolve_url(const Url& from, std::string_view reference);

// Makes any text one path segment or one query value.
std::string url_escape(std::string_view text);

}  // namespace allot
