#include "server/kube/credentials.h"

#include "admission/base/bad_input.h"
#include "certs/base64.h"
#include "server/kube/exec_plugin.h"
#include "server/system/clock.h"
#include "server/system/small_file.h"

namespace allot {
namespace {

constexpr std::chrono::seconds reread_interval{30};

// The token goes into a header, so it must not be able to end one.
std::string checked_token(std::string token) {
  constexpr const char* spaces = " \t\r\n";
  token.erase(token.find_last_not_of(spaces) + 1).erase(0, token.find_first_not_of(spaces));
  if (has_control_byte(token)) throw BadInput("the token holds a control character");
  return token;
}

std::string read_token(const ClusterConfig& config) {
  if (config.token_file.empty()) return checked_token(config.token);
  std::string token = checked_token(read_small_file(config.token_file));
  if (token.empty()) throw BadInput(fmt::format("the token file {} is empty", printable(config.token_file)));
  return token;
}

// As in kubectl, a token or certificate in the kubeconfig overrides its plugin, and plain HTTP carries no credentials.
bool uses_plugin(const ClusterConfig& config) {
  return config.exec && config.server.tls && config.token.empty() && config.basic_login.empty() &&
         config.token_file.empty() && config.client_certificate.empty();
}

}  // namespace

Credentials::Credentials(const ClusterConfig& config) : config_(config) {
  if (!uses_plugin(config)) latest_ = renew({}, {});
}

Task<std::shared_ptr<const Access>> Credentials::current(Duration patience) {
  std::uint64_t runs = 0;
  {
    const std::scoped_lock lock(mutex_);
    if (wall_now() >= latest_.due && !uses_plugin(config_)) reread_files();
    if (wall_now() < latest_.due || !uses_plugin(config_)) co_return latest_.access;
    runs = ran_.count();
    if (!std::exchange(running_, true))
      plugin_ = std::jthread([this, old = latest_.access](const std::stop_token& stop) { run_plugin(old, stop); });
  }
  co_await ran_.wait(runs, patience);
  const std::scoped_lock lock(mutex_);
  if (ran_.count() == runs) throw ApiError("still waiting for credentials", ApiError::Transport::timed_out);
  if (failure_) throw ApiError(*failure_);
  co_return latest_.access;
}

// A file may be caught half written. If what we hold has lapsed, the 401 that follows is reported too.
void Credentials::reread_files() {
  try {
    latest_ = renew(*latest_.access, {});
  } catch (const BadInput& error) {
    log_trouble(log::Level::warn, root_cause(error), fmt::format("keeping the old credentials: {}", error.what()));
  }
}

void Credentials::run_plugin(const std::shared_ptr<const Access>& old, const std::stop_token& stop) {
  std::optional<Renewal> renewal;
  std::optional<ApiError> failure;
  try {
    renewal = renew(*old, stop);
  } catch (const std::exception& error) {
    failure.emplace(error.what());
  }
  const std::scoped_lock lock(mutex_);
  if (renewal) latest_ = std::move(*renewal);
  failure_ = std::move(failure);
  running_ = false;
  if (!stop.stop_requested()) ran_.notify();
}

void Credentials::refused(const std::shared_ptr<const Access>& access) {
  const std::scoped_lock lock(mutex_);
  if (access == latest_.access) latest_.due = {};
}

Credentials::Renewal Credentials::renew(const Access& old, const std::stop_token& stop) const {
  const auto access = std::make_shared<Access>();
  Renewal renewal{access, wall_now() + reread_interval};
  if (!config_.server.tls) return renewal;
  access->authority = config_.certificate_authority.read();
  std::string token;
  if (config_.exec && uses_plugin(config_)) {
    ExecCredential credential = run_exec_plugin(*config_.exec, config_, stop);
    token = checked_token(credential.token);
    access->client = std::move(credential.client);
    renewal.due = credential.expiry.value_or(std::chrono::sys_seconds::max());
  } else {
    token = read_token(config_);
    access->client = {config_.client_certificate.read(), config_.client_key.read()};
  }
  if (!config_.basic_login.empty()) access->authorization = "Basic " + to_base64(config_.basic_login);
  if (!token.empty()) access->authorization = "Bearer " + token;

  const bool same_tls = old.tls && old.authority == access->authority && old.client == access->client;
  try {
    access->tls =
        same_tls ? old.tls : make_client_settings(access->authority, access->client, !config_.insecure_skip_tls_verify);
  } catch (const CertificateError& error) {
    throw BadInput(fmt::format("the cluster's {}", error.what()));
  }
  if (!config_.token_file.empty() && !old.authorization.empty() && access->authorization != old.authorization)
    log::info("the token in {} was rotated, and the new one is in use", config_.token_file);
  return renewal;
}

}  // namespace allot
