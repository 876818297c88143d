#include "server/certificates/secret.h"

#include <fmt/core.h>

#include <map>

#include "admission/base/text.h"
#include "admission/json/parser.h"
#include "certs/base64.h"
#include "server/certificates/provider.h"

namespace allot {
namespace {

std::map<std::string_view, std::string*> entries_of(CertificateSet& set) {
  return {{"tls.crt", &set.leaf.certificate},
          {"tls.key", &set.leaf.key},
          {"signing-ca.crt", &set.authority.certificate},
          {"signing-ca.key", &set.authority.key},
          {"next-ca.crt", &set.next_authority.certificate},
          {"next-ca.key", &set.next_authority.key},
          {"previous-ca.crt", &set.previous_authority}};
}

std::string member(std::string_view key, std::string_view json) { return fmt::format("{}:{}", json_string(key), json); }

// `secret` with its entries replaced by those of `set`. It keeps its resourceVersion, so a stale write is refused.
std::string with_data(const Field& secret, CertificateSet set) {
  std::string bundle = set.bundle();
  auto ours = entries_of(set);
  ours["ca.crt"] = &bundle;  // For Prometheus, curl and the like.

  std::vector<std::string> data;
  for (const auto& [key, value] : secret["data"].members()) {
    if (!ours.contains(key)) data.push_back(member(key, to_json(value)));
  }
  for (const auto& [key, value] : ours) {
    if (!value->empty()) data.push_back(member(key, json_string(to_base64(*value))));
  }
  std::vector<std::string> members = {member("data", "{" + join(data, ",") + "}")};
  for (const auto& [key, value] : secret.members()) {
    if (key != "data") members.push_back(member(key, to_json(value)));
  }
  return "{" + join(members, ",") + "}";
}

}  // namespace

CertificateSecret::CertificateSecret(Client& client, std::string namespace_name, std::string name)
    : client_(client), namespace_(std::move(namespace_name)), name_(std::move(name)) {}

CertificateSet CertificateSecret::read() {
  ApiResponse response = client_.call({.path = collection_path() + "/" + url_escape(name_), .timeout = poll_timeout});
  stored_.clear();
  if (response.status == 404) return {};
  response.require_ok("cannot read " + description());
  stored_ = std::move(response.body);

  JsonParser parser;
  const Field data = parser.parse(stored_)["data"];
  CertificateSet set;
  for (const auto& [key, value] : entries_of(set)) *value = from_base64(data[key].text()).value_or("");
  return set;
}

bool CertificateSecret::write(const CertificateSet& set) {
  const bool exists = !stored_.empty();
  const std::string fresh =
      fmt::format(R"({{"apiVersion":"v1","kind":"Secret","type":"kubernetes.io/tls","metadata":{{"name":{}}}}})",
                  json_string(name_));
  JsonParser parser(JsonParser::ManagedFields::keep);
  const ApiResponse response = client_.call({.method = exists ? "PUT" : "POST",
                                             .path = collection_path() + (exists ? "/" + url_escape(name_) : ""),
                                             .body = with_data(parser.parse(exists ? stored_ : fresh), set),
                                             .timeout = poll_timeout});
  if (response.status == 409) return false;
  response.require_ok("cannot write " + description());
  return true;
}

std::string CertificateSecret::description() const { return printable(fmt::format("Secret {}/{}", namespace_, name_)); }

std::string CertificateSecret::collection_path() const {
  return fmt::format("/api/v1/namespaces/{}/secrets", url_escape(namespace_));
}

}  // namespace allot
