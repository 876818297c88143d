#include "server/kube/list.h"

#include <fmt/core.h>

#include "admission/json/parser.h"

namespace allot {
namespace {

constexpr int full_page = 250;
constexpr std::chrono::seconds page_timeout{65};  // The API server gives up after 60 s.

}  // namespace

Task<std::string> list_all(Client& client, const std::string& path, bool metadata_only,
                           const std::function<void(const Field& item)>& on_item, const std::function<void()>& on_page,
                           JsonParser::ManagedFields managed_fields) {
  const char separator = path.find('?') == std::string::npos ? '?' : '&';
  JsonParser parser(managed_fields, JsonParser::Extremes::skip);
  std::string next_page;
  for (int limit = full_page;;) {
    const ApiRequest request{.path = fmt::format("{}{}limit={}{}", path, separator, limit, next_page),
                             .accept = metadata_only ? accept_metadata_list : "application/json",
                             .timeout = page_timeout,
                             .gzip = true};
    std::optional<Field> page;
    try {
      const ApiResponse response = co_await client.call(request);
      response.require_ok("cannot list " + path);
      page = parser.parse(response.body);
    } catch (const ResponseTooLarge&) {
      if (limit == 1) throw;
    } catch (const BadJson& error) {
      // Also a page of more values than the parser takes.
      if (limit == 1) throw ApiError(fmt::format("cannot list {}: {}", path, error.what()));
    }
    if (!page) {
      limit = (limit + 4) / 5;
      continue;
    }

    for (const Field& item : (*page)["items"].items()) on_item(item);
    if (on_page) on_page();
    const Field metadata = (*page)["metadata"];
    if (metadata["continue"].text().empty()) co_return metadata["resourceVersion"].string();
    next_page = "&continue=" + url_escape(metadata["continue"].text());
  }
}

}  // namespace allot
