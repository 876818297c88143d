#pragma once

#include "server/kube/discovery.h"
#include "server/state_source/source.h"
#include "server/system/loop.h"
#include "server/system/terminal.h"

namespace allot {

// Blocking calls to the cluster of a Source, as a person makes them. They throw ApiError.
class ClusterSession {
 public:
  explicit ClusterSession(const Source& source);
  ClusterSession(const ClusterSession&) = delete;
  ClusterSession& operator=(const ClusterSession&) = delete;
  ~ClusterSession() { loop_.shut_down(); }

  const std::string& current_namespace() const { return server_.config().namespace_name; }

  // False if the user may not. What the cluster does not serve is empty. A list that expires half way is begun again,
  // after `on_restart`.
  bool list(const std::string& path, bool metadata_only, const std::function<void(const Field&)>& on_item,
            const std::function<void()>& on_restart);
  ApiResponse get(const std::string& path);
  std::optional<ServedResource> find(const std::string& resource);
  bool serves_group(std::string_view group);
  std::optional<int> minor_version();

 private:
  Task<> show_progress();

  Loop loop_;
  ApiServer server_;
  Client client_{server_};
  ProgressLine progress_;
  std::optional<std::set<std::string, std::less<>>> groups_;
};

}  // namespace allot
