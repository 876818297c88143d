#include "server/webhook/certificates/secret.h"

#include <fmt/core.h>

#include <map>

#include "admission/base/text.h"
#include "admission/json/parser.h"
#include "admission/json/writer.h"
#include "certs/base64.h"
#include "server/webhook/certificates/provider.h"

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

// `secret` with its entries replaced by those of `set`. It keeps its resourceVersion, so a stale write is refused.
std::string with_data(const Field& secret, CertificateSet set) {
  std::string bundle = set.bundle();
  auto ours = entries_of(set);
  ours["ca.crt"] = &bundle;  // For Prometheus, curl and the like.
  return json_object([&](JsonWriter& out) {
    out.object("data", [&] {
      for (const auto& [key, value] : secret["data"].members())
        if (!ours.contains(key)) out.member(key, value);
      for (const auto& [key, value] : ours) out.member_unless_empty(key, to_base64(*value));
    });
    for (const auto& [key, value] : secret.members())
      if (key != "data") out.member(key, value);
  });
}

}  // namespace

CertificateSecret::CertificateSecret(Client& client, std::string namespace_name, std::string name)
    : client_(client), namespace_(std::move(namespace_name)), name_(std::move(name)) {}

Task<CertificateSet> CertificateSecret::read() {
  const ApiRequest request{.path = collection_path() + "/" + url_escape(name_), .timeout = poll_timeout};
  ApiResponse response = co_await client_.call(request);
  stored_.clear();
  if (response.status == 404) co_return CertificateSet();
  response.require_ok("cannot read " + description());
  stored_ = std::move(response.body);

  JsonParser parser;
  const Field data = parser.parse(stored_)["data"];
  CertificateSet set;
  for (const auto& [key, value] : entries_of(set)) *value = from_base64(data[key].text()).value_or("");
  co_return set;
}

Task<bool> CertificateSecret::write(const CertificateSet& set) {
  const bool exists = !stored_.empty();
  const std::string fresh =
      fmt::format(R"({{"apiVersion":"v1","kind":"Secret","type":"kubernetes.io/tls","metadata":{{"name":{}}}}})",
                  json_string(name_));
  JsonParser parser(JsonParser::ManagedFields::keep);
  const ApiRequest request{.method = exists ? "PUT" : "POST",
                           .path = collection_path() + (exists ? "/" + url_escape(name_) : ""),
                           .body = with_data(parser.parse(exists ? stored_ : fresh), set),
                           .timeout = poll_timeout};
  const ApiResponse response = co_await client_.call(request);
  if (response.status == 409) co_return false;
  response.require_ok("cannot write " + description());
  co_return true;
}

std::string CertificateSecret::description() const { return printable(fmt::format("Secret {}/{}", namespace_, name_)); }

std::string CertificateSecret::collection_path() const {
  return fmt::format("/api/v1/namespaces/{}/secrets", url_escape(namespace_));
}

}  // namespace allot
