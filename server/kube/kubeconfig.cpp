#include "server/kube/kubeconfig.h"

#include <fmt/core.h>

#include <deque>

#include "admission/base/text.h"
#include "admission/json/parser.h"
#include "admission/json/writer.h"
#include "certs/base64.h"
#include "server/https/proxy.h"
#include "server/manifests/manifests.h"
#include "server/manifests/scalars.h"
#include "server/system/small_file.h"

namespace allot {
namespace {

// One kubeconfig. As for kubectl, it may be empty, and a second document in it is ignored.
struct File {
  explicit File(std::string named) : path(std::move(named)) {
    read_first_document(bytes_of(read_small_file(path)), path, tree);
  }

  std::string path;
  Document tree;
};

// A value in a kubeconfig. Unlike Field's, its errors never quote the value, since it may be a secret.
class Setting {
 public:
  explicit Setting(const File& file)
      : Setting(file, file.tree.empty() ? Field(nothing) : file.tree.root(), "a kubeconfig", file.tree.first_line()) {}

  explicit operator bool() const { return static_cast<bool>(field_); }

  Setting operator[](const std::string& key) const {
    require(&rapidjson::Value::IsObject, "must be a mapping");
    return child(field_[key] ? field_[key] : Field(nothing), key, key);
  }

  std::vector<std::pair<std::string, Setting>> members() const {
    require(&rapidjson::Value::IsObject, "must be a mapping");
    std::vector<std::pair<std::string, Setting>> members;
    for (const auto& [key, value] : field_.members()) members.emplace_back(key, (*this)[std::string(key)]);
    return members;
  }

  std::vector<Setting> items() const {
    require(&rapidjson::Value::IsArray, "must be a list");
    std::vector<Setting> items;
    for (const Field item : field_.items()) items.push_back(child(item, name_, std::to_string(items.size())));
    return items;
  }

  std::string text() const {
    if (*this && (field_.value()->IsNumber() || field_.value()->IsBool())) return json();
    require(&rapidjson::Value::IsString, "must be a string");
    return field_.string();
  }

  bool flag() const {
    if (*this && field_.value()->IsString()) {
      const Event word = type_plain_scalar(field_.text());
      if (word.type == Event::Type::boolean) return word.integer != 0;
    }
    require(&rapidjson::Value::IsBool, "must be true or false");
    return field_.boolean().value_or(false);
  }

  // Relative to the file that names it.
  std::string path() const {
    const std::string path = text();
    return path.empty() || path.front() == '/' ? path : file_->path.substr(0, file_->path.rfind('/') + 1) + path;
  }

  std::string json() const { return to_json(field_); }

  [[noreturn]] void fail(std::string_view cause) const {
    throw BadInput(fmt::format("{}: {} {}", place(file_->path, line_), printable(name_), cause));
  }

 private:
  static inline const rapidjson::Value nothing;

  Setting(const File& file, const Field& field, std::string name, std::size_t line)
      : file_(&file), field_(field), name_(std::move(name)), line_(line) {}

  Setting child(const Field& field, const std::string& name, const std::string& step) const {
    return {*file_, field, name, field ? file_->tree.line_of(field_, {step}) : line_};
  }

  void require(bool (rapidjson::Value::*has_type)() const, std::string_view cause) const {
    if (*this && !(field_.value()->*has_type)()) fail(cause);
  }

