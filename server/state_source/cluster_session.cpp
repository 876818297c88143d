#include "server/state_source/cluster_session.h"

#include "server/kube/credentials.h"
#include "server/kube/list.h"

namespace allot {
namespace {

using namespace std::chrono_literals;

ClusterConfig config_for(const Source& source) {
  ClusterConfig config = load_cluster_config(source.kubeconfig, source.context);
  config.patient = true;
  config.request_timeout = source.request_timeout > 0s ? source.request_timeout : 24h;
  if (source.as_user.empty() && !source.as_groups.empty()) throw BadInput("--as-group needs --as");
  if (!source.as_user.empty()) config.impersonation = {{"Impersonate-User", source.as_user}};
  for (const std::string& group : source.as_groups) config.impersonation.emplace_back("Impersonate-Group", group);
  for (const auto& [header, value] : config.impersonation)
    if (has_control_byte(value)) throw BadInput("--as and --as-group cannot hold a control character");
  return config;
}

}  // namespace

ClusterSession::ClusterSession(const Source& source) : server_(config_for(source)) {
  // A plugin may ask the user something, and the progress line would wipe its question.
  loop_.run_task(server_.credentials().current(1h));
  progress_.set("Reaching " + server_.config().server.text);
  spawn(loop_.executor(), show_progress());
}

Task<> ClusterSession::show_progress() {
  for (;;) {
    co_await sleep_for(250ms);
    progress_.show();
  }
}

bool ClusterSession::list(const std::string& path, bool metadata_only, const std::function<void(const Field&)>& on_item,
                          const std::function<void()>& on_restart) {
  constexpr int expired = 410;
  progress_.set("Reading " + path.substr(path.rfind('/') + 1));
  // Only what is applied by hand has managers that matter.
  const bool is_made = path.ends_with("/pods") || path.ends_with("/nodes");
  for (int tries_left = 2;; --tries_left) {
    try {
      loop_.run_task(list_all(client_, path, metadata_only, on_item, {},
                              is_made ? JsonParser::ManagedFields::skip : JsonParser::ManagedFields::keep));
      return true;
    } catch (const ApiError& error) {
      if (error.status() == 403 || error.status() == 404) return error.status() == 404;
      if (error.status() != expired || tries_left == 0) throw;
    }
    on_restart();
  }
}

ApiResponse ClusterSession::get(const std::string& path) { return loop_.run_task(client_.call({.path = path})); }

std::optional<ServedResource> ClusterSession::find(const std::string& resource) {
  return loop_.run_task(find_resource(client_, resource));
}

bool ClusterSession::serves_group(std::string_view group) {
  if (!groups_) {
    const ApiResponse response = get("/apis");
    groups_.emplace();
    JsonParser parser;
    for (const Field entry : parser.parse(response.ok() ? response.body : "null")["groups"].items())
      groups_->emplace(entry["name"].text());
  }
  return groups_->empty() || group.find('.') == group.npos || groups_->contains(group);
}

std::optional<int> ClusterSession::minor_version() { return loop_.run_task(find_minor_version(client_)); }

}  // namespace allot
