#include "server/https/url.h"

#include <boost/url/encode.hpp>
#include <boost/url/parse.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>
#include <boost/url/url.hpp>

#include "admission/base/text.h"

namespace allot {
namespace {

namespace urls = boost::urls;

std::optional<Url> take_apart(const urls::url_view& url) {
  if (url.encoded_host().empty() || (url.has_port() && url.port_number() == 0)) return std::nullopt;
  Url parts{.scheme = lower_case(url.scheme()), .target = std::string(url.encoded_path())};
  const std::uint16_t usual_port = parts.scheme == "http" ? 80 : parts.scheme == "https" ? 443 : 1080;
  parts.address = {url.host_address(), url.has_port() ? url.port_number() : usual_port};
  if (url.has_query()) parts.target.append(parts.target.empty() ? "/?" : "?").append(url.encoded_query());
  if (url.has_userinfo()) parts.login = {url.user(), url.password()};
  return has_control_byte(parts.address.host) ? std::nullopt : std::optional(parts);
}

}  // namespace

std::optional<Url> parse_url(std::string_view text, std::string_view default_scheme) {
  const std::string whole = (text.find("://") == text.npos ? std::string(default_scheme) + "://" : "").append(text);
  const auto url = urls::parse_absolute_uri(whole);
  return url ? take_apart(*url) : std::nullopt;
}

std::optional<Url> resolve_url(const Url& from, std::string_view reference) {
  const std::string text = from.scheme + "://" + from.address.text() + from.target;
  const auto base = urls::parse_uri(text);
  const auto relative = urls::parse_uri_reference(reference);
  urls::url resolved;
  return base && relative && urls::resolve(*base, *relative, resolved) ? take_apart(resolved) : std::nullopt;
}

std::string url_escape(std::string_view text) {
  // In a path these two would mean something else.
  if (text == "." || text == "..") return text.size() == 1 ? "%2E" : "%2E%2E";
  return urls::encode(text, urls::unreserved_chars);
}

}  // namespace allot
