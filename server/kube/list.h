#pragma once

#include <functional>
#include <string>

#include "admission/json/parser.h"
#include "server/kube/client.h"

namespace allot {

// Lists the collection at `path` (which may have a query), holding one page at a time, and returns the list's
// resourceVersion. An item is valid only during its call. Throws ApiError, with status 410 if the list expired between
// two pages; the caller then discards what it has seen. `on_page` runs after each.
Task<std::string> list_all(Client& client, const std::string& path, bool metadata_only,
                           const std::function<void(const Field& item)>& on_item, const std::function<void()>& on_page,
                           JsonParser::ManagedFields managed_fields = JsonParser::ManagedFields::skip);

}  // namespace allot
