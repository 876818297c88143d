#include "server/commands/check/input/pointers.h"

#include <fmt/core.h>

namespace allot {
namespace {

// A custom object may have any type anywhere, and the command is only a hint.
std::string word_at(Field field, std::initializer_list<std::string_view> path, std::string_view otherwise) {
  for (const std::string_view key : path) {
    if (!field || !field.value()->IsObject()) return std::string(otherwise);
    field = field[key];
  }
  return field && field.value()->IsString() ? shell_word(field.text()) : std::string(otherwise);
}

std::optional<std::string> render_command(const Manifest& manifest) {
  const std::string_view group = manifest.group();
  const Field& object = manifest.object;
  if (group != "argoproj.io" && !group.ends_with(".toolkit.fluxcd.io")) return std::nullopt;
  const std::string name = word_at(object, {"metadata", "name"}, "NAME");
  if (manifest.kind == "Application") return "argocd app manifests " + name;
  if (manifest.kind == "ApplicationSet") return "argocd app manifests APPLICATION";
  if (manifest.kind == "Kustomization")
    return fmt::format("flux build kustomization {} --path {}", name, word_at(object, {"spec", "path"}, "."));
  if (manifest.kind != "HelmRelease") return std::nullopt;
  const std::string chart = word_at(object, {"spec", "chart", "spec", "chart"}, "");
  const std::string version = word_at(object, {"spec", "chart", "spec", "version"}, "");
  return fmt::format("helm template {} {}{} --values VALUES", word_at(object, {"spec", "releaseName"}, name),
                     chart.empty() ? "CHART" : chart + " --repo URL", version.empty() ? "" : " --version " + version);
}

}  // namespace

std::optional<WhyNotJudged> points_elsewhere(const Manifest& manifest) {
  const std::optional<std::string> command = render_command(manifest);
  if (!command) return std::nullopt;
  return WhyNotJudged{fmt::format("each {} points at manifests elsewhere", manifest.kind),
                      fmt::format("Pipe in `{}` to judge those.", *command)};
}

}  // namespace allot
