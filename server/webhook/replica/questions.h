#pragma once

#include "server/kube/client.h"
#include "server/webhook/replica/live.h"

namespace allot {

// What a review may need to ask the API server, for the coroutines of one thread. No answer is nothing, and is logged.
class Questions {
 public:
  Questions(Live& live, ApiServer& server) : live_(live), client_(server) {}

  // Whether the Namespace exists. If so, it is in the cache afterwards.
  Task<std::optional<bool>> fetch_namespace(const std::string& name);
  // Whether the API server has an object of that name. Its kind must be one that is always watched.
  Task<std::optional<bool>> exists(const Object& object);
  // Whether the user may update the QuotaShares of `ns`, or if that is empty, ClusterQuotas.
  Task<std::optional<bool>> may_edit(const std::string& user_info, const std::string& ns);

 private:
  Task<std::optional<ApiResponse>> ask(const ApiRequest& request, std::string_view purpose);

  Live& live_;
  Client client_;
  int open_ = 0;
};

}  // namespace allot
