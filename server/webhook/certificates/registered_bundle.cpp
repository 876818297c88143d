#include "server/webhook/certificates/registered_bundle.h"

#include <fmt/core.h>

#include <algorithm>

#include "admission/json/parser.h"
#include "admission/json/writer.h"
#include "certs/base64.h"
#include "server/kube/discovery.h"
#include "server/system/log.h"

namespace allot {
namespace {

// A little over the longest time between two reads of a replica.
constexpr std::chrono::milliseconds time_to_spread{2500};

// Every replica has then had many chances to object.
constexpr int reads_for_a_proposal = 15;
constexpr std::string_view proposal_annotation = "allot.dev/proposed-bundle";
constexpr std::string_view proposal_pointer = "/metadata/annotations/allot.dev~1proposed-bundle";

}  // namespace

RegisteredBundle::RegisteredBundle(ApiServer& cluster, const TlsOptions& options)
    : client_(cluster),
      path_(webhook_configuration_path(options.webhook_configuration)),
      description_("ValidatingWebhookConfiguration " + printable(options.webhook_configuration)),
      is_shared_(options.is_registered_by_allot),
      called_as_(options.called_as) {}

Task<> RegisteredBundle::read() {
  const ApiRequest request{.path = path_, .timeout = poll_timeout};
  ApiResponse response = co_await client_.call(request);
  if (response.status != 403 && response.status != 404) response.require_ok("cannot read " + description_);
  response_ = std::move(response);
  entries_.clear();
  entry_count_ = 0;
  SharedBundle found;
  if (response_.ok()) {
    JsonParser parser = parser_for_stored();
    const Field configuration = parser.parse(response_.body);
    version_ = configuration["metadata"]["resourceVersion"].text();
    found.proposed = configuration["metadata"]["annotations"][proposal_annotation].text();
    entry_count_ = configuration["webhooks"].items().size();
    for (const Field webhook : configuration["webhooks"].items()) {
      const Field service = webhook["clientConfig"]["service"];
      entries_.insert({from_base64(webhook["clientConfig"]["caBundle"].text()).value_or(""),
                       service ? fmt::format("{}.{}.svc", service["name"].text(), service["namespace"].text()) : ""});
    }
    for (const Entry& entry : entries_) found.trusted = merge_bundles(found.trusted, entry.bundle);
  }
  unchanged_reads_ = found == stored_ ? std::min(unchanged_reads_ + 1, reads_for_a_proposal) : 0;
  stored_ = std::move(found);
}

// The patch holds only for the version that was read.
std::string RegisteredBundle::patch_for(const SharedBundle& wanted, bool sets_bundles) const {
  JsonWriter patch;
  const auto operation = [&](std::string_view op, std::string_view path, const std::string& value) {
    patch.object([&] {
      patch.member("op", op);
      patch.member("path", path);
      patch.member_unless_empty("value", value);
    });
  };
  patch.array([&] {
    operation("replace", "/metadata/resourceVersion", version_);
    if (wanted.proposed != stored_.proposed)
      operation(wanted.proposed.empty() ? "remove" : "add", proposal_pointer, wanted.proposed);
    for (std::size_t index = 0; sets_bundles && index < entry_count_; ++index)
      operation("add", fmt::format("/webhooks/{}/clientConfig/caBundle", index), to_base64(wanted.trusted));
  });
  return patch.take();
}

Task<bool> RegisteredBundle::publish(const std::string& authorities) {
  own_authorities_ = authorities;
  if (response_.status == 404) co_return true;  // Switched off, or not installed yet: no caller needs telling.
  response_.require_ok("cannot read " + description_);
  if (entries_.empty()) co_return true;
  SharedBundle wanted{authorities};
  if (is_shared_) wanted = next_shared_bundle(stored_, authorities, served_, unchanged_reads_ == reads_for_a_proposal);
  const bool sets_bundles = std::any_of(entries_.begin(), entries_.end(), [&](const Entry& one) {
    return !bundle_includes(one.bundle, wanted.trusted) || !bundle_includes(wanted.trusted, one.bundle);
  });
  if (!sets_bundles && wanted.proposed == stored_.proposed) co_return true;

  const ApiRequest request{.method = "PATCH",
                           .path = path_ + "?fieldManager=allot",
                           .body = patch_for(wanted, sets_bundles),
                           .content_type = "application/json-patch+json",
                           .timeout = poll_timeout};
  const ApiResponse response = co_await client_.call(request);
  if (response.status == 409 || response.status == 404) co_return false;
  response.require_ok("cannot set caBundle in " + description_);
  if (sets_bundles) log::info("set caBundle in {}", description_);
  if (is_shared_ && !bundle_includes(stored_.trusted, authorities)) {
    before_news_ = stored_.trusted;
    news_until_ = std::chrono::steady_clock::now() + time_to_spread;
  }
  co_return false;
}

bool RegisteredBundle::trusts(const std::string& certificate) const {
  if (is_news()) return bundle_trusts(before_news_, certificate, called_as_);
  // The leader will write its first entries with its own CAs.
  if (entries_.empty()) return !is_shared_ || bundle_trusts(own_authorities_, certificate, called_as_);
  // With no bundle, the API server checks a URL by its system's roots, which are not known here.
  return std::any_of(entries_.begin(), entries_.end(), [&](const Entry& one) {
    return (one.bundle.empty() && one.host.empty()) || bundle_trusts(one.bundle, certificate, one.host);
  });
}

}  // namespace allot
