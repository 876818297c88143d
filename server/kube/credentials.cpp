#include "server/kube/credentials.h"

#include <fmt/core.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <algorithm>

#include "admission/base/bad_input.h"
#include "admission/base/text.h"
#include "server/kube/api_error.h"
#include "server/kube/exec_plugin.h"
#include "server/system/clock.h"
#include "server/system/log.h"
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

TlsSettings settings_for(const Access& access, bool verify) {
  TlsSettings settings = make_tls_settings(TlsRole::client);
  SSL_CTX_set_mode(settings.get(), SSL_MODE_RELEASE_BUFFERS);  // Watches are many, and mostly silent.
  SSL_CTX_set_verify(settings.get(), verify ? SSL_VERIFY_PEER : SSL_VERIFY_NONE, nullptr);
  std::string_view part = "certificate authority";
  try {
    if (!access.authority.empty()) {
      trust(SSL_CTX_get_cert_store(settings.get()), access.authority);
    } else if (verify) {
      require_openssl(SSL_CTX_set_default_verify_paths(settings.get()) == 1, "cannot load the system's");
    }
    part = "client certificate";
    if (access.client != KeyPair{}) present(settings.get(), ParsedPair(access.client));
  } catch (const CertificateError& error) {
    throw BadInput(fmt::format("the cluster's {}: {}", part, error.what()));
  }
  return settings;
}

// As in kubectl, a token or certificate in the kubeconfig overrides its plugin, and plain HTTP carries no credentials.
bool uses_plugin(const ClusterConfig& config) {
  return config.exec && config.server.tls && config.token.empty() && config.token_file.empty() &&
         config.client_certificate.empty();
}

}  // namespace

Credentials::Credentials(const ClusterConfig& config) : config_(config) {
  latest_ = uses_plugin(config) ? Renewal{std::make_shared<Access>()} : renew({}, {});
}

std::shared_ptr<const Access> Credentials::current(const CallBudget& budget) {
  std::unique_lock lock(mutex_);
  if (!renewed_.wait_until(lock, budget.stop, budget.deadline, [this] { return !renewing_; })) {
    throw ApiError("still waiting for credentials",
                   budget.stop.stop_requested() ? ApiError::Transport::stopped : ApiError::Transport::timed_out);
  }
  if (wall_now() < latest_.due) return latest_.access;

  renewing_ = true;
  Renewal next = latest_;
  lock.unlock();
  std::exception_ptr failure;
  try {
    next = renew(*next.access, budget);
  } catch (const BadInput& error) {
    if (uses_plugin(config_)) failure = std::make_exception_ptr(ApiError(error.what()));
    // A file may be caught half written. If what we hold has lapsed, the 401 that follows is reported.
    log::debug("keeping the old credentials: {}", error.what());
  } catch (const std::exception&) {
    failure = std::current_exception();
  }
  lock.lock();
  latest_ = std::move(next);
  renewing_ = false;
  renewed_.notify_all();
  if (failure) std::rethrow_exception(failure);
  return latest_.access;
}

void Credentials::refused(const std::shared_ptr<const Access>& access) {
  const std::lock_guard lock(mutex_);
  if (access == latest_.access) latest_.due = {};
}

Credentials::Renewal Credentials::renew(const Access& old, const CallBudget& budget) const {
  const auto access = std::make_shared<Access>();
  Renewal renewal{access, wall_now() + reread_interval};
  if (!config_.server.tls) return renewal;

  access->authority = config_.certificate_authority.read();
  if (config_.exec && uses_plugin(config_)) {
    ExecCredential credential = run_exec_plugin(*config_.exec, config_, budget);
    access->token = checked_token(credential.token);
    access->client = std::move(credential.client);
    renewal.due = credential.expiry.value_or(std::chrono::sys_seconds::max());
  } else {
    access->token = read_token(config_);
    access->client = {config_.client_certificate.read(), config_.client_key.read()};
  }
  const bool same_tls = old.tls && old.authority == access->authority && old.client == access->client;
  access->tls = same_tls ? old.tls : settings_for(*access, !config_.insecure_skip_tls_verify);
  if (!config_.token_file.empty() && !old.token.empty() && access->token != old.token)
    log::info("the token in {} was rotated, and the new one is in use", config_.token_file);
  return renewal;
}

TlsSession Credentials::begin_session(const Access& access) const {
  if (!access.tls) return nullptr;
  TlsSession session = begin_tls_session(access.tls.get(), TlsRole::client);
  std::string name = config_.tls_server_name.empty() ? config_.server.address.host : config_.tls_server_name;
  X509_VERIFY_PARAM* expected = SSL_get0_param(session.get());
  if (X509_VERIFY_PARAM_set1_ip_asc(expected, name.c_str()) == 1) return session;

  // Go's rules: no common name, and a wildcard only as a whole label.
  ERR_clear_error();
  if (name.ends_with('.')) name.pop_back();
  X509_VERIFY_PARAM_set_hostflags(expected, X509_CHECK_FLAG_NEVER_CHECK_SUBJECT | X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
  // To OpenSSL, an empty name matches any, and one that starts with a dot matches every subdomain.
  require_openssl(
      !name.empty() && name.front() != '.' && X509_VERIFY_PARAM_set1_host(expected, name.data(), name.size()) == 1,
      "cannot verify the server name " + in_quotes(name));
  announce_server_name(session.get(), name);
  return session;
}

}  // namespace allot
