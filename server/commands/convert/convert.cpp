#include "server/commands/convert/convert.h"

#include <fmt/core.h>

#include "admission/base/text.h"
#include "admission/json/parser.h"
#include "server/manifests/paths.h"
#include "server/manifests/yaml_writer.h"
#include "server/state_source/other_tools/cluster_listing.h"
#include "server/system/log.h"
#include "server/system/terminal.h"

namespace allot {
namespace {

std::string as_comment(const std::string& text) { return "# " + printable(text) + "\n"; }

// Each of these returns a sentence for each part of the input that may hold quotas and was not read.
std::vector<std::string> gather_from_files(const std::vector<std::string>& paths, Converter& converter) {
  std::vector<std::string> unread;
  const auto take = [&](const Manifest& manifest) {
    const std::string where = place(manifest.file, manifest.line);
    converter.take(manifest.group(), manifest.kind, manifest.object, "default", where);
    if (manifest.kind == "Template" &&
        to_json(manifest.object["objects"]).find("\"ClusterResourceQuota\"") != std::string::npos)
      unread.push_back(where + ": this Template holds a ClusterResourceQuota. Convert the output of `oc process`.");
  };
  for (const Skipped& skipped : read_manifest_paths(paths, take))
    log::warn("skipped {} ({})", skipped.path, skipped.why);
  return unread;
}

std::vector<std::string> gather_from_cluster(const Source& source, Converter& converter) try {
  ClusterSession session(source);
  const bool has_namespaces = session.list(
      "/api/v1/namespaces", false, [&](const Field& ns) { converter.take("", "Namespace", ns, ""); }, [] {});
  std::vector<std::string> unread =
      list_other_quotas(session, OtherKinds::all, {session.current_namespace()}, converter);
  if (!has_namespaces)
    unread.emplace_back("You may not list namespaces, so their labels and annotations are not known.");
  return unread;
} catch (const ApiError& error) {
  throw BadInput(error.what());
}

}  // namespace

std::string conversions_as_yaml(const std::vector<Conversion>& conversions, Mode mode) {
  std::string text;
  JsonParser parser;
  for (const Conversion& conversion : conversions) {
    text += "---\n" + as_comment(fmt::format("From {}'s {}.", conversion.tool, conversion.title));
    for (const std::string& lost : conversion.lost) text += as_comment("Not carried over: " + lost);
    for (const std::string& difference : conversion.differences) text += as_comment("Note: " + difference);
    std::vector<std::string> documents;
    for (const ConvertedQuota& quota : conversion.quotas)
      documents.push_back(to_yaml(parser.parse(json_object([&](JsonWriter& out) {
        out.member("apiVersion", "allot.dev/v1alpha1");
        out.member("kind", "ClusterQuota");
        out.object("metadata", [&] { out.member("name", quota.name); });
        out.object("spec", [&] {
          if (mode != Mode::enforce) out.member("mode", mode_name(mode));
          write_spec_members(out, quota);
        });
      }))));
    text += join(documents, "---\n");
  }
  return text;
}

int run_convert(const ConvertOptions& options) {
  Converter converter;
  const std::vector<std::string>& paths = options.source.state;
  std::vector<std::string> missing =
      paths.empty() ? gather_from_cluster(options.source, converter) : gather_from_files(paths, converter);
  const std::vector<Conversion> conversions = converter.convert();
  if (conversions.empty()) {
    missing.insert(missing.begin(), "found no quota of OpenShift, HNC, Capsule, Rancher or Kubeflow in " +
                                        (paths.empty() ? "the cluster" : join(paths, ", ")) + ".");
    throw BadInput(join(missing, " "));
  }
  // Half of a conversion must not reach a pipe to kubectl.
  for (const Conversion& one : conversions)
    if (!one.fault.empty())
      throw BadInput(fmt::format("{}{}: {}", one.place.empty() ? "" : one.place + ": ", one.title, one.fault));

  std::string text;
  for (const std::string& sentence : missing) text += as_comment("Not carried over: " + sentence);
  print_report(text + conversions_as_yaml(conversions, options.mode));
  // That pipe would also hide the comments.
  for (const Conversion& one : conversions)
    for (const std::string& lost : one.lost) missing.push_back(one.title + ": " + lost);
  for (const std::string& sentence : missing) log::warn("not carried over: {}", sentence);
  return options.strict && !missing.empty() ? 1 : 0;
}

}  // namespace allot
