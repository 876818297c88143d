// The input is {"state": [...], "manifests": [...], "release": ...}. It goes through `check`, `status` and `suggest`.

#include "admission/json/parser.h"
#include "admission/json/writer.h"
#include "memory_file.h"
#include "server/commands/check/check.h"
#include "server/commands/status/survey.h"
#include "server/commands/suggest/suggest.h"
#include "server/manifests/yaml_writer.h"
#include "server/system/log.h"

namespace allot {
namespace {

std::string as_list(const Field& items) {
  return R"({"apiVersion":"v1","kind":"List","items":)" + to_json(items) + "}";
}

void require_readable(const std::string& text, const char* rule) {
  try {
    read_document(bytes_of(text), "output", [](const Field& /*document*/) {});
  } catch (const BadInput& error) {
    std::fprintf(stderr, "%s\n", error.what());
    require(false, rule);
  }
}

void require_plain(const std::string& text) {
  require(text.find_first_of(std::string_view("\0\r\033", 3)) == text.npos, "text holds no control character");
}

void check(const Source& source, const Field& input) {
  const MemoryFile manifests(as_list(input["manifests"]));
  const Report report = check_manifests({.source = source,
                                         .paths = {manifests.path()},
                                         .ns = "web",
                                         .release = input["release"].string(),
                                         .strict = true},
                                        fuzz_time);
  for (const Report::WorkloadUsage& workload : report.workloads)
    require(workload.fit >= 0 && workload.fit <= workload.replicas, "no more pods fit than are wanted");
  for (const std::string& json : {report_as_json(report), report_as_sarif(report, "1")})
    require_readable(json, "a report is JSON");
  for (const std::string& text :
       {report_as_text(report, false), report_as_markdown(report), report_as_github(report), report_as_junit(report)})
    require_plain(text);
}

void show_and_suggest(const Source& source) {
  Judge judge(with_shipped_kinds());
  const LoadedSource loaded = load_source(source, {.all_namespaces = true}, judge, fuzz_time);
  for (const char* ns : {"", "web"}) {
    const Overview overview = survey(judge, loaded, {.ns = ns});
    require_plain(overview_as_text(overview, false, true));
    const std::string json = overview_as_json(overview);
    require_readable(json, "a status is JSON");
    require_readable(to_yaml(parser_for_stored().parse(json)), "a status is YAML");
  }
  require_plain(suggest_quotas(judge, {}, {}, {.by_label = "team"}));
}

}  // namespace

void fuzz(std::string_view input) {
  [[maybe_unused]] static const bool is_quiet = (log::configure(log::Level::error, log::Format::text), true);
  JsonParser parser(JsonParser::ManagedFields::keep);
  const Field document = parser.parse(input);
  const MemoryFile state(as_list(document["state"]));
  const Source source{.state = {state.path()}};
  document["manifests"] ? check(source, document) : show_and_suggest(source);
}

}  // namespace allot
