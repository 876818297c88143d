#include <catch2/catch.hpp>
#include <cstdlib>

#include "admission/base/bad_input.h"
#include "scratch_folder.h"
#include "server/kube/client.h"
#include "server/kube/exec_plugin.h"
#include "server/kube/line_splitter.h"
#include "server/system/backoff.h"
#include "server/system/trouble_log.h"

using namespace allot;
using namespace std::chrono_literals;
using Catch::Contains;
using Strings = std::vector<std::string>;

namespace {

ClusterConfig load(const ScratchFolder& folder, const std::string& cluster, const std::string& user) {
  const std::string text =
      "current-context: x\ncontexts: [{name: x, context: {cluster: c, user: u}}]\n"
      "clusters: [{name: c, cluster: {" +
      cluster + "}}]\nusers: [{name: u, user: {" + user + "}}]\n";
  return load_cluster_config(folder.write("config", text), "");
}

ExecCredential run_script(const std::string& script, std::chrono::milliseconds timeout = 30s) {
  const ExecPlugin plugin{.api_version = "v", .command = "sh", .interactive_mode = "Never", .args = {"-c", script}};
  return run_exec_plugin(plugin, {}, {}, timeout);
}

}  // namespace

TEST_CASE("lines are the same however the stream is cut") {
  const std::string stream = "one\n\ntwo two\nx\nlast";
  for (std::size_t size = 1; size <= stream.size(); ++size) {
    Strings lines;
    const auto keep = [&](std::string_view line) { return lines.emplace_back(line), true; };
    LineSplitter splitter(7);
    for (std::size_t at = 0; at < stream.size(); at += size) splitter.feed(stream.substr(at, size), keep);
    CHECK(lines == Strings{"one", "two two", "x"});
    splitter.finish(keep);
    CHECK(lines.back() == "last");
  }
}

TEST_CASE("the splitter stops when told to, and at a line past its limit") {
  int calls = 0;
  CHECK_FALSE(LineSplitter(7).feed("a\nb\nc\n", [&](std::string_view line) { return ++calls, line != "b"; }));
  CHECK(calls == 2);

  const auto ignore = [](std::string_view) { return true; };
  CHECK_THROWS_AS(LineSplitter(7).feed("12345678\n", ignore), BadInput);
  LineSplitter splitter(7);
  splitter.feed("1234567", ignore);
  CHECK_THROWS_WITH(splitter.feed("8", ignore), "a line is longer than the limit of 7 bytes");
}

TEST_CASE("a name stays one segment of a path") {
  CHECK(url_escape("web-1.example_x") == "web-1.example_x");
  CHECK(url_escape("a/../b?c=d&e#f %\r\n\xc3\xa9") == "a%2F..%2Fb%3Fc%3Dd%26e%23f%20%25%0D%0A%C3%A9");
  CHECK(url_escape("..") == "%2E%2E");
}

TEST_CASE("a failure's cause is one line, from a Status or from plain text") {
  CHECK(ApiResponse{403, R"({"kind":"Status","message":"pods is forbidden"})"}.cause() ==
        "HTTP 403: pods is forbidden");
  CHECK(ApiResponse{429, "Too many requests.\n"}.cause() == "HTTP 429: Too many requests.");
  CHECK(ApiResponse{502, ""}.cause() == "HTTP 502: Bad Gateway");
  CHECK(ApiResponse{502, "<html>\n" + std::string(9999, 'x')}.cause().find('\n') == std::string::npos);
  CHECK(ApiResponse{502, std::string(9999, 'x')}.cause().size() < 600);
}

TEST_CASE("of the parts that meet one cause, the first logs it") {
  CHECK(root_cause(ApiError("cannot list pods: HTTP 403: pods is forbidden", 403)) == "HTTP 403");
  CHECK(root_cause(ApiError("API server a: timed out after 3 s", ApiError::Transport::timed_out)) == "timed out");
  CHECK(root_cause(BadInput("cannot read tls.crt: Too many open files")) == "Too many open files");

  TroubleLog first(log::Level::debug), second(log::Level::debug), patient(log::Level::debug, 1);
  for (TroubleLog* part : {&first, &second}) part->report("shared", "");
  CHECK(first.clear());
  CHECK_FALSE(second.clear());
  patient.report("passing", "");
  CHECK_FALSE(patient.clear());
  for (int attempt = 0; attempt < 2; ++attempt) patient.report("lasting", "");
  CHECK(patient.clear());
}

TEST_CASE("back-off doubles up to its limit, on top of Retry-After") {
  Backoff backoff(100ms, 400ms);
  for (const auto step : {100ms, 200ms, 400ms, 400ms}) {
    const auto delay = backoff.next();
    CHECK((step / 2 <= delay && delay <= step));
  }
  backoff.reset();
  const auto delay = backoff.next(3s);
  CHECK((3050ms <= delay && delay <= 3100ms));
}

TEST_CASE("a server's URL") {
  const auto parts = [](const char* url) {
    const ServerUrl server = parse_server_url(url);
    return (server.tls ? "tls " : "plain ") + server.address.text() + " " + server.path_prefix;
  };
  CHECK(parts("https://api.example.com") == "tls api.example.com:443 ");
  CHECK(parts("http://127.0.0.1:8001/") == "plain 127.0.0.1:8001 ");
  CHECK(parts("https://[fd00::1]:6443/k8s/clusters/c1/") == "tls [fd00::1]:6443 /k8s/clusters/c1");
  CHECK(parts("https://[fd00::1]") == "tls [fd00::1]:443 ");
  CHECK(parts("host:6443") == "tls host:6443 ");
  for (const char* url : {"", "https://", "ftp://host", "https://a:b@host", "https://host:x", "https://host/a b"}) {
    CHECK_THROWS_AS(parse_server_url(url), BadInput);
  }
}