  const File* file_;
  Field field_;
  std::string name_;
  std::size_t line_;
};

// `kind` is context, cluster or user.
Setting find_named(const std::vector<Setting>& documents, const std::string& kind, const std::string& name) {
  std::vector<std::string> known;
  for (const Setting& document : documents) {
    for (const Setting& entry : document[kind + "s"].items()) {
      if (known.emplace_back(entry["name"].text()) == name) return entry[kind];
    }
  }
  throw BadInput(fmt::format("the kubeconfig has no {} {} (it has {})", kind, in_quotes(name),
                             known.empty() ? "none" : printable(join(known, ", "), 300)));
}

PemSource read_pem(const Setting& parent, const std::string& key) {
  const Setting data = parent[key + "-data"];
  const auto bytes = from_base64(data.text());
  if (!bytes) data.fail("is not base64");
  PemSource source{.data = *bytes, .file = parent[key].path()};
  if (!source.data.empty() && !source.file.empty()) data.fail("cannot be set together with " + key);
  return source;
}

void read_cluster(const Setting& cluster, ClusterConfig& config) {
  if (const std::string proxy = cluster["proxy-url"].text(); !proxy.empty()) {
    try {
      config.proxy = parse_proxy_url(proxy);
    } catch (const BadInput& error) {
      cluster["proxy-url"].fail(error.what());
    }
  }
  const std::string url = cluster["server"].text();
  if (url.empty()) cluster.fail("has no server");
  try {
    config.server = parse_server_url(url);
  } catch (const BadInput& error) {
    cluster["server"].fail(fmt::format("is wrong: {}", error.what()));
  }
  config.certificate_authority = read_pem(cluster, "certificate-authority");
  config.tls_server_name = cluster["tls-server-name"].text();
  config.insecure_skip_tls_verify = cluster["insecure-skip-tls-verify"].flag();
  if (config.insecure_skip_tls_verify && !config.certificate_authority.empty()) {
    cluster["insecure-skip-tls-verify"].fail("cannot be set together with a certificate authority");
  }
}

ExecPlugin read_exec(const Setting& exec, const Setting& cluster) {
  ExecPlugin plugin{.api_version = exec["apiVersion"].text(),
                    .command = exec["command"].text(),
                    .install_hint = exec["installHint"].text(),
                    .interactive_mode = exec["interactiveMode"].text(),
                    .provide_cluster_info = exec["provideClusterInfo"].flag()};
  if (plugin.api_version != "client.authentication.k8s.io/v1" &&
      plugin.api_version != "client.authentication.k8s.io/v1beta1") {
    exec.fail("needs apiVersion client.authentication.k8s.io/v1 or client.authentication.k8s.io/v1beta1");
  }
  if (plugin.command.empty()) exec.fail("has no command");
  // A bare name is looked up in PATH.
  if (plugin.command.find('/') != std::string::npos) plugin.command = exec["command"].path();
  for (const Setting& argument : exec["args"].items()) plugin.args.push_back(argument.text());
  for (const Setting& entry : exec["env"].items()) plugin.env.emplace_back(entry["name"].text(), entry["value"].text());
  for (const Setting& entry : cluster["extensions"].items()) {
    if (entry["name"].text() == "client.authentication.k8s.io/exec")
      plugin.cluster_extension = entry["extension"].json();
  }
  return plugin;
}

NamedValues read_impersonation(const Setting& user) {
  NamedValues headers;
  const auto add = [&](const std::string& header, const Setting& setting) {
    const std::string value = setting.text();
    if (has_control_byte(value)) setting.fail("holds a control character");
    if (!value.empty()) headers.emplace_back(header, value);
  };
  add("Impersonate-User", user["as"]);
  add("Impersonate-Uid", user["as-uid"]);
  for (const Setting& group : user["as-groups"].items()) add("Impersonate-Group", group);
  for (const auto& [key, values] : user["as-user-extra"].members()) {
    for (const Setting& value : values.items()) add("Impersonate-Extra-" + url_escape(key), value);
  }
  if (!headers.empty() && user["as"].text().empty())
    user.fail("needs `as` to go with as-groups, as-uid or as-user-extra");
  return headers;
}

void read_user(const Setting& user, const Setting& cluster, ClusterConfig& config) {
  config.token = user["token"].text();
  if (const Setting provider = user["auth-provider"]; provider && config.token.empty()) {
    if (provider["name"].text() != "oidc") provider.fail("is not supported unless it is oidc: use an exec plugin");
    config.token = provider["config"]["id-token"].text();
    if (config.token.empty()) provider.fail("has no id-token: run kubectl once, which fetches one");
  }
  config.token_file = user["tokenFile"].path();
  config.client_certificate = read_pem(user, "client-certificate");
  config.client_key = read_pem(user, "client-key");
  if (config.client_certificate.empty()) config.client_key = {};
  if (!config.client_certificate.empty() && config.client_key.empty())
    user.fail("has a client certificate and no client-key");
  if (!user["username"].text().empty()) config.basic_login = user["username"].text() + ":" + user["password"].text();
  if (user["exec"]) config.exec = read_exec(user["exec"], cluster);
  config.impersonation = read_impersonation(user);
}

}  // namespace

std::optional<ClusterConfig> read_kubeconfigs(const std::vector<std::string>& files, const std::string& context) {
  std::deque<File> loaded;
  std::vector<Setting> documents;
  std::string chosen = context;
  for (const std::string& file : files) {
    documents.emplace_back(loaded.emplace_back(file));
    if (chosen.empty()) chosen = documents.back()["current-context"].text();
  }
  if (chosen.empty()) return std::nullopt;

  const Setting entry = find_named(documents, "context", chosen);
  const Setting cluster = find_named(documents, "cluster", entry["cluster"].text());
  ClusterConfig config;
  read_cluster(cluster, config);
  if (const std::string user = entry["user"].text(); !user.empty()) {
    read_user(find_named(documents, "user", user), cluster, config);
  }
  if (const std::string name = entry["namespace"].text(); !name.empty()) config.namespace_name = name;
  return config;
}

}  // namespace allot
