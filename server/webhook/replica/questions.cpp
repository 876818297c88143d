#include "server/webhook/replica/questions.h"

#include "admission/json/parser.h"
#include "admission/json/writer.h"
#include "admission/known_kinds.h"
#include "server/kube/discovery.h"
#include "server/system/trouble_log.h"

namespace allot {
namespace {

constexpr std::chrono::milliseconds time_to_answer{1200};
constexpr int max_open = 32;

std::string access_review(std::string_view user_info, const std::string& ns) {
  JsonParser parser;
  const Field user = parser.parse(user_info);
  return json_object([&](JsonWriter& out) {
    out.member("apiVersion", "authorization.k8s.io/v1");
    out.member("kind", "SubjectAccessReview");
    out.object("spec", [&] {
      out.member("user", user["username"]);
      for (const std::string_view field : {"uid", "groups", "extra"}) out.member(field, user[field]);
      out.object("resourceAttributes", [&] {
        out.member("verb", "update");
        out.member("group", "allot.dev");
        out.member("resource", ns.empty() ? "clusterquotas" : "quotashares");
        out.member_unless_empty("namespace", ns);
      });
    });
  });
}

}  // namespace

Task<std::optional<ApiResponse>> Questions::ask(const ApiRequest& request, std::string_view purpose) {
  std::optional<ApiResponse> answer;
  ++open_;
  try {
    if (open_ > max_open) throw ApiError(fmt::format("cannot {}: too many questions are open", purpose));
    ApiResponse response = co_await client_.call(request);
    if (response.status != 404 || request.method != "GET") response.require_ok(purpose);
    answer = std::move(response);
  } catch (const ApiError& error) {
    log_trouble(log::Level::warn, root_cause(error), error.what());
  }
  --open_;
  co_return answer;
}

Task<std::optional<bool>> Questions::fetch_namespace(const std::string& name) {
  if (!can_be_name(name)) co_return false;
  const ApiRequest request{.path = "/api/v1/namespaces/" + url_escape(name), .timeout = time_to_answer};
  const std::optional<ApiResponse> response = co_await ask(request, "get a namespace");
  if (!response) co_return std::nullopt;
  if (!response->ok()) co_return false;
  const ObjectPtr ns =
      read_stored(Namespace::resource_name, parser_for_stored().parse(response->body), wall_now()).object;
  live_.with([&](Replica& replica, Instant) { replica.cache().store_ahead(ns); });
  co_return true;
}

// A list with one name, since allot's role may not get every kind that it watches.
Task<std::optional<bool>> Questions::exists(const Object& object) {
  if (!can_be_name(object.ns) || !can_be_name(object.name)) co_return false;
  const ApiRequest request{
      .path = fmt::format("{}?fieldSelector={}", served_as(*find_kind(object.resource)).path_in(object.ns),
                          url_escape("metadata.name=" + object.name)),
      .timeout = time_to_answer};
  const std::optional<ApiResponse> response = co_await ask(request, "look up a name");
  if (!response) co_return std::nullopt;
  co_return response->ok() && !parser_for_stored().parse(response->body)["items"].items().empty();
}

Task<std::optional<bool>> Questions::may_edit(const std::string& user_info, const std::string& ns) {
  const ApiRequest request{.method = "POST",
                           .path = "/apis/authorization.k8s.io/v1/subjectaccessreviews",
                           .body = access_review(user_info, ns),
                           .timeout = time_to_answer};
  const std::optional<ApiResponse> response = co_await ask(request, "ask the authorizer");
  if (!response) co_return std::nullopt;
  co_return parser_for_stored().parse(response->body)["status"]["allowed"].boolean().value_or(false);
}

}  // namespace allot
