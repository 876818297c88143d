#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <catch2/catch.hpp>

#include "admission/base/text.h"
#include "admission/json/parser.h"
#include "admission/json/writer.h"
#include "scratch_folder.h"
#include "server/manifests/limits.h"
#include "server/manifests/manifests.h"
#include "server/state_source/load.h"

namespace allot {
namespace {

struct Row {
  std::string rule, text, expected;
};

template <class Read>
std::string or_error(Read read) {
  try {
    return read();
  } catch (const BadInput& error) {
    return error.what();
  }
}

std::string as_json(std::string_view text) {
  return or_error([&] {
    std::string json;
    read_document(bytes_of(text), "f", [&](const Field& document) { json = to_json(document); });
    return json;
  });
}

// Each object as "line:apiVersion/kind/name".
std::string objects_in(std::string_view text) {
  return or_error([&] {
    std::vector<std::string> found;
    read_manifests(bytes_of(text), "f", [&](const Manifest& one) {
      found.push_back(
          fmt::format("{}:{}/{}/{}", one.line, one.api_version, one.kind, one.object["metadata"]["name"].text()));
    });
    return join(found, " ");
  });
}

void check_rows(std::string (*read)(std::string_view), const std::vector<Row>& rows) {
  for (const Row& row : rows) {
    INFO(row.rule);
    CHECK(read(row.text) == row.expected);
  }
}

std::string as_utf16(std::u16string_view text, bool big_endian) {
  std::string bytes;
  for (const char16_t unit : u"\uFEFF" + std::u16string(text))
    for (const int shift : {big_endian ? 8 : 0, big_endian ? 0 : 8}) bytes.push_back(static_cast<char>(unit >> shift));
  return bytes;
}

std::string repeated(std::string_view text, std::size_t times) {
  std::string all;
  while (times-- > 0) all += text;
  return all;
}

}  // namespace

TEST_CASE("YAML reads as kubectl reads it") {
  check_rows(
      as_json,
      {
          {"YAML 1.1 booleans", "[yes, No, on, OFF, y, tRUE, 'yes']", R"([true,false,true,false,true,"tRUE","yes"])"},
          {"integers", "[010, 09, 0x1F, 0o7, 0b11, 1_000, +5, -3]", "[8,9,31,7,3,1000,5,-3]"},
          {"fractions", "[.5, 1e3, 3.0, -1.5]", "[0.5,1000,3,-1.5]"},
          {"what only looks like a number", "[500m, 1Gi, 1E, 1:30, 2001-01-01, 1.2.3, nan, '1', !!str 2]",
           R"(["500m","1Gi","1E","1:30","2001-01-01","1.2.3","nan","1","2"])"},
          {"nulls", "a:\nb: ~\nc: 'null'\n", R"({"a":null,"b":null,"c":"null"})"},
          {"keys are text", "8080: a\non: b\n", R"({"8080":"a","true":"b"})"},
          {"the last of equal keys counts", "a: 1\nb: 2\na: 3\n", R"({"b":2,"a":3})"},
          {"aliases", "a: &x {b: &y 1}\nc: &z [*x, *y]\nd: *z\n", R"({"a":{"b":1},"c":[{"b":1},1],"d":[{"b":1},1]})"},
          {"an anchor's last use counts", "[&x 1, *x, &x [&x 2], *x]", "[1,1,[2],2]"},
          {"a key after a merge wins", "- &x {a: 1, b: 2}\n- {<<: *x, a: 3}\n", R"([{"a":1,"b":2},{"b":2,"a":3}])"},
          {"a merge after a key wins", "- &x {a: 1}\n- {a: 3, <<: *x}\n", R"([{"a":1},{"a":1}])"},
          {"of merged maps the first wins", "<<: [{a: 1}, {a: 2}]\n'<<': <<\n", R"({"a":1,"<<":"<<"})"},
          {"block scalars", "a: |\n  x\n  ---\nb: >-\n  p\n  q", R"({"a":"x\n---\n","b":"p q"})"},
      });
}

TEST_CASE("a file reads the same however it was saved") {
  const std::string expected = "{\"a\":\"\U0001F600\",\"b\":1}";
  check_rows(
      as_json,
      {
          {"CRLF", "a: \U0001F600\r\nb: 1\r\n", expected},
          {"CR", "a: \U0001F600\rb: 1\r", expected},
          {"JSON with a BOM", "\uFEFF{\r\n\t\"a\":\"\U0001F600\",\r\n\t\"b\": 1\r\n}", expected},
          {"a BOM", "\uFEFFa: \U0001F600\nb: 1", expected},
          {"comments and empty documents", "# c\n---\n---\na: \U0001F600 # c\nb: 1\n...\n---\n# c\n", expected},
          {"UTF-16 YAML", as_utf16(u"a: \U0001F600\r\nb: 1\r\n", false), expected},
          {"UTF-16 JSON", as_utf16(u"{\"a\": \"\U0001F600\", \"b\": 1}", true), expected},
          {"a surrogate pair across two reads", as_utf16(std::u16string(32763, u'\n') + u"a: \U0001F600\nb: 1", false),
           expected},
          {"JSON with tabs, escapes and a last comma", "{\n\t\"a\": \"\\ud83d\\ude00\",\n\t\"b\": 1.0,\n}\n", expected},
          {"UTF-8 across two reads", std::string(65531, '\n') + "a: \U0001F600\nb: 1", expected},
          {"YAML in braces", "{a: \U0001F600, b: 1}", expected},
      });
}

TEST_CASE("streams and lists give their objects, each with its line") {
  const std::string json_pod = R"({"apiVersion":"v1","kind":"Pod","metadata":{"name":"a"}})";
  const std::string yaml_pod = "apiVersion: v1\nkind: Pod\nmetadata: {name: b}\n";
  check_rows(
      objects_in,
      {
          {"nothing", "", ""},
          {"YAML documents", "# c\n" + yaml_pod + "---\n---\n{}\n---\n" + yaml_pod, "2:v1/Pod/b 9:v1/Pod/b"},
          {"any line ends", "#\r\n#\r#\n" + yaml_pod, "4:v1/Pod/b"},
          {"any line ends before JSON", "\r\n\r \n" + json_pod, "4:v1/Pod/a"},
          {"Helm's pull lines", "Pulled: a/b:1\nDigest: sha256:0\n---\n" + yaml_pod + "---\nPulled: a/c:1\n",
           "4:v1/Pod/b"},
          {"a JSON stream", json_pod + json_pod + "\n" + json_pod, "1:v1/Pod/a 1:v1/Pod/a 2:v1/Pod/a"},
          {"JSON, then YAML", json_pod + "\n---\n" + yaml_pod, "1:v1/Pod/a 3:v1/Pod/b"},
          {"a List", "apiVersion: v1\nitems:\n- " + json_pod + "\n- " + json_pod + "\nkind: List\n",
           "3:v1/Pod/a 4:v1/Pod/a"},
          {"empty Lists", "apiVersion: v1\nkind: List\nitems: []\n---\napiVersion: v1\nkind: PodList\nitems:\n", ""},
          {"a typed list", "apiVersion: apps/v1\nkind: DeploymentList\nitems:\n- metadata: {name: a}\n",
           "4:apps/v1/Deployment/a"},
          {"a typed list with its kind last", "apiVersion: v1\nitems:\n- metadata: {name: a}\nkind: PodList\n",
           "3:v1/Pod/a"},
          {"a List in a List",
           "apiVersion: v1\nkind: List\nitems:\n- apiVersion: v1\n  kind: PodList\n  items:\n  - metadata: {name: a}\n",
           "7:v1/Pod/a"},
          {"a kind that only ends in List", "apiVersion: x.io/v1\nkind: AllowList\nmetadata: {name: a}\n",
           "1:x.io/v1/AllowList/a"},
      });
}

TEST_CASE("a broken file is named with its line and cause") {
  check_rows(
      objects_in,
      {
          {"no kind", "\napiVersion: v1\n", "f:2: kind: is required"},
          {"no object", "hello\n",
           "f:1: expected a Kubernetes object, with apiVersion and kind, found the string \"hello\""},
          {"a field of a List's item", "apiVersion: v1\nkind: PodList\nitems:\n- metadata:\n    x: 1\n    name: 12\n",
           "f:6: metadata.name: expected a string, found the number 12"},
          {"JSON cut short", "{\"a\": [\n1,\n", "f:3: invalid JSON: The text ends early."},
          {"JSON without a comma", "{\"a\": 1\n\"b\": 2}",
           "f:2: invalid JSON: Missing a comma or '}' after an object member."},
          {"NaN", "{\"a\":\nNaN}", "f:2: invalid JSON: JSON has no NaN or Infinity."},
          {"an open quote", "a: 1\nb: \"x\nc: 2\n",
           "f:4: invalid YAML: found unexpected end of stream while scanning a quoted scalar from line 2"},
          {"an open bracket", "a: 1\nb: [1, 2\n",
           "f:3: invalid YAML: did not find expected ',' or ']' while parsing a flow sequence from line 2"},
          {"a line indented too far", "a: 1\n  b: 2\n",
           "f:2: invalid YAML: mapping values are not allowed in this context"},
          {"an escaped apostrophe", R"(a: "\'")",
           "f:1: invalid YAML: found unknown escape character while parsing a quoted scalar from line 1"},
          {"a colon before a comma", "{a:, b}",
           "f:1: invalid YAML: found unexpected ':' while scanning a plain scalar from line 1"},
          {"an error after JSON", "{\"kind\": \"List\",\n\"apiVersion\": \"v1\"}\n---\na: b: c\n",
           "f:4: invalid YAML: mapping values are not allowed in this context"},
          {"a template", "a: 1\nb: {{ .Values.b }}\n",
           "f:2: a key must be text. If this is a template with {{ }} in it, render it first"},
          {"an unknown alias", "a: *x\n",
           R"(f:1: invalid YAML: no anchor is named "x" (quote text that starts with *))"},
          {"an alias into an earlier document", "&x {}\n---\n*x\n",
           R"(f:3: invalid YAML: no anchor is named "x" (quote text that starts with *))"},
          {"an alias of itself", "a: &x [*x]\n", "f:1: an alias stands inside its own anchor"},
          {"a merge of a scalar", "<<: 1\n", "f:1: << takes a map, or a list of maps"},
          {"binary", std::string("a: 1\nb: \0", 9),
           "f:2: this is not plain text: control characters are not allowed (save it as UTF-8)"},
          {"a letter of another encoding", "a: 1\nb: caf\xE9 x\n",
           "f:2: this is not plain text: invalid trailing UTF-8 octet (save it as UTF-8)"},
      });
  CHECK(as_json("a: 1\n---\nb: 2\n") == "f:3: expected one document, found a second");
  CHECK(as_json("# c\n") == "f:1: the file is empty");
}

TEST_CASE("an error names what the eye misses") {
  const auto [text, hint] = GENERATE(table<std::string, std::string>({
      {"apiVersion:\u00A0v1\nkind: Pod\n", "line 1 has an invisible character, U+00A0, a no-break space"},
      {"apiVersion: v1\n\u200Bkind: Pod\n", "line 2 has an invisible character, U+200B, a character of zero width"},
      {"{}\n---\n\uFEFFkind: Pod\n", "line 3 has an invisible character, U+FEFF, a byte order mark"},
      {"{\"kind\":\n\u00A0\"Pod\"}", "line 2 has an invisible character, U+00A0"},
      {"metadata:\n\tname: a\n", "line 2 is indented with a tab"},
      {"metadata:\r\n  name: a\r\n\tnamespace: b\r\n", "line 3 is indented with a tab"},
      {"```yaml\nkind: Pod\n```\n", "line 1 is a Markdown fence"},
      {"apiVersion: v1\nkind: Pod\n```\n", "line 3 is a Markdown fence"},
      {"// exported\n{\"kind\": \"Pod\"}", "line 1 has a // comment"},
      {"{\n  // why\n\"kind\": \"Pod\"}", "line 2 has a // comment"},
  }));
  CHECK_THAT(objects_in(text), Catch::Contains(hint));
  CHECK(objects_in("\uFEFFapiVersion: v1\n") == "f:1: kind: is required");
}

TEST_CASE("a fault hides no other object, and tells a broken manifest from another file") {
  const auto outcomes = [](std::string_view text) {
    const std::array kinds{"broken", "other", "binary"};
    std::vector<std::string> found;
    read_manifests(
        bytes_of(text), "f", [&](const Manifest& one) { found.push_back(one.object["metadata"]["name"].string()); },
        [&](const BadFile& fault) {
          found.push_back(fmt::format("{}@{}", kinds.at(static_cast<std::size_t>(fault.kind())), fault.line()));
        });
    return join(found, " ");
  };
  const std::string pod = "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\n";
  check_rows(
      +outcomes,
      {
          {"no kind", "apiVersion: v1\nmetadata: {}\n---\n" + pod, "broken@1 a"},
          {"the visitor's fault", "apiVersion: v1\nkind: Pod\nmetadata: {name: 1}\n---\n" + pod, "broken@3 a"},
          {"an item", "apiVersion: v1\nkind: PodList\nitems:\n- metadata: 1\n- metadata: {name: a}\n", "broken@4 a"},
          {"syntax after an object", pod + "---\na: b: c\n", "a broken@5"},
          {"a fence", "```\n" + pod, "broken@1"},
          {"UTF-16", as_utf16(u"apiVersion: v1\nkind: Pod\nspec:\n- [1, 2]\n- a: b: c\n", false), "broken@5"},
          {"values", "replicas: 2\n", "other@1"},
          {"a playbook", "- hosts: all\n", "other@1"},
          {"JSON with comments", "{\n// why\n\"strict\": true}", "other@2"},
          {"git-crypt", std::string("\0GITCRYPT\0\1", 11), "binary@1"},
      });
}

TEST_CASE("input past a limit is refused") {
  const auto nested = [](std::size_t depth) { return repeated("[", depth) + repeated("]", depth); };
  std::string laughs = "a0: &a0 " + std::string(100, 'x') + "\n";
  for (int level = 1; level < 30; ++level) laughs += fmt::format("a{0}: &a{0} [*a{1}, *a{1}]\n", level, level - 1);
  const std::string extremes = "f:1: nesting is deeper than the limit of 200 levels";
  check_rows(as_json, {
                          {"the deepest nesting", nested(max_manifest_depth), nested(max_manifest_depth)},
                          {"one level more", nested(max_manifest_depth + 1), extremes},
                          {"deep JSON", repeated("{\"a\":", 100'000), extremes},
                          {"aliases that double", laughs,
                           "f:17: aliases expand past the limit of 16 MiB plus 100 times the rest of the file"},
                          {"too many values", "{\"a\":[" + repeated("0,", max_manifest_values),
                           "f:1: an object is larger than the limit of 1000000 values or 32 MiB"},
                          {"a long value", "{\n\"a\":\"" + std::string(max_value_bytes * 9 / 8, 'x'),
                           "f:2: a value is longer than the limit of 16 MiB"},
                      });
  CHECK(as_json(std::string(1'000'000, '[')) == extremes);
  CHECK(as_json("#\na: " + std::string(max_value_bytes * 9 / 8, 'x')) ==
        "f:2: a value is longer than the limit of 16 MiB");
  std::string directives;
  for (std::size_t index = 0; index < max_yaml_directives; ++index) directives += fmt::format("%TAG !t{}! x\n", index);
  CHECK(as_json(directives + "--- 1\n") == "1");
  CHECK_THAT(as_json(directives + "%TAG !u! x\n--- 1\n"),
             Catch::EndsWith("a document has more than the limit of 100 %TAG lines"));
}

TEST_CASE("an unknown kind may be a newer one, unless it looks like a slip") {
  CHECK(may_be_newer_kind("apps", "Constellation"));
  CHECK_FALSE(may_be_newer_kind("apps", "Deployment"));
  CHECK_FALSE(may_be_newer_kind("apps", "Deploymnet"));
  CHECK_FALSE(may_be_newer_kind("apps", "CronJob"));
  CHECK_FALSE(may_be_newer_kind("", "ＲｅｓｏｕｒｃｅＱｕｏｔａ"));
  CHECK_FALSE(may_be_newer_kind("allot.dev", "Constellation"));
}

TEST_CASE("state comes from folders, and each kind goes where the API server would put it") {
  const ScratchFolder folder;
  const auto object = [](std::string_view api_version, std::string_view kind, std::string_view name) {
    return fmt::format("apiVersion: {}\nkind: {}\nmetadata: {{name: {}}}\n---\n", api_version, kind, name);
  };
  folder.write("a.yaml", object("x.io/v1", "Mouse", "m") + object("x.io/v1", "Proxy", "p") +
                             object("v1", "Endpoints", "e") + object("networking.k8s.io/v1", "Ingress", "i") +
                             object("rbac.authorization.k8s.io/v1", "ClusterRole", "r"));
  folder.write("z/crd.yml",
               "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: mice.x.io}\n"
               "spec: {group: x.io, scope: Cluster, names: {kind: Mouse, plural: mice}}\n");
  folder.write("kustomization.yaml", "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\n");
  folder.write("..data/a.yaml", "[");
  folder.write("README.md", "[");
  REQUIRE(symlink("..", (folder.path() + "/z/loop").c_str()) == 0);

  Judge judge;
  const State& state = judge.state;
  load_files({folder.path()}, {}, judge, {});
  CHECK(state.find("mice.x.io", "", "m") != nullptr);
  CHECK(state.find("proxies.x.io", "default", "p") != nullptr);
  CHECK(state.find("endpoints", "default", "e") != nullptr);
  CHECK(state.find("ingresses.networking.k8s.io", "default", "i") != nullptr);
  CHECK(state.find("clusterroles.rbac.authorization.k8s.io", "", "r") != nullptr);

  const std::string bad = folder.write(
      "q.yaml", "apiVersion: v1\nkind: ResourceQuota\nmetadata: {name: q}\nspec:\n  hard:\n    memory: 2GB\n");
  CHECK_THROWS_WITH(load_files({bad}, {}, judge, {}),
                    Catch::StartsWith(bad + ":6: spec.hard.memory: \"2GB\" is not a quantity"));
  CHECK_THROWS_WITH(load_files({bad + "x"}, {}, judge, {}), bad + "x: cannot read: No such file or directory");
  CHECK_THROWS_WITH(load_quota_configuration(bad),
                    bad + ":2: kind: expected ResourceQuotaConfiguration, found \"ResourceQuota\"");
}

}  // namespace allot
