#include "server/webhook/serve/scrapers.h"

#include <openssl/sha.h>

#include <algorithm>
#include <array>

#include "admission/json/parser.h"
#include "admission/json/writer.h"
#include "server/system/clock.h"
#include "server/system/trouble_log.h"

namespace allot {
namespace {

using namespace std::chrono_literals;

constexpr Duration memory_of_a_yes = 30s;
constexpr Duration memory_of_a_no = 2s;
// A token that was good this lately is asked about again however many strangers call.
constexpr Duration memory_of_a_scraper = 10min;
// Anyone can send tokens, and each costs the API server a review.
constexpr Duration spacing_of_strangers = 100ms;
constexpr Duration burst_of_strangers = 10 * spacing_of_strangers;
constexpr Duration time_to_review_a_token = 2s;

std::string digest_of(const std::string& token) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(token.data()), token.size(), digest.data());
  return {digest.begin(), digest.end()};
}

ApiRequest token_review(const std::string& token) {
  return {.method = "POST",
          .path = "/apis/authentication.k8s.io/v1/tokenreviews",
          .body = json_object([&](JsonWriter& out) { out.object("spec", [&] { out.member("token", token); }); }),
          .timeout = time_to_review_a_token};
}

ApiRequest metrics_access_review(const Field& user) {
  const auto write_spec = [&](JsonWriter& out) {
    out.object("spec", [&] {
      out.member("user", user["username"]);
      for (const std::string_view field : {"uid", "groups", "extra"}) out.member(field, user[field]);
      out.object("nonResourceAttributes", [&] {
        out.member("verb", "get");
        out.member("path", "/metrics");
      });
    });
  };
  return {.method = "POST",
          .path = "/apis/authorization.k8s.io/v1/subjectaccessreviews",
          .body = json_object(write_spec),
          .timeout = time_to_review_a_token};
}

}  // namespace

Task<bool> Scrapers::ask(const std::string& token) {
  JsonParser parser = parser_for_stored();
  const ApiRequest who = token_review(token);
  const ApiResponse identity = co_await client_.call(who);
  identity.require_ok("cannot review a scraper's token");
  const Field status = parser.parse(identity.body)["status"];
  if (!status["authenticated"].boolean().value_or(false)) co_return false;

  const ApiRequest whether = metrics_access_review(status["user"]);
  const ApiResponse access = co_await client_.call(whether);
  access.require_ok("cannot review a scraper's rights");
  co_return parser.parse(access.body)["status"]["allowed"].boolean().value_or(false);
}

Task<bool> Scrapers::may_read_usage(std::string authorization) {
  constexpr std::string_view scheme = "bearer ";
  if (authorization.size() <= scheme.size() || lower_case(authorization.substr(0, scheme.size())) != scheme)
    co_return false;
  const std::string token = authorization.substr(scheme.size());
  const std::string digest = digest_of(token);
  const Instant now = boot_now();
  std::erase_if(known_, [&](const auto& entry) {
    return now >= entry.second.until + (entry.second.may ? memory_of_a_scraper : Duration::zero());
  });
  if (const auto known = known_.find(digest); known == known_.end()) {
    if (next_stranger_ > now + burst_of_strangers) co_return false;
    next_stranger_ = std::max(next_stranger_, now) + spacing_of_strangers;
  } else if (now < known->second.until) {
    co_return known->second.may;
  }

  bool may = false;
  try {
    may = co_await ask(token);
    known_[digest] = {may, now + (may ? memory_of_a_yes : memory_of_a_no)};
  } catch (const ApiError& error) {
    log_trouble(log::Level::warn, root_cause(error), error.what());
  }
  co_return may;
}

}  // namespace allot