TEST_CASE("of the files in KUBECONFIG the first wins, and a path is relative to its own file") {
  const ScratchFolder first;
  const ScratchFolder second;
  const std::string list =
      first.path() + "/missing" +
      "::" + first.write("a", "current-context: x\nusers: [{name: u, user: {tokenFile: token}}]\n") + ":" +
      second.write("b",
                   "current-context: w\nusers: [{name: u, user: {token: loses}}]\n"
                   "clusters: [{name: c, cluster: {server: 'https://h', certificate-authority: ca.crt}}]\n"
                   "contexts: [{name: x, context: {cluster: c, user: u, namespace: team}},"
                   " {name: w, context: {cluster: c}}]\n");
  setenv("KUBECONFIG", list.c_str(), 1);
  const ClusterConfig config = load_cluster_config("", "");
  CHECK(config.token.empty());
  CHECK(config.token_file == first.path() + "/token");
  CHECK(config.certificate_authority.file == second.path() + "/ca.crt");
  CHECK(config.namespace_name == "team");
  CHECK(load_cluster_config("", "w").namespace_name == "default");
  CHECK_THROWS_WITH(load_cluster_config("", "z"), R"(the kubeconfig has no context "z" (it has x, w))");
  CHECK_THROWS_WITH(load_cluster_config(first.path() + "/missing", ""), Contains("missing: No such file or directory"));
  unsetenv("KUBECONFIG");
}

TEST_CASE("a kubeconfig is read as any other YAML") {
  const ScratchFolder folder;
  CHECK(load(folder, "<<: {server: 'https://merged'}", "token: 12").server.text == "https://merged");
  CHECK(load(folder, "server: 'https://h'", "token: first, token: last").token == "last");
  CHECK_THROWS_WITH(load_cluster_config(folder.write("empty", ""), ""), Contains("no current-context is set"));
  CHECK_THROWS_WITH(load_cluster_config(folder.write("odd", "current-context: x\ncontexts: secret\n"), ""),
                    Catch::EndsWith("odd:2: contexts must be a list"));
}

TEST_CASE("a kubeconfig's plugin and impersonation are read") {
  const ScratchFolder folder;
  const ClusterConfig config =
      load(folder,
           "server: 'https://h', extensions: [{name: client.authentication.k8s.io/exec, extension: {a: [1, '2', x]}}]",
           "as: jo, as-groups: [a, b], as-user-extra: {x/y: [z]}, exec: {apiVersion: client.authentication.k8s.io/v1, "
           "command: bin/login, args: [get], env: null}");
  CHECK(config.exec->command == folder.path() + "/bin/login");
  CHECK(config.exec->args == Strings{"get"});
  CHECK(config.exec->cluster_extension == R"({"a":[1,"2","x"]})");
  CHECK(config.impersonation == NamedValues{{"Impersonate-User", "jo"},
                                            {"Impersonate-Group", "a"},
                                            {"Impersonate-Group", "b"},
                                            {"Impersonate-Extra-x%2Fy", "z"}});
}

TEST_CASE("a kubeconfig that cannot be used is refused with its line and cause") {
  const ScratchFolder folder;
  const std::string server = "server: 'https://h'";
  const Strings rows[] = {
      {"", "", "config:3: cluster has no server"},
      {"server: [a]", "", "config:3: server must be a string"},
      {server + ", proxy-url: 'ftp://p'", "", "config:3: proxy-url is not a proxy's URL"},
      {server + ", certificate-authority-data: '*'", "", "certificate-authority-data is not base64"},
      {server + ", certificate-authority: a, insecure-skip-tls-verify: true", "", "cannot be set together"},
      {server, "auth-provider: {name: gcp}", "config:4: "},
      {server, "client-certificate: a", "has a client certificate and no client-key"},
      {server, "exec: {command: a, apiVersion: client.authentication.k8s.io/v1alpha1}", "exec needs apiVersion"},
      {server, R"(as: "a\r\nX: y")", "as holds a control character"},
      {server, "token: [", "config:4: "},
      {server, R"(token: "a\r\nX: y")", "the token holds a control character"},
      {server + ", certificate-authority-data: YWxsb3Q=", "", "certificate authority: no PEM certificate"},
  };
  for (const Strings& row : rows) CHECK_THROWS_WITH(ApiServer(load(folder, row[0], row[1])), Contains(row[2]));
}

TEST_CASE("a credential plugin's answer is read, and its failures are named") {
  const ExecCredential credential = run_script(
      R"(echo '{"apiVersion":"v","status":{"token":"t","expirationTimestamp":"1970-01-01T02:01:00.5+02:00"}}')");
  CHECK(credential.token == "t");
  CHECK(std::chrono::floor<std::chrono::seconds>(*credential.expiry).time_since_epoch() == 60s);

  CHECK_THROWS_WITH(run_script("exit 3"), "credential plugin sh: exit code 3");
  CHECK_THROWS_WITH(run_script("exec sleep 60", 50ms), "credential plugin sh did not finish in time");
  CHECK_THROWS_WITH(run_script("exec yes"), Contains("more than 1 MiB"));
  CHECK_THROWS_WITH(run_script(R"(echo '{"apiVersion":"v"}')"), Contains("has no token and no certificate"));
  CHECK_THROWS_WITH(run_script(R"(echo '{"apiVersion":"w"}')"), Contains("must be the kubeconfig's"));
  CHECK_THROWS_WITH(run_exec_plugin({.command = "/absent/login", .install_hint = "Install it."}, {}, {}),
                    "credential plugin /absent/login was not found. Install it.");
}
