#include "server/webhook/certificates/registered_bundle.h"

#include <fmt/core.h>

#include <algorithm>

#include "admission/json/parser.h"
#include "admission/json/writer.h"
#include "certs/base64.h"
#include "certs/bundle.h"
#include "server/kube/discovery.h"

namespace allot {
namespace {

// A little over the longest time between two reads of a replica.
constexpr std::chrono::milliseconds time_to_spread{2500};

// True too if the API server keeps no record of who set what.
bool manages_every_bundle(const Field& configuration) {
  const auto managers = configuration["metadata"]["managedFields"].items();
  std::size_t managed = 0;
  for (const Field manager : managers)
    if (manager["manager"].text() == "allot") managed += manager["fieldsV1"]["f:webhooks"].members().size();
  return managers.empty() || managed >= configuration["webhooks"].items().size();
}

}  // namespace

RegisteredBundle::RegisteredBundle(ApiServer& cluster, const std::string& name)
    : client_(cluster),
      path_(webhook_configuration_path(name)),
      description_("ValidatingWebhookConfiguration " + printable(name)) {}

Task<> RegisteredBundle::read() {
  const ApiRequest request{.path = path_, .timeout = poll_timeout};
  ApiResponse response = co_await client_.call(request);
  if (response.status != 403 && response.status != 404) response.require_ok("cannot read " + description_);
  response_ = std::move(response);
  entries_.clear();
  is_changing_ = false;
  if (!response_.ok()) co_return;

  JsonParser parser(JsonParser::ManagedFields::keep);
  const Field configuration = parser.parse(response_.body);
  version_ = configuration["metadata"]["resourceVersion"].text();
  is_changing_ = configuration["metadata"]["annotations"][changing_annotation].text() == "true";
  is_ours_ = manages_every_bundle(configuration);
  for (const Field webhook : configuration["webhooks"].items()) {
    const Field service = webhook["clientConfig"]["service"];
    entries_.push_back({from_base64(webhook["clientConfig"]["caBundle"].text()).value_or(""),
                        service ? fmt::format("{}.{}.svc", service["name"].text(), service["namespace"].text()) : ""});
  }
}

// The patch sets every caBundle and nothing else, and only in the version that was read.
Task<bool> RegisteredBundle::publish(const std::string& authorities) {
  if (response_.status == 404) co_return true;  // Switched off, or not installed yet: no caller needs telling.
  response_.require_ok("cannot read " + description_);
  std::string wanted = is_changing_ ? merge_bundles(bundle(), authorities) : authorities;
  if (std::all_of(entries_.begin(), entries_.end(), [&](const Entry& one) { return one.bundle == wanted; })) {
    if (is_ours_ || is_changing_) co_return true;
    // Helm 4 would remove a bundle that only it has set. A change makes it ours, and the next round undoes the change.
    wanted += "\n";
  }

  JsonWriter patch;
  const auto operation = [&](std::string_view op, const std::string& path, const std::string& value) {
    patch.object([&] {
      patch.member("op", op);
      patch.member("path", path);
      patch.member("value", value);
    });
  };
  patch.array([&] {
    operation("replace", "/metadata/resourceVersion", version_);
    for (std::size_t index = 0; index < entries_.size(); ++index)
      operation("add", fmt::format("/webhooks/{}/clientConfig/caBundle", index), to_base64(wanted));
  });
  const ApiRequest request{.method = "PATCH",
                           .path = path_ + "?fieldManager=allot",
                           .body = patch.take(),
                           .content_type = "application/json-patch+json",
                           .timeout = poll_timeout};
  const ApiResponse response = co_await client_.call(request);
  if (response.status != 409 && response.status != 404) {
    response.require_ok("cannot set caBundle in " + description_);
    log::info("set caBundle in {}", description_);
    if (is_changing_) news_until_ = std::chrono::steady_clock::now() + time_to_spread;
  }
  co_return false;
}

std::string RegisteredBundle::bundle() const {
  std::string all;
  for (const Entry& entry : entries_) all = merge_bundles(all, entry.bundle);
  return all;
}

// With no bundle, the API server checks a URL by its system's roots, which are not known here.
bool RegisteredBundle::trusts(const std::string& certificate) const {
  return entries_.empty() || std::any_of(entries_.begin(), entries_.end(), [&](const Entry& one) {
           return (one.bundle.empty() && one.host.empty()) || bundle_trusts(one.bundle, certificate, one.host);
         });
}

}  // namespace allot
