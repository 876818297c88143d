#include "server/kube/kubeconfig.h"

#include <fmt/core.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>

#include "admission/json.h"
#include "admission/text.h"
#include "certs/base64.h"
#include "server/kube/client.h"
#include "server/tls/small_file.h"

namespace allot {
namespace {

// A value in a kubeconfig, and the file that it is from. Errors never quote it, since it may be a secret.
class Setting {
 public:
  Setting(const YAML::Node& node, std::string file, std::string name)
      : node_(node), file_(std::move(file)), name_(std::move(name)) {}
  Setting(const Setting&) = default;
  Setting& operator=(const Setting&) = delete;  // Assigning to a YAML::Node would change the document.

  explicit operator bool() const { return !node_.IsNull(); }

  Setting operator[](const std::string& key) const {
    for (const auto& [name, value] : members()) {
      if (name == key) return value;
    }
    return {YAML::Node(), file_, key};
  }

  std::vector<std::pair<std::string, Setting>> members() const {
    if (*this && !node_.IsMap()) fail("must be a mapping");
    std::vector<std::pair<std::string, Setting>> members;
    for (const auto& entry : node_) {
      members.emplace_back(entry.first.Scalar(), Setting(entry.second, file_, entry.first.Scalar()));
    }
    return members;
  }

  std::vector<Setting> items() const {
    if (*this && !node_.IsSequence()) fail("must be a list");
    std::vector<Setting> items;
    for (const auto& item : node_) items.emplace_back(item, file_, name_);
    return items;
  }

  std::string text() const {
    if (*this && !node_.IsScalar()) fail("must be a string");
    return node_.Scalar();
  }

  bool flag() const {
    bool value = false;
    if (*this && !YAML::convert<bool>::decode(node_, value)) fail("must be true or false");
    return value;
  }

  // Relative to the file that names it.
  std::string path() const {
    const std::string path = text();
    return path.empty() || path.front() == '/' ? path : file_.substr(0, file_.rfind('/') + 1) + path;
  }

  std::string json() const {
    int values_left = 1000;  // Aliases can make a short text endless.
    return json(values_left);
  }

  [[noreturn]] void fail(std::string_view cause) const {
    const std::string line = node_.Mark().is_null() ? "" : fmt::format(":{}", node_.Mark().line + 1);
    throw BadInput(printable(fmt::format("{}{}: {} {}", file_, line, name_, cause)));
  }

 private:
  std::string json(int& values_left) const {
    if (--values_left < 0) fail("is too large");
    std::vector<std::string> parts;
    if (node_.IsMap()) {
      for (const auto& [key, value] : members()) parts.push_back(json_string(key) + ":" + value.json(values_left));
      return "{" + join(parts, ",") + "}";
    }
    if (node_.IsSequence()) {
      for (const Setting& item : items()) parts.push_back(item.json(values_left));
      return "[" + join(parts, ",") + "]";
    }
    if (!*this) return "null";
    try {
      if (node_.Tag() == "?") return to_json(JsonParser().parse(text()));  // Unquoted: perhaps a number or a boolean.
    } catch (const BadJson&) {
      return json_string(text());
    }
    return json_string(text());
  }

  YAML::Node node_;
  std::string file_, name_;
};

Setting load(const std::string& file) {
  try {
    return {YAML::Load(read_small_file(file)), file, "a kubeconfig"};
  } catch (const YAML::Exception& error) {
    throw BadInput(printable(fmt::format("{}:{}: {}", file, error.mark.line + 1, error.msg)));
  }
}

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
  if (!cluster["proxy-url"].text().empty()) {
    cluster["proxy-url"].fail("is not supported: run `kubectl proxy` and use its address as the server");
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
    if (std::any_of(value.begin(), value.end(), [](unsigned char c) { return c < ' ' || c == 0x7f; })) {
      setting.fail("holds a control character");
    }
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
  if (user["auth-provider"]) user["auth-provider"].fail("is not supported: use an exec plugin, such as kubelogin");
  config.token = user["token"].text();
  config.token_file = user["tokenFile"].path();
  config.client_certificate = read_pem(user, "client-certificate");
  config.client_key = read_pem(user, "client-key");
  if (config.client_certificate.empty()) config.client_key = {};
  if (!config.client_certificate.empty() && config.client_key.empty())
    user.fail("has a client certificate and no client-key");
  if (!user["username"].text().empty() && config.client_certificate.empty()) {
    user["username"].fail(
        "is not supported, as in Kubernetes since 1.19: use a token, a certificate or an exec plugin");
  }
  if (user["exec"]) config.exec = read_exec(user["exec"], cluster);
  config.impersonation = read_impersonation(user);
}

}  // namespace

std::optional<ClusterConfig> read_kubeconfigs(const std::vector<std::string>& files, const std::string& context) {
  std::vector<Setting> documents;
  std::string chosen = context;
  for (const std::string& file : files) {
    documents.push_back(load(file));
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
